/// \file
/// Reads and writes blocks of elements of any type and strides, so that kernels see packed arrays.
#pragma once

#include "primitives/number.hpp"
#include "primitives/simd/common.hpp"
#include "primitives/stream_out.hpp"
#include "scatter/host/step.hpp"
#include "scatter/rules/rules.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace kograd::impl::scatter::host {

/// Room for one number for each row or point of a block.
struct Table {
  alignas(cache_line_bytes) std::int64_t entries[block_size];
};

/// Where `rows` rows of `width` elements lie. Strides and offsets count elements.
struct StridedBlock {
  std::byte* data = nullptr;
  DType type = DType::unsupported;
  bool add = false;  ///< As in Operand.
  std::int64_t rows = 0;
  std::int64_t width = 1;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  /// Replaces `row_stride` unless null. It has `listed_rows` entries, which may reach past `rows`.
  const std::int64_t* offsets = nullptr;
  std::int64_t listed_rows = 0;

  std::int64_t count() const { return rows * width; }
  std::int64_t offset(const std::int64_t row) const {
    return offsets != nullptr ? offsets[row] : row * row_stride;
  }

  /// For a prefetch: `row` may lie past the end.
  std::int64_t later_offset(const std::int64_t row) const {
    return offsets != nullptr ? offsets[min(row, listed_rows - 1)] : row * row_stride;
  }

  bool has_packed_rows() const { return width == 1 || column_stride == 1; }
  bool is_packed() const {
    return offsets == nullptr && has_packed_rows() && (rows == 1 || row_stride == width);
  }

  StridedBlock part(const Range range) const {
    StridedBlock part = *this;
    part.rows = range.count;
    if (offsets != nullptr) {
      part.offsets += range.first;
      part.listed_rows -= range.first;
    } else {
      part.data += range.first * row_stride * size_of(type);
    }
    return part;
  }

  StridedBlock listed(const std::int64_t* const list, const std::int64_t count) const {
    StridedBlock places = *this;
    places.offsets = list;
    places.rows = places.listed_rows = count;
    return places;
  }
};

inline StridedBlock packed_block(const void* const data, const DType type, const std::int64_t rows,
                                 const std::int64_t width) {
  return {static_cast<std::byte*>(const_cast<void*>(data)), type, false, rows, width, width};
}

/// Copies `bytes` to `to`; if `is_streamed`, past the caches and until `cpu::finish_streaming`.
inline void copy_row(void* const to, const void* const from, const std::int64_t bytes,
                     const bool is_streamed) {
  if (is_streamed) {
    cpu::stream_out(to, from, bytes);
  } else {
    std::memmove(to, from, bytes);
  }
}

/// Copies the bits of any number of elements, which may be their own destination. Ignores `add`.
/// \pre Both have the same rows and width.
void move(const StridedBlock& from, const StridedBlock& to, bool is_streamed = false);

/// The same between any two types that compute alike, and with regard to `add`.
/// \pre from.width <= block_size
void convert_block(const StridedBlock& from, const StridedBlock& to);

/// Calls `visit(Word())` with an integer as large as `type`, which is not complex.
template <class Visit>
void with_word(const DType type, const Visit& visit) {
  const auto visit_value = [&](const auto bits) { visit(bits.value); };
  if (size_of(type) == 8) {
    visit_value(Bits<8>());
  } else {
    with_bits<std::int32_t>(size_of(type), visit_value);
  }
}

/// Integers wrap, so they add as words.
inline bool adds_as_word(const DType type) { return is_ordered(type) && !is_floating(type); }

/// Like `with_word`, but with a Number if the elements are converted or added to, and not just
/// moved.
template <class Visit>
void with_word_or_number(const DType type, const bool computes, const Visit& visit) {
  computes ? with_real_number(type, visit) : with_word(type, visit);
}

/// -1, unknown to the compiler. clang 14 would turn `choose(c, x * y, x)` into `x * (c ? y : 1)`,
/// which makes a signalling NaN quiet.
extern const std::int64_t hidden_ones;

/// `condition ? a : b` without a branch, which random data would defeat.
template <class T>
T choose(const bool condition, const T a, const T b) {
  if constexpr (is_complex_number<T>) {
    return {choose(condition, a.re, b.re), choose(condition, a.im, b.im)};
  } else {
    using Word = decltype(Bits<sizeof(T)>::value);
    const auto other = bit_cast<Word>(b);
    auto mask = static_cast<Word>(-static_cast<Word>(condition));
#ifdef __clang__
    mask &= static_cast<Word>(hidden_ones);
#endif
    return bit_cast<T>(static_cast<Word>(other ^ ((bit_cast<Word>(a) ^ other) & mask)));
  }
}

/// Moves at most `block_size` elements between a StridedBlock and an array of T, which is a Number
/// or a word of their size.
template <class T>
struct BlockBuffer {
  static void load(const StridedBlock& from, T* array);

  /// Does nothing if `array` is where the elements lie.
  static void store(const T* array, const StridedBlock& to);

  /// Stores only the elements whose count of hits is not 0.
  static void store_hits(const T* array, const std::int64_t* hits, const StridedBlock& to);

  /// The elements where they lie if they are an array, and otherwise in this BlockBuffer.
  const T* read(const StridedBlock& from) {
    if (is_array(from)) {
      return reinterpret_cast<const T*>(from.data);
    }
    load(from, room);
    return room;
  }

  /// Where to build what `store` will get.
  T* write_buffer(const StridedBlock& to) {
    return is_array(to) && !to.add ? reinterpret_cast<T*>(to.data) : room;
  }

  /// Takes any number of rows from one StridedBlock to another through a BlockBuffer.
  /// \pre from.width <= block_size
  static void pass(const StridedBlock& from, const StridedBlock& to);

  static bool is_array(const StridedBlock& places) {
    return is_stored_as<T>(places.type) && places.is_packed();
  }

  alignas(cache_line_bytes) T room[block_size];
};

}  // namespace kograd::impl::scatter::host
