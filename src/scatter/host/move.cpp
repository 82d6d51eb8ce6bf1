/// \file
/// `move`: a loop for each kind of rows.
#include "primitives/simd/avx2.hpp"
#include "scatter/host/lookahead.hpp"
#include "scatter/host/strided_block.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

/// The chunk may be its own destination.
template <int Size, int VectorBytes = 16>
void copy_chunk(std::byte* const to, const std::byte* const from) {
  if constexpr (Size <= 16) {
    std::memmove(to, from, Size);
  } else {
    // Beyond this size GCC would call `memmove`.
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
    typedef std::uint8_t Vector __attribute__((vector_size(VectorBytes), aligned(1), may_alias));
    for (int first = 0; first < Size; first += VectorBytes) {
      *reinterpret_cast<Vector*>(to + first) = *reinterpret_cast<const Vector*>(from + first);
    }
  }
}

/// Copies `count` items of `Size` bytes, a stride of bytes apart.
template <int Size>
void move_run(const std::byte* const from, const std::int64_t from_stride, std::byte* const to,
              const std::int64_t to_stride, const std::int64_t count) {
  if (from_stride == 0 && to_stride == Size) {
    std::byte item[Size];
    std::memcpy(item, from, Size);
    if (count * Size > chunked_row_bytes && std::count(item, item + Size, item[0]) == Size) {
      std::memset(to, static_cast<int>(item[0]), count * Size);
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * Size, item, Size);
    }
  } else {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      copy_chunk<Size>(to + i * to_stride, from + i * from_stride);
    }
  }
}

/// Each row is one item of `Size` bytes.
template <int Size>
void move_items(const StridedBlock from, const StridedBlock to) {
  const std::int64_t size = size_of(from.type);
  if (from.offsets == nullptr && to.offsets == nullptr) {
    move_run<Size>(from.data, from.row_stride * size, to.data, to.row_stride * size, from.rows);
    return;
  }
  const StridedBlock& listed = from.offsets != nullptr ? from : to;
  const std::int64_t last = listed.listed_rows - 1;
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const std::int64_t later = listed.offsets[min(row + prefetch_points, last)] * size;
    prefetch(listed.data, later);
    if constexpr (Size > 16) {
      prefetch(listed.data, later + Size - 1);
    }
    copy_chunk<Size>(to.data + to.offset(row) * size, from.data + from.offset(row) * size);
  }
}

template <int Size>
void move_strided_rows(const StridedBlock from, const StridedBlock to) {
  // Where the rows of one side lie closer than its columns, a few go together and share their
  // lines.
  const auto is_transposed = [](const StridedBlock& places) {
    return places.row_stride != 0 && std::abs(places.row_stride) < std::abs(places.column_stride);
  };
  if (from.offsets == nullptr && to.offsets == nullptr && from.rows >= narrow_row &&
      (is_transposed(from) || is_transposed(to) || from.width <= narrow_row)) {
    for_each_part({0, from.rows}, transposed_rows, [&](const Range rows) {
      const std::byte* source = from.part(rows).data;
      std::byte* target = to.part(rows).data;
      for (std::int64_t column = 0; column < from.width; ++column) {
#pragma GCC unroll 4
        for (std::int64_t row = 0; row < rows.count; ++row) {
          copy_chunk<Size>(target + (column * to.column_stride + row * to.row_stride) * Size,
                           source + (column * from.column_stride + row * from.row_stride) * Size);
        }
      }
    });
    return;
  }
  for (std::int64_t row = 0; row < from.rows; ++row) {
    move_run<Size>(from.data + from.offset(row) * Size, from.column_stride * Size,
                   to.data + to.offset(row) * Size, to.column_stride * Size, from.width);
  }
}

