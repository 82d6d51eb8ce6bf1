/// \file
/// Turns a MatrixProduct into calls of a vendor's GEMM, where that can take it and is faster than
/// kograd's own kernels.
#pragma once

#include "kron/apply/steps.hpp"

#include <cstdint>
#include <functional>
#include <vector>

namespace kograd::impl::kron::apply {

/// One call of a BLAS: `c = op(a) op(b)`, or `c += op(a) op(b)`, for column-major matrices. Every
/// size fits an `int`.
struct Gemm {
  struct Operand {
    void* data;
    std::int64_t rows;  ///< As stored, that is before `op`; so is `columns`.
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

  /// The shortest side of a factor for which the BLAS is faster.
  std::int64_t min_side = 0;

  /// The fewest multiplications in one call for which the BLAS is faster.
  std::int64_t min_work = 0;

  /// Returns the calls of `gemm` that together compute `product`. There are none if the BLAS cannot
  /// take its strides, or would be slower or less accurate than kograd's own kernels.
  std::vector<Gemm> calls_for(const MatrixProduct& product) const;
};

}  // namespace kograd::impl::kron::apply
