/// \file
/// The part of the sparse Kronecker product that is in the compiled library: the checks, which do
/// not depend on the types of the matrices.
#pragma once

#include <kograd/impl/base/large_pages.hpp>
#include <kograd/impl/base/tensor.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl {

inline constexpr const char* sparse_kron_op = "kograd::sparse_kron";
inline constexpr const char* sparse_kron_grad_op = "kograd::sparse_kron_grad";

struct SparseSizes {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
};

/// Returns the sizes of the product. Refuses a size that exceeds the greatest ordinal or offset.
SparseSizes sizes_of_sparse_kron(const SparseSizes& a, const SparseSizes& b,
                                 std::uint64_t max_ordinal, std::uint64_t max_offset);

/// Refuses a matrix whose row map does not run from 0 to its number of entries.
void check_row_map(const char* name, std::int64_t first, std::int64_t last, std::int64_t entries);

/// The arrays of a call of `sparse_kron_grad`. Each is a tensor of bytes, with a row for each
/// element.
struct SparseKronGradArrays {
  struct Factor {
    Tensor row_map;
    Tensor entries;
    Tensor values;
    std::optional<Tensor> grad;
  };

  Factor a;
  Factor b;
  Tensor out_grad;
};

/// Refuses a wrong length, and a gradient that overlaps anything.
void check_sparse_kron_grad(const SparseKronGradArrays& arrays);

}  // namespace kograd::impl
