/// \file
/// kth_value, with its gradient.
///
/// Spaces, tensors, rows and positions are as in median.hpp. A wrong shape, axis or `k`, or an
/// output that overlaps another argument or itself, throws std::invalid_argument before anything is
/// written.
#pragma once

#include <kograd/axes.hpp>
#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>
#include <kograd/tensor_ref.hpp>

#include <cstdint>

namespace kograd {

/// Element `k` of each row of `x` if it were sorted: 0 is the least and -1 the greatest, and `k` is
/// from -n to n - 1. NaNs sort last. Does not change `x`, and waits only to grow the workspace.
///
/// `out` has the type of `x`, and its shape without the reduced axes, or with 1 in their place.
/// -0 equals +0, and a zero result is +0.
template <class Space, class X, class Out>
void kth_value(const Space& space, const X& x, const std::int64_t k, const Out& out,
               const Axes& axes = all_axes) {
  impl::enter_kth_value("kograd::kth_value", space, x, k, out, none, axes);
}

/// `kth_value`, and where it is. `index` is int64 and has the shape of `out`. It gets the position
/// of element `k` of a stable sort; if that is a NaN, the position of the row's first NaN.
template <class Space, class X, class Out, class Index>
void kth_value_with_index(const Space& space, const X& x, const std::int64_t k, const Out& out,
                          const Index& index, const Axes& axes = all_axes) {
  impl::enter_kth_value("kograd::kth_value_with_index", space, x, k, out, index, axes);
}

/// The gradient of `kth_value_with_index`, given its `index` and `axes`.
///
/// The element at each position gets `out_grad`; all others, and rows with the position -1, get +0.
/// `x_grad` has the shape of `x` and may be `add_to(tensor)` or `none`.
///
/// Waits for the device to report bad positions, unless the Context defers index errors.
/// \throws std::out_of_range for a position outside -1 to n - 1. A tensor given to `add_to` is then
/// unchanged.
template <class Space, class Index, class OutGrad, class XGrad>
void kth_value_grad(const Space& space, const Index& index, const OutGrad& out_grad,
                    const XGrad& x_grad, const Axes& axes = all_axes) {
  impl::enter_kth_value_grad("kograd::kth_value_grad", space, index, out_grad, x_grad, axes);
}

}  // namespace kograd
