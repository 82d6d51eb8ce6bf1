/// \file
/// The arguments of `kron_apply` and its gradient, as the compiled library receives them. It checks
/// all of them again at run time, element types included.
#pragma once

#include <kograd/impl/base/tensor.hpp>
#include <kograd/kron_apply_options.hpp>

#include <optional>
#include <vector>

namespace kograd::impl {

struct KronApplyArguments {
  std::vector<KronFactor<Tensor>> factors;
  Tensor x;
  Tensor out;
  KronApplyOptions options;
};

struct KronApplyGradArguments {
  std::vector<KronFactor<Tensor>> factors;
  std::optional<Tensor> x;  ///< Only the gradients of factors need it.
  Tensor out_grad;
  std::vector<Gradient> factor_grads;  ///< One for each factor, or empty to skip them all.
  Gradient x_grad;
  KronApplyOptions options;
};

}  // namespace kograd::impl
