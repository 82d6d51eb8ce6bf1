/// \file
/// Runs one case and compares it with the reference, bit for bit.
#pragma once

#include "support/backend.hpp"
#include "support/holes.hpp"
#include "support/patterns.hpp"
#include "support/reference/selection.hpp"
#include "support/stored_array.hpp"

#include <functional>
#include <string>

namespace kograd::test {

/// The axes, mode, tie rule and so on are those of Settings.
struct Case : Settings {
  DType type = DType::f32;
  Extents shape;
  Pattern pattern = Pattern::normal;
  Nans nans = Nans::none;
  /// If not empty: the elements of x in row-major order, in place of `pattern` and `nans`.
  std::vector<Word> words;
  HoleKinds holes;  ///< In place of a given `fill` or `mask`.

  Layout layout = Layout::row_major;           ///< Of x.
  Layout result_layout = Layout::row_major;    ///< Of out, index and out_grad.
  Layout gradient_layout = Layout::row_major;  ///< Of x_grad.
  Layout mask_layout = Layout::row_major;

  bool with_index = false;  ///< Forward only.
  bool with_count = false;  ///< Needs `skip_nan`. A gradient that needs the count always gets it.
  bool add_to = false;      ///< Gradient only.
  bool omit_x = false;      ///< Gradient only: passes `none` if the tie rule allows it.
  bool any_pairs = false;   ///< Gradient only: `index` holds any valid pairs, not the middles.
  std::uint64_t seed = 1;
};

std::string describe(const Case& c);

/// The arguments for tensors that are already in place.
impl::MedianArguments forward_arguments(const Settings& settings, const impl::Tensor& x,
                                        const impl::Tensor& out,
                                        const std::optional<impl::Tensor>& index = {});
impl::MedianGradArguments gradient_arguments(const Settings& settings,
                                             const std::optional<impl::Tensor>& x,
                                             const impl::Tensor& index,
                                             const impl::Tensor& out_grad,
                                             const impl::Tensor& x_grad, bool add_to = false);

/// The call of `settings.statistic` that has the tensors of `median`.
SelectCall call_of(const Settings& settings, const impl::MedianArguments& median);
GradCall call_of(const Settings& settings, const impl::MedianGradArguments& median,
                 const std::optional<impl::Tensor>& count = {});

/// A runner need not wait for its kernels.
using ForwardRunner = std::function<void(const impl::MedianArguments&)>;
using GradientRunner = std::function<void(const impl::MedianGradArguments&)>;
using SelectionRunner = std::function<void(const SelectCall&)>;
using DifferentiationRunner = std::function<void(const GradCall&)>;

/// Each makes one Catch2 assertion: that the outputs, poisoned before, are the reference's, and
/// that the inputs and all guards are unchanged. The runner's tensors are in `memory`.
void check_selection(const Case& c, const SelectionRunner& runner = run_selection,
                     const Memory& memory = backend_memory());
void check_differentiation(const Case& c, const DifferentiationRunner& runner = run_differentiation,
                           const Memory& memory = backend_memory());

/// The same for a runner that knows only the median.
void check_forward(const Case& c, const ForwardRunner& runner = run_forward,
                   const Memory& memory = backend_memory());
void check_gradient(const Case& c, const GradientRunner& runner = run_gradient,
                    const Memory& memory = backend_memory());

/// What those two assert to be empty: the differences, a line for each tensor.
std::string forward_faults(const Case& c, const ForwardRunner& runner, const Memory& memory);
std::string gradient_faults(const Case& c, const GradientRunner& runner, const Memory& memory);

}  // namespace kograd::test
