/// \file
/// How a thread loads elements of a row into registers.
///
/// The loads are scalar. With this many in flight they reach the bandwidth of 16-byte loads, and
/// they work for every alignment and stride.
#pragma once

#include "core/strided_indexer.hpp"
#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The steps of a row that one thread loads at once: `first + i * gap`, for i below `count`.
struct Batch {
  std::int64_t first;
  int gap;
  int count;
  /// One bit for each key that a fill value or a mask marked as missing.
  std::uint32_t dropped = 0;

  KOGRAD_FUNCTION std::int64_t step(const int i) const { return first + i * gap; }
};

/// Where a batch lies in memory. If `is_affine`, element i is at `offset + i * stride`. Otherwise
/// each element needs the indexer.
struct BatchAddress {
  std::int64_t offset;
  std::int64_t stride;
  bool is_affine;
};

KOGRAD_FUNCTION BatchAddress address_of(const StridedIndexer<1>& indexer, const std::int64_t row,
                                        const Batch& batch) {
  const bool in_one_run =
      indexer.rank == 1 ||
      indexer.place_in_run(batch.first) + (batch.count - 1) * batch.gap < indexer.run_length();
  return {row + indexer(batch.first)[0], indexer.run_stride(0) * batch.gap, in_one_run};
}

/// Sets words[i] to *address(i) for i below `count`, and the rest to `missing_key`.
/// \pre count >= Sure
template <int Sure, class Key, int Size, class Address>
KOGRAD_FUNCTION void load_words(const int count, const Address& address, Key (&words)[Size]) {
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    words[i] = i < Sure || i < count ? Key{address(i)->value} : missing_key<Key>();
  }
}

/// The same, with a faster path for a `count` that is nearly `Size`.
template <class Key, int Size, class Address>
KOGRAD_FUNCTION void load_most_words(const int count, const Address& address, Key (&words)[Size]) {
  constexpr int most = Size - Size / 8;
  if (sizeof(*address(0)) == sizeof(Key) && count >= most) {
    load_words<most>(count, address, words);
  } else {
    load_words<0>(count, address, words);
  }
}

/// Reads the rows of x as keys. The argument `row` is always the offset of a row's start. NaNs keep
/// the keys that KeyCodec::encode gives them.
template <class Key>
struct RowReader {
  const void* x;
  KeyCodec<Key> codec;
  StridedIndexer<1> indexer;

  KOGRAD_FUNCTION std::int64_t length() const { return indexer.size; }

  /// Loads the keys of a batch, padded with `missing_key`. `Usual` is the stride that a batch has
  /// in a contiguous row. That stride is compiled into the loads, which then need no address
  /// arithmetic.
  template <int Usual, int Size>
  KOGRAD_FUNCTION void load(const std::int64_t row, const Batch& batch, Key (&keys)[Size]) const {
    load<Usual>(x, address_of(indexer, row, batch), row, batch, keys);
  }

  /// The same for a batch whose address is known. If that is affine, `data` need not be x.
  template <int Usual, int Size>
  KOGRAD_FUNCTION void load(const void* data, const BatchAddress& where, const std::int64_t row,
                            const Batch& batch, Key (&keys)[Size]) const {
    if (where.is_affine) {
      with_bits<Key>(codec.size, [&](auto bits) {
        const auto* const start = static_cast<const decltype(bits)*>(data);
        const std::int64_t first = batch.count > 0 ? where.offset : 0;
        if (sizeof(bits) == sizeof(Key) && where.stride == Usual) {
          const auto address = [&](const int i) { return start + first + i * Usual; };
          load_most_words(batch.count, address, keys);
        } else {
          // `address` is called in order. Stepping a pointer costs two instructions, and
          // multiplying five.
          const auto* next = start + first;
          const auto address = [&](const int i) { return i == 0 ? next : next += where.stride; };
          load_most_words(batch.count, address, keys);
        }
      });
    } else {
      const auto step = [&](const int i) { return batch.step(i); };
      load_indexed(row, batch.count, step, keys);
    }
    encode(keys);
  }

  /// Loads the words at `step(i)`. The caller encodes them later, so that other loads can start
  /// meanwhile.
  template <int Size, class Step>
  KOGRAD_FUNCTION void gather(const std::int64_t row, const Step& step, Key (&words)[Size]) const {
    if (indexer.rank == 1) {
      const auto offset = [&](const int i) {
        return row + indexer.origin[0] + step(i) * indexer.run_stride(0);
      };
      load_at<Size>(Size, offset, words);
    } else {
      load_indexed(row, Size, step, words);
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
  template <int Sure, int Size, class Offset>
  KOGRAD_FUNCTION void load_at(const int count, const Offset& offset, Key (&words)[Size]) const {
    with_bits<Key>(codec.size, [&](auto bits) {
      const auto* const start = static_cast<const decltype(bits)*>(x);
      const auto address = [&](const int i) { return start + offset(i); };
      load_words<Sure>(count, address, words);
    });
  }

  /// Loads each element through the indexer. Unrolled, its divisions would be most of a kernel's
  /// code, so the loop stays rolled and the words pass through local memory.
  template <int Size, class Step>
  KOGRAD_FUNCTION void load_indexed(const std::int64_t row, const int count, const Step& step,
                                    Key (&words)[Size]) const {
    constexpr int together = Size % 4 == 0 ? 4 : (Size % 2 == 0 ? 2 : 1);
    Key loaded[Size];
    KOGRAD_NO_UNROLL
    for (int first = 0; first < Size; first += together) {
      std::int64_t offsets[together];
      KOGRAD_UNROLL
      for (int i = 0; i < together; ++i) {
        offsets[i] = first + i < count ? indexer(step(first + i))[0] : 0;
      }
      Key some[together];
      const auto offset = [&](const int i) { return row + offsets[i]; };
      load_at<0>(count - first, offset, some);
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

/// The number of values among a lane's `size` keys. `count` of them were loaded and not dropped,
/// and `is_nan` holds for `nans` of them. Integers go by `count`, because for int32 and int64 the
/// key of padding is not a NaN.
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

/// The same for keys that seldom include NaNs or padding: the warp first tests whether there are
/// any.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION int put_any_nans_last(const Group& group, const KeyCodec<Key>& codec,
                                      const int count, Key (&keys)[Size]) {
  if (sizeof(Key) == 4 && !group.any(count < Size)) {
    Pair<Key> ends{keys[0], keys[0]};
    KOGRAD_UNROLL
    for (int i = 1; i < Size; ++i) {
      ends = {min(ends.lower, keys[i]), max(ends.upper, keys[i])};
    }
    if (!group.any(codec.is_nan(ends.lower) || codec.is_nan(ends.upper))) {
      return Size;
    }
  }
  return put_nans_last(codec, count, keys);
}

/// The step at which sample `number` of 2^`log2_samples` is taken. The row is cut into that many
/// equal strata, and the offset in each is hashed, because a fixed offset would alias periodic
/// data. All rows use the same steps, so interleaved rows share their cache lines. Higher numbers
/// go through the strata again, at other offsets.
template <class Length>
KOGRAD_FUNCTION Length sample_step(const int number, const int log2_samples, const Length length) {
  std::uint32_t hash = (static_cast<std::uint32_t>(number) + 1) * 0x9e3779b1U;
  hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
  const std::uint64_t fraction = ((static_cast<std::uint64_t>(number) << 32) | hash)
                                 << (32 - log2_samples);
  return static_cast<Length>(sizeof(Length) == 4 ? ((fraction >> 32) * length) >> 32
                                                 : multiply_high(fraction, length));
}

}  // namespace kograd::impl::select::gpu
