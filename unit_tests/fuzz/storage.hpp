/// \file
/// The memory of a tensor: a heap block that ends with its last element, so that ASan sees a stray
/// access, and a record of its bytes, which shows a write between the elements.
#pragma once

#include "fuzz/choices.hpp"

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::fuzz {

using Shape = std::vector<std::int64_t>;

inline constexpr std::uint8_t bool_code = 6;

/// Thrown for a call that would take too long.
struct TooLarge {};

/// Saturates at INT64_MAX.
std::int64_t product(const Shape& extents);

/// What a tensor holds: whole numbers from `least` to `greatest`, and if it is `wild` also NaNs,
/// infinities and arbitrary bits.
struct Values {
  std::int64_t least;
  std::int64_t greatest;
  bool wild = false;
};

/// How closely two runs of one call must agree. Integers always do exactly, and NaNs are all alike.
enum class Agreement : std::uint8_t { bits, rounding, integers_only };

class Storage {
 public:
  /// Packed and row-major, and full of a byte that no result is made of.
  Storage(DLDataType type, Shape shape);

  /// With drawn strides and values.
  Storage(DLDataType type, Shape shape, Values values, Choices& choices);

  /// Its shape and strides point into this object.
  DLTensor describe();

  DLDataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  bool overlaps_itself() const;

  void copy_elements(const Storage& from);
  bool agrees_with(const Storage& other, Agreement agreement) const;

  void record() { recorded_ = bytes_; }
  bool is_as_recorded() const { return bytes_ == recorded_; }
  bool are_gaps_as_recorded() const;

 private:
  std::size_t element_size() const { return type_.bits / 8; }
  void draw_strides(Choices& choices);
  void allocate(std::int64_t margin);
  void fill(Values values, Choices& choices);

  DLDataType type_;
  Shape shape_;
  Shape strides_;
  bool states_strides_ = false;
  std::size_t origin_ = 0;
  std::vector<std::size_t> places_;  ///< The first byte of each element, in row-major order
  std::vector<std::byte> bytes_;
  std::vector<std::byte> recorded_;
};

}  // namespace kograd::fuzz
