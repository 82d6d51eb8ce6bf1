/// \file
/// kron and its gradients as plain loops.
#pragma once

#include "support/reference/number.hpp"

namespace kograd::test {

Extents kron_shape(const Extents& x, const Extents& y);

Expectation expect_kron(const Array& x, const Array& y);

struct KronGradients {
  Expectation x_grad;
  Expectation y_grad;
};

/// The sums start from `x_start` and `y_start`: zeros, or what `add_to` finds.
KronGradients expect_kron_grad(const Array& x, const Array& y, const Array& out_grad,
                               const Array& x_start, const Array& y_start);

}  // namespace kograd::test
