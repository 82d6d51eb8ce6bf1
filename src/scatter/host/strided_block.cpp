#include "scatter/host/strided_block.hpp"

#include "primitives/simd/half_arrays.hpp"

namespace kograd::impl::scatter::host {

const std::int64_t hidden_ones = -1;

namespace {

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

/// Between `float` and `double`. Returns false if there was a NaN, whose bits a cast may change.
template <class From, class To>
bool cast_array(const From* const from, const std::int64_t count, To* const to) {
  std::int32_t has_nan = 0;
  cpu::with_widest_vectors([=, &has_nan] {
    std::int32_t found = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const From number = from[i];
      to[i] = static_cast<To>(number);
      found |= is_nan(static_cast<float>(number)) ? -1 : 0;
    }
    has_nan = found;
  });
  return has_nan == 0;
}

template <class T>
void widen_array(const void* const from, const DType type, const std::int64_t count, T* const to) {
  std::int64_t done = 0;
  if constexpr (std::is_same_v<T, float>) {
    done = type == DType::f16 && cpu::uses_avx2 ? cpu::widen_leading_halves(from, count, to) : 0;
  } else if constexpr (std::is_same_v<T, double>) {
    done = type == DType::f32 && cast_array(static_cast<const float*>(from), count, to) ? count : 0;
  }
  cpu::with_widest_vectors([=] {
    with_narrow_type<T>(type, [=](const auto known) {
      for (std::int64_t i = done; i < count; ++i) {
        to[i] = load_number<T>(from, i, known);
      }
    });
  });
}

template <class T>
void narrow_array(const T* const from, const std::int64_t count, void* const to, const DType type) {
  std::int64_t done = 0;
  if constexpr (std::is_same_v<T, float>) {
    done = type == DType::f16 && cpu::uses_avx2 ? cpu::narrow_leading_floats(from, count, to) : 0;
  } else if constexpr (std::is_same_v<T, double>) {
    done = type == DType::f32 && cast_array(from, count, static_cast<float*>(to)) ? count : 0;
  }
  cpu::with_widest_vectors([=] {
    with_narrow_type<T>(type, [=](const auto known) {
      for (std::int64_t i = done; i < count; ++i) {
        store_number(to, i, known, from[i]);
      }
    });
  });
}

template <class T>
void add_to(const T* const array, const StridedBlock& to) {
  const std::int64_t count = to.count();
  if (is_stored_as<T>(to.type)) {
    BlockBuffer<T> block;
    T* const sums = const_cast<T*>(block.read(to));
    for (std::int64_t i = 0; i < count; ++i) {
      sums[i] = choose(is_zero(array[i]), sums[i], plus(sums[i], array[i]));
    }
    move(packed_block(sums, to.type, to.rows, to.width), to);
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

void convert_block(const StridedBlock& from, const StridedBlock& to) {
  if (!to.add && size_of(from.type) == size_of(to.type)) {
    move(from, to);
    return;
  }
  with_number(from.type, [&](auto number) { BlockBuffer<decltype(number)>::pass(from, to); });
}

template <class T>
void BlockBuffer<T>::pass(const StridedBlock& from, const StridedBlock& to) {
  BlockBuffer block;
  for_each_part({0, from.rows}, block_size / from.width,
                [&](const Range rows) { store(block.read(from.part(rows)), to.part(rows)); });
}

template <class T>
void BlockBuffer<T>::load(const StridedBlock& from, T* const array) {
  if (is_stored_as<T>(from.type)) {
    move(from, packed_block(array, from.type, from.rows, from.width));
  } else if constexpr (has_narrow_types<T>) {
    std::int32_t words[block_size];
    const void* const narrow = from.is_packed() ? static_cast<void*>(from.data) : words;
    move(from, packed_block(narrow, from.type, from.rows, from.width));
    widen_array(narrow, from.type, from.count(), array);
  }
}

template <class T>
void BlockBuffer<T>::store(const T* const array, const StridedBlock& to) {
  if (to.add) {
    add_to(array, to);
  } else if (is_stored_as<T>(to.type)) {
    move(packed_block(array, to.type, to.rows, to.width), to);
  } else if constexpr (has_narrow_types<T>) {
    std::int32_t words[block_size];
    void* const narrow = to.is_packed() ? static_cast<void*>(to.data) : words;
    narrow_array(array, to.count(), narrow, to.type);
    move(packed_block(narrow, to.type, to.rows, to.width), to);
  }
}

template <class T>
void BlockBuffer<T>::store_hits(const T* const array, const std::int64_t* const hits,
                                const StridedBlock& to) {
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
    StridedBlock scattered = to.listed(offsets, count);
    scattered.width = 1;
    store(kept, scattered);
  }
}

template struct BlockBuffer<std::int8_t>;
template struct BlockBuffer<std::int16_t>;
template struct BlockBuffer<std::int32_t>;
template struct BlockBuffer<std::int64_t>;
template struct BlockBuffer<float>;
template struct BlockBuffer<double>;
template struct BlockBuffer<Complex<float>>;
template struct BlockBuffer<Complex<double>>;

}  // namespace kograd::impl::scatter::host
