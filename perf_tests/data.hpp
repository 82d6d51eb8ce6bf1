/// \file
/// The data of a workload as a function of the element's number, so that a device can make it.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <cmath>
#include <cstdint>

namespace kograd::perf {

enum class Data {
  normal,
  uniform,     ///< Numbers in (-1, 1]; any index; half of a mask.
  few_valued,  ///< Three times normal data, rounded: about 35 values among 2^28. Or 16 indices.
  sorted,      ///< Rising along each row. Of a mask, the first half.
  all_equal,   ///< Of a mask, all.
  hexahedra,   ///< Of indices: the eight nodes of each cell of a mesh, cell after cell.
  shuffled,    ///< The same mesh, with its nodes numbered in no order.
  unset,       ///< Whatever the memory holds.
};

/// A layer of the mesh of Data::hexahedra has this many cells along each side.
constexpr std::int64_t mesh_side = 256;

constexpr float fill_value = -999;

struct Contents {
  Data data = Data::uniform;
  unsigned row_axes = 0;         ///< For sorted data; one bit for each.
  float missing_share = 0;       ///< Of floating data, NaN; of a mask, set, if not 0.
  std::int64_t index_range = 0;  ///< For indices; at most 2^32.
  bool has_fill_value = false;   ///< `fill_value` stands in place of NaN.
};

/// How many of the `elements` of a mask are set.
constexpr std::int64_t count_set(const Data data, const std::int64_t elements) {
  return data == Data::all_equal ? elements : elements / 2;
}

struct Generator {
  impl::Tensor tensor;  ///< Packed: numbers of f16, f32, f64 or i8, indices, or a mask.
  Contents contents;
  std::int64_t elements;
  std::uint64_t stream;  ///< Different streams are independent.

  /// Stores the element at offset `element`.
  KOGRAD_FUNCTION void operator()(const std::int64_t element) const {
    if (tensor.type == impl::DType::boolean) {
      static_cast<bool*>(tensor.data)[element] = is_set(element);
    } else if (tensor.type == impl::DType::i64) {
      static_cast<std::int64_t*>(tensor.data)[element] = index(element);
    } else if (tensor.type == impl::DType::i32) {
      static_cast<std::int32_t*>(tensor.data)[element] = static_cast<std::int32_t>(index(element));
    } else {
      const std::uint64_t more_bits = hash(random_bits(element));
      if (unit(more_bits) > contents.missing_share) {
        store(element, number(element), unit(more_bits >> 32));
      } else if (contents.has_fill_value) {
        store(element, fill_value, 0);
      } else {
        store(element, NAN, 0);
      }
    }
  }

 private:
  /// The output function of SplitMix64.
  KOGRAD_FUNCTION static std::uint64_t hash(const std::uint64_t number) {
    std::uint64_t z = (number + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
  }

  KOGRAD_FUNCTION std::uint64_t random_bits(const std::int64_t element) const {
    return hash(element + (stream << 48));
  }

  /// In (0, 1], from the low 32 bits.
  KOGRAD_FUNCTION static float unit(const std::uint64_t bits) {
    return (static_cast<float>(static_cast<std::uint32_t>(bits)) + 1) * 0x1p-32F;
  }

  /// The share of its row that lies before the point `offset`, in [0, 1), of an element.
  KOGRAD_FUNCTION double share_of_row(const std::int64_t element, const double offset) const {
    std::int64_t position = 0;
    std::int64_t length = 1;
    for (int axis = 0; axis < tensor.shape.rank; ++axis) {
      if (((contents.row_axes >> axis) & 1U) != 0) {
        const std::int64_t extent = tensor.shape.extents[axis];
        position = position * extent + element / tensor.strides[axis] % extent;
        length *= extent;
      }
    }
    return (static_cast<double>(position) + offset) / static_cast<double>(length);
  }

  KOGRAD_FUNCTION float number(const std::int64_t element) const {
    const std::uint64_t bits = random_bits(element);
    if (contents.data == Data::uniform) {
      return 2 * unit(bits) - 1;
    }
    if (contents.data == Data::sorted) {
      return 8 * static_cast<float>(share_of_row(element, 0)) - 4;
    }
    if (contents.data == Data::all_equal) {
      return 1;
    }
    const float normal = sqrtf(-2 * logf(unit(bits))) * cosf(6.2831853F * unit(bits >> 32));
    return contents.data == Data::few_valued ? rintf(3 * normal) : normal;
  }

  KOGRAD_FUNCTION std::int64_t index(const std::int64_t element) const {
    const std::uint64_t bits = random_bits(element) >> 32;
    const std::int64_t range = contents.index_range;
    if (contents.data == Data::sorted) {
      // Few bits, so that no share rounds up to 1.
      const double offset = static_cast<double>(bits % 256) / 256;
      return static_cast<std::int64_t>(share_of_row(element, offset) * static_cast<double>(range));
    }
    if (contents.data == Data::hexahedra || contents.data == Data::shuffled) {
      const std::int64_t cell = element / 8;
      const std::int64_t i = cell % mesh_side + element % 2;
      const std::int64_t j = cell / mesh_side % mesh_side + element / 2 % 2;
      const std::int64_t k = cell / (mesh_side * mesh_side) + element / 4 % 2;
      const std::int64_t node = (k * (mesh_side + 1) + j) * (mesh_side + 1) + i;
      // A prime above the range permutes it.
      return contents.data == Data::shuffled ? node * 2654435761 % range : node;
    }
    if (contents.data == Data::few_valued) {
      return static_cast<std::int64_t>(bits % 16) * range / 16;
    }
    return contents.data == Data::all_equal ? range / 2
                                            : static_cast<std::int64_t>(bits * range >> 32);
  }

  /// The second half of a random mask is the opposite of the first, so that its count is known.
  KOGRAD_FUNCTION bool is_set(const std::int64_t element) const {
    if (contents.missing_share > 0) {
      return unit(random_bits(element)) <= contents.missing_share;
    }
    const std::int64_t half = elements / 2;
    if (contents.data != Data::uniform) {
      return contents.data == Data::all_equal || element < half;
    }
    const bool is_second = element >= half;
    const bool drawn = random_bits(is_second ? element - half : element) % 2 == 1;
    return element < 2 * half && drawn != is_second;
  }

  /// `noise` fills the digits that a double has beyond a float.
  KOGRAD_FUNCTION void store(const std::int64_t element, const float value,
                             const float noise) const {
    if (tensor.type == impl::DType::f32) {
      static_cast<float*>(tensor.data)[element] = value;
    } else if (tensor.type == impl::DType::f64) {
      static_cast<double*>(tensor.data)[element] =
          contents.data <= Data::uniform ? value * (1 + 0x1p-23 * noise) : value;
    } else if (tensor.type == impl::DType::f16) {
      static_cast<float16*>(tensor.data)[element] = float16(value);
    } else {
      const float scaled = fminf(fmaxf(rintf(30 * value), -128), 127);
      static_cast<std::int8_t*>(tensor.data)[element] = static_cast<std::int8_t>(scaled);
    }
  }
};

}  // namespace kograd::perf
