/// \file
/// A checked call, as a table with a row for each element of one factor and a column for each
/// element of the other. An entry's offset in `out` is the sum of its row's and its column's, so
/// the interleaved axes of `out` never appear together, and x and y play the same part.
#pragma once

#include "core/strided_indexer.hpp"

#include <kograd/impl/entry/kron_arguments.hpp>

#include <cstdint>

namespace kograd::impl::kron {

inline constexpr const char* forward_op = "kograd::kron";
inline constexpr const char* gradient_op = "kograd::kron_grad";

/// The operands of a factor's walk.
enum FactorOperand : int { in_out, in_values, in_gradient };

struct Factor {
  StridedIndexer<3> indexer;  ///< Moves up through `out`, whatever the other strides are.
  const void* values;         ///< Null if no result needs them.
  void* gradient;             ///< Null if there is none to write.
  bool add;
};

struct Problem {
  DType type;
  void* out;     ///< Or `out_grad`.
  Factor inner;  ///< Has the axis along which `out` has its least stride.
  Factor outer;

  std::int64_t size() const { return inner.indexer.size * outer.indexer.size; }
};

/// \throws std::invalid_argument
Problem make_problem(const KronArguments& arguments);
Problem make_problem(const KronGradArguments& arguments);

/// The length, a multiple of `unit`, that cuts `size` into the fewest even pieces of at most
/// `limit`. \pre limit >= unit
constexpr std::int64_t even_length(const std::int64_t size, const std::int64_t limit,
                                   const std::int64_t unit) {
  const std::int64_t units = max<std::int64_t>(ceil_div(size, unit), 1);
  return ceil_div(units, ceil_div(units, limit / unit)) * unit;
}

}  // namespace kograd::impl::kron
