/// \file
/// How a thread brings elements of a row into registers.
///
/// Loads are scalar. With this many in flight they reach the bandwidth of 16-byte ones, and they
/// need no alignment and suit every stride.
#pragma once

#include "core/walk.hpp"
#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl {

/// The steps of a walk that one thread takes at once: `first + i * gap`, for i below `count`.
struct Batch {
  std::int64_t first;
  int gap;
  int count;

  KOGRAD_FUNCTION std::int64_t step(const int i) const { return first + i * gap; }
};

/// Where a batch lies in memory. If it is `straight`, element i is at `offset + i * stride`.
struct Stretch {
  std::int64_t offset;
  int stride;
  bool straight;
};

template <int Operands>
KOGRAD_FUNCTION Stretch stretch_of(const Walk<Operands>& walk, const int operand,
                                   const Batch& batch) {
  const std::int64_t stride = walk.run_stride(operand) * batch.gap;
  const bool in_one_run =
      walk.rank == 1 ||
      walk.place_in_run(batch.first) + (batch.count - 1) * batch.gap < walk.run_length();
  // A 32-bit stride makes each address one multiply-add.
  return {walk(batch.first)[operand], static_cast<int>(stride),
          in_one_run && stride == static_cast<int>(stride)};
}

/// words[i] = *address(start, i) for i below `count`, and `missing_key` after it, where `start`
/// points to element `offset` of `data`.
template <class Key, int Size, class Address>
KOGRAD_FUNCTION void load_words(const void* data, const int element_size, const std::int64_t offset,
                                const int count, const Address& address, Key (&words)[Size]) {
  with_bits<Key>(element_size, [&](auto bits) {
    const auto* const start = static_cast<const decltype(bits)*>(data) + (count > 0 ? offset : 0);
    if (sizeof(bits) == sizeof(Key) && count == Size) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        words[i] = Key{address(start, i)->value};
      }
    } else {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        words[i] = i < count ? Key{address(start, i)->value} : missing_key<Key>();
      }
    }
  });
}

/// The input of a kernel: x, and the walk along a row of it, whose operand `X` is the offset.
/// `row` is always the offset of a row's start. NaNs keep the keys that KeyCodec::encode gives
/// them.
template <class Key, int Operands = element_operands, int X = element_x>
struct RowReader {
  const void* x;
  KeyCodec<Key> codec;
  Walk<Operands> walk;

  KOGRAD_FUNCTION std::int64_t length() const { return walk.size; }

  /// The keys of a batch, padded with `missing_key`. If `packed` is not null, they come from that
  /// array of elements instead of x.
  template <int Size>
  KOGRAD_FUNCTION void load(const std::int64_t row, const Batch& batch, Key (&keys)[Size],
                            const void* packed = nullptr) const {
    Stretch stretch{batch.first, batch.gap, true};
    if (packed == nullptr) {
      stretch = stretch_of(walk, X, batch);
      stretch.offset += row;
    }
    if (stretch.straight) {
      const auto address = [&](auto* start, const int i) {
        return strided(start, stretch.stride, i);
      };
      load_words(packed != nullptr ? packed : x, codec.size, stretch.offset, batch.count, address,
                 keys);
    } else {
      walk_to_each(
          row, batch.count, [&](const int i) { return batch.step(i); }, keys);
    }
    encode(keys);
  }

  /// The words at `step(i)`. Encoding them later lets other loads start meanwhile.
  template <int Size, class Step>
  KOGRAD_FUNCTION void gather(const std::int64_t row, const Step& step, Key (&words)[Size]) const {
    if (walk.rank == 1) {
      const auto address = [&](auto* start, const int i) {
        return start + step(i) * walk.run_stride(X);
      };
      load_words(x, codec.size, row + walk.origin[X], Size, address, words);
    } else {
      walk_to_each(row, Size, step, words);
    }
  }

  template <int Size>
  KOGRAD_FUNCTION void encode(Key (&words)[Size]) const {
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      words[i] = codec.encode(words[i]);
    }
  }

 private:
  /// Unrolled, these divisions would be most of a kernel's code. So the loop is rolled, and its
  /// words pass through local memory.
  template <int Size, class Step>
  KOGRAD_FUNCTION void walk_to_each(const std::int64_t row, const int count, const Step& step,
                                    Key (&words)[Size]) const {
    constexpr int together = Size % 4 == 0 ? 4 : (Size % 2 == 0 ? 2 : 1);
    Key loaded[Size];
    KOGRAD_NO_UNROLL
    for (int first = 0; first < Size; first += together) {
      std::int64_t offsets[together];
      KOGRAD_UNROLL
      for (int i = 0; i < together; ++i) {
        offsets[i] = first + i < count ? walk(step(first + i))[X] : 0;
      }
      Key some[together];
      load_words(
          x, codec.size, row, count - first,
          [&](auto* start, const int i) { return start + offsets[i]; }, some);
      KOGRAD_UNROLL
      for (int i = 0; i < together; ++i) {
        loaded[first + i] = some[i];
      }
    }
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      words[i] = loaded[i];
    }
  }
};

/// How many of the `count` keys that were loaded are values, if `is_nan` holds for `nans` of the
/// `size` with padding. The padding of integers is no NaN.
template <class Key>
KOGRAD_FUNCTION int count_values(const KeyCodec<Key>& codec, const int size, const int count,
                                 const int nans) {
  return is_floating(codec.type) ? size - nans : count;
}

/// Gives NaNs `missing_key`, so that they sort last. Returns the number of values.
template <class Key, int Size>
KOGRAD_FUNCTION int put_nans_last(const KeyCodec<Key>& codec, const int count, Key (&keys)[Size]) {
  int nans = 0;
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    const bool is_nan = codec.is_nan(keys[i]);
    count_if(is_nan, nans);
    keys[i] = is_nan ? missing_key<Key>() : keys[i];
  }
  return count_values(codec, Size, count, nans);
}

/// The step of sample `number` of 2^`log2_samples`: a hashed place in one of as many equal strata.
/// A fixed place would alias periodic data. It is the same in every row, so that interleaved rows
/// share their cache lines.
KOGRAD_FUNCTION std::int64_t sample_step(const int number, const int log2_samples,
                                         const std::int64_t length) {
  std::uint32_t hash = (static_cast<std::uint32_t>(number) + 1) * 0x9e3779b1U;
  hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
  const std::uint64_t fraction = ((static_cast<std::uint64_t>(number) << 32) | hash)
                                 << (32 - log2_samples);
  return static_cast<std::int64_t>(multiply_high(fraction, length));
}

}  // namespace kograd::impl
