/// \file
/// The tensors of one call, which can be filled anew and read back.
#pragma once

#include "integration/guest/caller.hpp"
#include "support/memory.hpp"
#include "support/reference/array.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::test {

/// All are packed and row-major, and the data are f32.
class Operands {
 public:
  /// Whole numbers, whose sums are exact in any order; and the same with a few NaNs.
  impl::Tensor data(const Extents& shape);
  impl::Tensor data_with_nans(const Extents& shape);

  /// Of i64, from 0 to `extent` - 1. In a `crowded` one, half of the entries are 0.
  impl::Tensor index(const Extents& shape, std::int64_t extent, bool crowded = false);

  /// Half of the elements are true. \pre Their number is even.
  impl::Tensor mask(const Extents& shape);

  /// Keeps these contents, whatever is loaded.
  impl::Tensor constant(const Array& array);

  /// A tensor that the call overwrites, and one that it updates in place or adds to.
  impl::Tensor output(const Extents& shape, DType type = DType::f32);
  impl::Tensor updated(const Extents& shape);

  void load(std::uint64_t seed) const;

  /// Puts an entry of the first index out of range, or else changes the count of the first mask.
  void spoil() const;

  /// Hashes of the contents, once all work is done: of all that the call gives, or must not lose.
  std::uint64_t results(const Returned& returned = {}) const;
  std::uint64_t updated_contents() const;

 private:
  enum class Kind : std::uint8_t {
    data,
    data_with_nans,
    index,
    crowded_index,
    mask,
    constant,
    output,
    updated
  };

  struct Operand {
    Kind kind;
    std::int64_t extent;
    Allocation allocation;
    impl::Tensor tensor;
  };

  impl::Tensor add(Kind kind, DType type, const Extents& shape, std::int64_t extent = 0);
  static void fill(const Operand& operand, std::uint64_t seed);

  std::vector<Operand> operands_;
};

}  // namespace kograd::test
