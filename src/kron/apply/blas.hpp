/// \file
/// Hands a MatrixProduct to a vendor's BLAS, where that can take it and is the faster.
#pragma once

#include "kron/apply/steps.hpp"

#include <cstdint>
#include <functional>
#include <vector>

namespace kograd::impl::kron::apply {

/// `c = op(a) op(b)`, or `c += ...`, for column-major matrices. Every number fits an `int`.
struct Gemm {
  struct Operand {
    void* data;
    std::int64_t rows;  ///< As stored, like `columns`.
    std::int64_t columns;
    std::int64_t pitch;
    char op;  ///< 'N', 'T' or 'C'
  };

  DType type;
  Operand a;
  Operand b;
  Operand c;
  bool add;
};

struct Blas {
  std::function<void(const Gemm&)> gemm;  ///< Empty if there is no BLAS.

  /// The least side of a factor, and the least multiplications in one call, for which it wins.
  std::int64_t min_side = 0;
  std::int64_t min_work = 0;

  /// Returns the calls of `gemm` that together compute `product`. There are none if the BLAS cannot
  /// take its strides, or would be slower or less accurate than kograd's own kernels.
  std::vector<Gemm> calls_for(const MatrixProduct& product) const;
};

}  // namespace kograd::impl::kron::apply
