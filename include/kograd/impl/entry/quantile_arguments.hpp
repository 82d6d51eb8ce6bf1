/// \file
/// The arguments of the quantile and kth_value operators, as the compiled library receives them.
#pragma once

#include <kograd/impl/entry/median_arguments.hpp>
#include <kograd/quantile_options.hpp>
#include <kograd/quantiles.hpp>

#include <cstdint>
#include <optional>

namespace kograd::impl {

struct QuantileArguments {
  const char* op;  ///< A literal such as "kograd::quantile": the name in regions and errors.
  bool skip_nan;
  Tensor x;
  Quantiles q;
  Tensor out;
  std::optional<Tensor> index;
  Axes axes;
  QuantileOptions options;
  MissingData missing{};          ///< Only with `skip_nan`.
  std::optional<Tensor> count{};  ///< Only with `skip_nan`.
};

struct QuantileGradArguments {
  const char* op;
  bool skip_nan;
  Quantiles q;
  Tensor index;
  std::optional<Tensor> count;  ///< Only with `skip_nan`, where `Method::linear` needs it.
  Tensor out_grad;
  Gradient x_grad;
  Axes axes;
  QuantileOptions options;
};

struct KthValueArguments {
  const char* op;
  Tensor x;
  std::int64_t k;
  Tensor out;
  std::optional<Tensor> index;
  Axes axes;
};

struct KthValueGradArguments {
  const char* op;
  Tensor index;
  Tensor out_grad;
  Gradient x_grad;
  Axes axes;
};

}  // namespace kograd::impl
