/// \file
/// The median and its gradient by their definition: a stable sort of each row.
#pragma once

#include "reference/array.hpp"

#include <kograd/median_options.hpp>

namespace kograd::test {

/// Everything about a call but its tensors.
struct Settings {
  AxisList axes;
  bool keepdim = false;
  bool skip_nan = false;
  Mode mode = Mode::avg;
  Ties ties = Ties::automatic;
  bool double_out = false;  ///< Integers get a double `out`.
};

struct Medians {
  Array out;
  Array index;
};

Medians reference_median(const Array& x, const Settings& settings);

/// Whether the tie rule, with `automatic` resolved, is `evenly`.
bool shares_evenly(const Settings& settings);

/// The gradient, or with `added_to` the sum of that and the gradient.
/// \pre Every pair in `index` is valid.
Array reference_median_grad(const Array& x, const Array& index, const Array& out_grad,
                            const Settings& settings, const Array* added_to = nullptr);

}  // namespace kograd::test
