/// \file
/// Arrays of billions of elements whose contents are known without holding them on the host.
#pragma once

#include "support/backend.hpp"
#include "support/reference/array.hpp"
#include "support/stored_array.hpp"

#include <kograd/impl/base/tensor.hpp>

#include <map>
#include <string>

namespace kograd::test {

/// What the large tests pass: 2^32, but 2^31 on a host, for the sake of its memory and time.
inline std::int64_t large_count() { return std::int64_t{1} << (backend_is_gpu() ? 32 : 31); }

/// `tile`, whose extent on `axis` is 1, stretched to `repeats` there, but for a few elements.
struct Repetition {
  Array tile;
  int axis = 0;
  std::int64_t repeats = 1;
  std::map<std::int64_t, Word> exceptions = {};  ///< By row-major offset.

  /// The elements that are repeated together, from one index on the axes before `axis`.
  std::int64_t period() const;
  Word at(std::int64_t offset) const;
};

/// Packed and row-major in the backend's memory.
class RepeatedArray {
 public:
  explicit RepeatedArray(const Repetition& contents);

  const impl::Tensor& tensor() const { return tensor_; }

  /// The first difference in words, or nothing. Looks at windows: at both ends, evenly between,
  /// and around the exceptions and every multiple of 2^29 elements.
  std::string difference_from(const Repetition& expected) const;

 private:
  std::byte* address(std::int64_t offset) const;
  void store(std::int64_t offset, const Word* words, std::int64_t count) const;

  int size_;
  std::int64_t elements_;
  Allocation allocation_;
  impl::Tensor tensor_;
};

inline Repetition poisoned_like(const Repetition& contents) {
  return {poisoned_array(contents.tile.type, contents.tile.shape), contents.axis, contents.repeats};
}

/// The same memory with another shape: packed, or with these strides.
inline impl::Tensor viewed(const impl::Tensor& tensor, const Extents& shape) {
  return impl::make_tensor(tensor.data, tensor.type, static_cast<int>(shape.size()), shape.data());
}

inline impl::Tensor viewed(const impl::Tensor& tensor, const Extents& shape,
                           const Extents& strides) {
  const auto rank = static_cast<int>(shape.size());
  return impl::make_tensor(tensor.data, tensor.type, rank, shape.data(), rank, strides.data());
}

}  // namespace kograd::test
