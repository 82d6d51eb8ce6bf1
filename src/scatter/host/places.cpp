#include "scatter/host/places.hpp"

#include "scatter/host/lookahead.hpp"

namespace kograd::impl::host_scatter {

const std::int64_t hidden_ones = -1;

namespace {

/// Copies `count` items of `Size` bytes, a stride of bytes apart.
template <int Size>
void move_run(const std::byte* const from, const std::int64_t from_stride, std::byte* const to,
              const std::int64_t to_stride, const std::int64_t count) {
  if (from_stride == 0 && to_stride == Size) {
    std::byte item[Size];
    std::memcpy(item, from, Size);
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * Size, item, Size);
    }
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memmove(to + i * to_stride, from + i * from_stride, Size);
    }
  }
}

/// Each row is one item of `Size` bytes.
template <int Size>
void move_items(const Places from, const Places to) {
  const std::int64_t size = size_of(from.type);
  if (from.offsets == nullptr && to.offsets == nullptr) {
    move_run<Size>(from.data, from.row_stride * size, to.data, to.row_stride * size, from.rows);
    return;
  }
  const Places& listed = from.offsets != nullptr ? from : to;
  const std::int64_t last = listed.listed_rows - 1;
  for (std::int64_t row = 0; row < from.rows; ++row) {
    prefetch(listed.data, listed.offsets[min(row + prefetch_points, last)] * size);
    std::memmove(to.data + to.offset(row) * size, from.data + from.offset(row) * size, Size);
  }
}

template <int Size>
void move_strided_rows(const Places from, const Places to) {
  for (std::int64_t row = 0; row < from.rows; ++row) {
    move_run<Size>(from.data + from.offset(row) * Size, from.column_stride * Size,
                   to.data + to.offset(row) * Size, to.column_stride * Size, from.width);
  }
}

void move_packed_rows(const Places from, const Places to, const bool is_streamed) {
  const std::int64_t size = size_of(from.type);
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
bool stream_joined_rows(const Places& from, const Places& to) {
  constexpr std::int64_t room_bytes = block_size * sizeof(std::int64_t);
  const std::int64_t row_bytes = to.width * size_of(to.type);
  const bool share_lines =
      (reinterpret_cast<std::uintptr_t>(to.data) | row_bytes) % cache_line_bytes != 0;
  if (!to.is_packed() || !share_lines || 2 * row_bytes > room_bytes) {
    return false;
  }
  alignas(cache_line_bytes) std::byte room[room_bytes];
  for_each_part({0, to.rows}, room_bytes / row_bytes, [&](const Range rows) {
    move_packed_rows(from.part(rows), packed_places(room, to.type, rows.count, to.width), false);
    cpu::stream_out(to.part(rows).data, room, rows.count * row_bytes);
  });
  cpu::finish_streaming();
  return true;
}

/// Calls `visit` with `bytes` as a constant, if that is the size of some element.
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

/// Whether some type that is narrower than T computes in T.
template <class T>
constexpr bool has_narrow_types = std::is_floating_point_v<T> || std::is_same_v<T, std::int64_t>;

/// Calls `visit` with a narrow `type` as a constant, so that a loop over conversions is vectorised.
template <class T, class Visit>
void with_narrow_type(const DType type, const Visit& visit) {
  const auto visit_among = [&](const auto... types) {
    ((type == types ? visit(types) : void()), ...);
  };
  using D = DType;
  using std::integral_constant;
  if constexpr (std::is_floating_point_v<T>) {
    visit_among(integral_constant<D, D::f16>(), integral_constant<D, D::bf16>(),
                integral_constant<D, D::f32>());
  } else {
    visit_among(integral_constant<D, D::i8>(), integral_constant<D, D::u8>(),
                integral_constant<D, D::i16>(), integral_constant<D, D::u16>(),
                integral_constant<D, D::i32>(), integral_constant<D, D::boolean>());
  }
}

template <class T>
void add_to(const T* const array, const Places& to) {
  const std::int64_t count = to.count();
  if (is_stored_as<T>(to.type)) {
    Block<T> block;
    T* const sums = const_cast<T*>(block.read(to));
    for (std::int64_t i = 0; i < count; ++i) {
      sums[i] = choose(is_zero(array[i]), sums[i], plus(sums[i], array[i]));
    }
    move(packed_places(sums, to.type, to.rows, to.width), to);
    return;
  }
  for (std::int64_t row = 0; row < to.rows; ++row) {
    for (std::int64_t column = 0; column < to.width; ++column) {
      const T addend = array[row * to.width + column];
      const std::int64_t offset = to.offset(row) + column * to.column_stride;
      if (!is_zero(addend)) {
        store_number(to.data, offset, to.type,
                     plus(load_number<T>(to.data, offset, to.type), addend));
      }
    }
  }
}

}  // namespace

