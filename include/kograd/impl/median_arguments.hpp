/// \file
/// The arguments of the median operators, as the compiled library receives them.
#pragma once

#include <kograd/axes.hpp>
#include <kograd/impl/tensor.hpp>
#include <kograd/median_options.hpp>

#include <optional>

namespace kograd::impl {

struct MedianArguments {
  const char* op;  ///< A literal such as "kograd::median": the name in regions and errors.
  bool skip_nan;
  Tensor x;
  Tensor out;
  std::optional<Tensor> index;
  Axes axes;
  MedianOptions options;
};

struct MedianGradArguments {
  const char* op;
  std::optional<Tensor> x;
  Tensor index;
  Tensor out_grad;
  Gradient x_grad;
  Axes axes;
  MedianOptions options;
};

}  // namespace kograd::impl
