/// \file
/// The arguments of the Kronecker operators, as the compiled library receives them.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <optional>

namespace kograd::impl {

struct KronArguments {
  Tensor x;
  Tensor y;
  Tensor out;
};

struct KronGradArguments {
  std::optional<Tensor> x;  ///< Only y_grad needs it.
  std::optional<Tensor> y;  ///< Only x_grad needs it.
  Tensor out_grad;
  Gradient x_grad;
  Gradient y_grad;
};

}  // namespace kograd::impl