void move(const Places& from, const Places& to, const bool is_streamed) {
  const std::int64_t size = size_of(from.type);
  if (from.is_packed() && to.is_packed()) {
    if (from.data != to.data) {
      std::memcpy(to.data, from.data, from.count() * size);
    }
  } else if (!from.has_packed_rows() || !to.has_packed_rows()) {
    with_size(size, [&](const auto constant) { move_strided_rows<constant()>(from, to); });
  } else if (const std::int64_t bytes = from.width * size; bytes == 3 * sizeof(float)) {
    move_items<3 * sizeof(float)>(from, to);
  } else if (!with_size(bytes, [&](const auto constant) { move_items<constant()>(from, to); }) &&
             !(is_streamed && stream_joined_rows(from, to))) {
    move_packed_rows(from, to, is_streamed);
  }
}

void convey(const Places& from, const Places& to) {
  if (!to.add && size_of(from.type) == size_of(to.type)) {
    move(from, to);
    return;
  }
  with_number(from.type, [&](auto number) {
    Block<decltype(number)> block;
    for_each_part({0, from.rows}, block_size / from.width, [&](const Range rows) {
      block.store(block.read(from.part(rows)), to.part(rows));
    });
  });
}

template <class T>
void Block<T>::load(const Places& from, T* const array) {
  if (is_stored_as<T>(from.type)) {
    move(from, packed_places(array, from.type, from.rows, from.width));
  } else if constexpr (has_narrow_types<T>) {
    std::int32_t words[block_size];
    const void* const narrow = from.is_packed() ? static_cast<void*>(from.data) : words;
    move(from, packed_places(narrow, from.type, from.rows, from.width));
    with_narrow_type<T>(from.type, [=, count = from.count()](const auto type) {
      for (std::int64_t i = 0; i < count; ++i) {
        array[i] = load_number<T>(narrow, i, type);
      }
    });
  }
}

template <class T>
void Block<T>::store(const T* const array, const Places& to) {
  if (to.add) {
    add_to(array, to);
  } else if (is_stored_as<T>(to.type)) {
    move(packed_places(array, to.type, to.rows, to.width), to);
  } else if constexpr (has_narrow_types<T>) {
    std::int32_t words[block_size];
    void* const narrow = to.is_packed() ? static_cast<void*>(to.data) : words;
    with_narrow_type<T>(to.type, [=, count = to.count()](const auto type) {
      for (std::int64_t i = 0; i < count; ++i) {
        store_number(narrow, i, type, array[i]);
      }
    });
    move(packed_places(narrow, to.type, to.rows, to.width), to);
  }
}

template <class T>
void Block<T>::store_hits(const T* const array, const std::int64_t* const hits, const Places& to) {
  T kept[block_size];
  std::int64_t offsets[block_size];
  std::int64_t count = 0;
  for (std::int64_t row = 0, i = 0; row < to.rows; ++row) {
    const std::int64_t first = to.offset(row);
    for (std::int64_t column = 0; column < to.width; ++column, ++i) {
      kept[count] = array[i];
      offsets[count] = first + column * to.column_stride;
      count += hits[i] != 0 ? 1 : 0;
    }
  }
  if (count > 0) {
    Places scattered = to.listed(offsets, count);
    scattered.width = 1;
    store(kept, scattered);
  }
}

template struct Block<std::int8_t>;
template struct Block<std::int16_t>;
template struct Block<std::int32_t>;
template struct Block<std::int64_t>;
template struct Block<float>;
template struct Block<double>;
template struct Block<Complex<float>>;
template struct Block<Complex<double>>;

}  // namespace kograd::impl::host_scatter
