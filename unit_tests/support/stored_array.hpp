/// \file
/// An array laid out in some memory, with guards around it and in its gaps.
#pragma once

#include "support/backend.hpp"
#include "support/reference/number.hpp"

#include <kograd/impl/base/tensor.hpp>

#include <string>
#include <vector>

namespace kograd::test {

/// In half of the offset and scrambled arrays, complex elements are aligned only to a component.
enum class Layout {
  row_major,
  column_major,
  offset,     ///< Row-major, starting some elements past an aligned address.
  padded,     ///< Row-major, with a gap after each run along an axis.
  strided,    ///< Row-major, with a gap after each element.
  reversed,   ///< Row-major, with some or all strides negative.
  permuted,   ///< Packed, with the axes in any order.
  broadcast,  ///< Row-major, with one stride zero. For inputs only.
  scrambled,  ///< Offset, padded, reversed and permuted at once.
};

const char* name(Layout layout);

std::vector<Layout> input_layouts();
std::vector<Layout> output_layouts();

/// An array whose every byte has a value that a kernel is unlikely to write.
Array poisoned_array(DType type, const Extents& shape);

class StoredArray {
 public:
  /// `seed` settles what the layout leaves open.
  explicit StoredArray(const Array& array, Layout layout = Layout::row_major,
                       std::uint64_t seed = 0, const Memory& memory = backend_memory());

  const impl::Tensor& tensor() const { return tensor_; }

  /// What was stored. Differs from the constructor's array only under `Layout::broadcast`.
  Array initial() const { return gather(image_); }

  /// What the memory holds now.
  Array current() const { return gather(download()); }

  /// The first element whose bits are not those of `expected`, or else the first changed guard
  /// byte, in words; empty if there is neither. With `any_nan`, all NaNs count as one.
  std::string difference_from(const Array& expected, bool any_nan = false) const;
  std::string difference_from(const Expectation& expected) const;

  /// The first change since construction; empty if there is none.
  std::string change() const;

 private:
  using Image = std::vector<std::byte>;

  template <class Allows, class Wanted>
  std::string difference(const Array& like, const Allows& allows, const Wanted& wanted) const;

  Image download() const;
  Array gather(const Image& image) const;
  void scatter(const Array& array, Image& image) const;

  const Memory* memory_;
  DType type_;
  Extents shape_;
  Extents places_;  ///< Of each word, in bytes from the start of the allocation.
  Image image_;
  Allocation allocation_{nullptr, nullptr};
  impl::Tensor tensor_;
};

/// A line of a report about the tensor with this role, or nothing.
inline std::string line(const std::string& role, const std::string& difference) {
  return difference.empty() ? difference : role + " " + difference + "\n";
}

}  // namespace kograd::test