/// Copies rows in chunks of `Size` bytes, of which the last overlaps the one before. Beside a short
/// row, a call of `memmove` would take most of the time. \pre A row has at least a chunk.
template <int Size>
void move_in_chunks(const StridedBlock from, const StridedBlock to) {
  const std::int64_t size = size_of(from.type);
  const std::int64_t last = from.width * size - Size;
  const StridedBlock far = from.is_packed() ? to : from;
  const std::int64_t ahead = rows_ahead(from.width * size);
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const std::int64_t later = far.later_offset(row + ahead) * size;
    const std::byte* const source = from.data + from.offset(row) * size;
    std::byte* const target = to.data + to.offset(row) * size;
    const auto move_chunk = [&](const std::int64_t first) {
      prefetch(far.data, later + first);
      copy_chunk<Size, 32>(target + first, source + first);
    };
    move_chunk(0);
    for (std::int64_t first = Size; Size == cache_line_bytes && first < last; first += Size) {
      move_chunk(first);
    }
    prefetch(far.data, later + last + Size - 1);
    move_chunk(last);
  }
}

template <int Size = cache_line_bytes>
void move_in_largest_chunks(const StridedBlock& from, const StridedBlock& to) {
  if constexpr (Size > 2) {
    if (from.width * size_of(from.type) < Size) {
      move_in_largest_chunks<Size / 2>(from, to);
      return;
    }
  }
  move_in_chunks<Size>(from, to);
}

void move_packed_rows(const StridedBlock from, const StridedBlock to, const bool is_streamed) {
  const std::int64_t size = size_of(from.type);
  if (!is_streamed && from.width * size <= chunked_row_bytes) {
    cpu::with_widest_vectors([&] { move_in_largest_chunks(from, to); });
    return;
  }
  const RowPrefetcher prefetch_row(from.is_packed() ? to : from);
  for (std::int64_t row = 0; row < from.rows; ++row) {
    prefetch_row(row);
    copy_row(to.data + to.offset(row) * size, from.data + from.offset(row) * size,
             from.width * size, is_streamed);
  }
  if (is_streamed) {
    cpu::finish_streaming();
  }
}

/// A cache line that two rows share cannot be streamed, so such rows are joined first.
bool stream_joined_rows(const StridedBlock& from, const StridedBlock& to) {
  constexpr std::int64_t room_bytes = block_size * sizeof(std::int64_t);
  const std::int64_t row_bytes = to.width * size_of(to.type);
  const bool share_lines =
      (reinterpret_cast<std::uintptr_t>(to.data) | row_bytes) % cache_line_bytes != 0;
  if (!to.is_packed() || !share_lines || 2 * row_bytes > room_bytes) {
    return false;
  }
  alignas(cache_line_bytes) std::byte room[room_bytes];
  for_each_part({0, to.rows}, room_bytes / row_bytes, [&](const Range rows) {
    move_packed_rows(from.part(rows), packed_block(room, to.type, rows.count, to.width), false);
    cpu::stream_out(to.part(rows).data, room, rows.count * row_bytes);
  });
  cpu::finish_streaming();
  return true;
}

/// Calls `visit` with `bytes` as a constant, if that is a power of two up to `Size`.
template <int Size = 16, class Visit>
bool with_size(const std::int64_t bytes, const Visit& visit) {
  if (bytes == Size) {
    visit(std::integral_constant<int, Size>());
    return true;
  }
  if constexpr (Size > 1) {
    return with_size<Size / 2>(bytes, visit);
  }
  return false;
}

}  // namespace

void move(const StridedBlock& from, const StridedBlock& to, const bool is_streamed) {
  const std::int64_t size = size_of(from.type);
  if (from.is_packed() && to.is_packed()) {
    if (from.data != to.data) {
      std::memcpy(to.data, from.data, from.count() * size);
    }
  } else if (!from.has_packed_rows() || !to.has_packed_rows()) {
    with_size(size, [&](const auto constant) { move_strided_rows<constant()>(from, to); });
  } else if (!with_size<cache_line_bytes>(
                 from.width * size,
                 [&](const auto constant) { move_items<constant()>(from, to); }) &&
             !(is_streamed && stream_joined_rows(from, to))) {
    move_packed_rows(from, to, is_streamed);
  }
}

}  // namespace kograd::impl::scatter::host
