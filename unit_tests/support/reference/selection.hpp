/// \file
/// The median, quantiles, k-th values and their gradients by their definition: a stable sort of
/// each row.
#pragma once

#include "support/reference/array.hpp"

#include <kograd/median_options.hpp>
#include <kograd/quantile_options.hpp>

namespace kograd::test {

enum class Statistic { median, quantile, kth_value };

/// Everything about a call but x and its results.
struct Settings {
  AxisList axes;
  bool keepdim = false;
  bool skip_nan = false;
  Mode mode = Mode::avg;
  Ties ties = Ties::automatic;
  bool double_out = false;  ///< Integers get a double `out`.

  Statistic statistic = Statistic::median;
  std::vector<double> q{};
  bool q_is_list = true;
  Method method = Method::linear;
  std::int64_t k = 0;

  std::optional<Word> fill{};   ///< Only with `skip_nan`.
  std::optional<Array> mask{};  ///< Likewise. It broadcasts to x.
};

struct Statistics {
  Array out;
  Array index;
  Array count;
};

Statistics reference_selection(const Array& x, const Settings& settings);

/// Whether this is a median whose tie rule, with `automatic` resolved, is `evenly`.
bool shares_evenly(const Settings& settings);

/// The gradient, or with `added_to` the sum of that and the gradient.
/// \pre Every pair in `index` is valid.
Array reference_gradient(const Array& x, const Array& index, const Array& out_grad,
                         const Settings& settings, const Array* added_to = nullptr);

}  // namespace kograd::test
