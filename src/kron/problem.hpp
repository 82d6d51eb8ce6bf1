/// \file
/// A checked call of `kron` or `kron_grad`, seen as an outer product.
///
/// `out` is a table with a row for each element of one factor and a column for each element of the
/// other. The offset of an entry in `out` is the sum of an offset for its row and one for its
/// column. So the kernels never handle the interleaved axes of `out` together, and x and y play the
/// same part.
#pragma once

#include "core/strided_indexer.hpp"

#include <kograd/impl/entry/kron_arguments.hpp>

#include <cstdint>

namespace kograd::impl::kron {

inline constexpr const char* forward_op = "kograd::kron";
inline constexpr const char* gradient_op = "kograd::kron_grad";

/// The tensors for which the indexer of a Factor gives offsets.
enum FactorOperand : int { in_out, in_values, in_gradient };

/// One of x and y. Each of its elements is a *step* of the indexer.
struct Factor {
  StridedIndexer<3> indexer;  ///< Its steps rise through `out`, whatever the other strides are.
  const void* values;         ///< Null if no result needs them.
  void* gradient;             ///< Null if no gradient is to be written.
  bool add;                   ///< Whether the gradient is added to, and not overwritten.
};

struct Problem {
  DType type;
  void* out;     ///< `out_grad`, in a call of `kron_grad`.
  Factor inner;  ///< The factor with the axis along which `out` has its least stride.
  Factor outer;

  std::int64_t size() const { return inner.indexer.size * outer.indexer.size; }
};

/// \throws std::invalid_argument
Problem make_problem(const KronArguments& arguments);
Problem make_problem(const KronGradArguments& arguments);

/// Returns the length that cuts `size` into the fewest pieces of at most `limit`, as evenly as a
/// multiple of `unit` can.
/// \pre limit >= unit
constexpr std::int64_t even_length(const std::int64_t size, const std::int64_t limit,
                                   const std::int64_t unit) {
  const std::int64_t units = max<std::int64_t>(ceil_div(size, unit), 1);
  return ceil_div(units, ceil_div(units, limit / unit)) * unit;
}

}  // namespace kograd::impl::kron
