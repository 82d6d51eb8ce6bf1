/// \file
/// The arguments of the median operators, as the compiled library receives them.
#pragma once

#include <kograd/axes.hpp>
#include <kograd/impl/base/given_number.hpp>
#include <kograd/impl/base/tensor.hpp>
#include <kograd/median_options.hpp>

#include <optional>

namespace kograd::impl {

/// What `except_value` and `except_where` say about x.
struct MissingData {
  std::optional<GivenNumber> fill;  ///< As given: the library rounds and checks it.
  std::optional<Tensor> mask;       ///< Of bool, and not yet broadcast.
};

struct MedianArguments {
  const char* op;  ///< A literal such as "kograd::median": the name in regions and errors.
  bool skip_nan;
  Tensor x;
  Tensor out;
  std::optional<Tensor> index;
  Axes axes;
  MedianOptions options;
  MissingData missing{};          ///< Only with `skip_nan`.
  std::optional<Tensor> count{};  ///< Only with `skip_nan`.
};

struct MedianGradArguments {
  const char* op;
  std::optional<Tensor> x;
  Tensor index;
  Tensor out_grad;
  Gradient x_grad;
  Axes axes;
  MedianOptions options;
  MissingData missing{};  ///< Only with `x`.
};

}  // namespace kograd::impl
