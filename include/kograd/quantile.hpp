/// \file
/// quantile and nanquantile, with their gradients.
///
/// Spaces, tensors, rows and positions are as in median.hpp. Results have the same bits in every
/// run, at any thread count and on every backend. A wrong shape, axis or quantile, or an output
/// that overlaps another argument or itself, throws std::invalid_argument before anything is
/// written.
#pragma once

#include <kograd/axes.hpp>
#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>
#include <kograd/missing.hpp>
#include <kograd/quantile_options.hpp>
#include <kograd/quantiles.hpp>
#include <kograd/tensor_ref.hpp>

namespace kograd {

/// The quantiles `q` of each row of `x`: the values at the places `q * (n - 1)` of the sorted row.
/// Does not change `x`, and waits only to grow the workspace.
///
/// `out` has the shape of `x` without the reduced axes, or with 1 in their place, after a first
/// axis for `q` if that is a list. It has the type of `x`; for integers it may be double instead,
/// and must be for `Method::linear`. A row that holds a NaN, or is empty, gives NaN; empty rows of
/// integers throw. Interpolation does not overflow; between an infinity and a finite value it gives
/// that infinity, and between -inf and +inf NaN. Quantile 0.5 has the bits of the median, under
/// `Method::linear` and `Method::midpoint`. The results of a row never fall as `q` rises.
template <class Space, class X, class Out>
void quantile(const Space& space, const X& x, const Quantiles& q, const Out& out,
              const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile<false>("kograd::quantile", space, x, q, out, none, axes, options);
}

/// Like `quantile`, but of the elements that are not NaN. A row with none gives NaN.
///
/// `x` may be `except_value(x, fill)` or `except_where(x, mask)`, and `out` may be
/// `with_count(out, count)`: see missing.hpp. With any of these, empty rows of integers are
/// allowed.
template <class Space, class X, class Out>
void nanquantile(const Space& space, const X& x, const Quantiles& q, const Out& out,
                 const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile<true>("kograd::nanquantile", space, x, q, out, none, axes, options);
}

/// `quantile`, and where it is. `index` is int64 and has the shape of `out` with a last axis of 2.
///
/// It gets the positions of the lower and the upper element that make the value, in a stable sort
/// of the row; they are equal if one element makes it. A row with a NaN gives the position of its
/// first NaN twice, and an empty row (-1, -1).
template <class Space, class X, class Out, class Index>
void quantile_with_index(const Space& space, const X& x, const Quantiles& q, const Out& out,
                         const Index& index, const Axes& axes = all_axes,
                         const QuantileOptions& options = {}) {
  impl::enter_quantile<false>("kograd::quantile_with_index", space, x, q, out, index, axes,
                              options);
}

/// `nanquantile`, and where it is, as in `quantile_with_index`. A row with no valid element gives
/// (-1, -1).
template <class Space, class X, class Out, class Index>
void nanquantile_with_index(const Space& space, const X& x, const Quantiles& q, const Out& out,
                            const Index& index, const Axes& axes = all_axes,
                            const QuantileOptions& options = {}) {
  impl::enter_quantile<true>("kograd::nanquantile_with_index", space, x, q, out, index, axes,
                             options);
}

/// The gradient of `quantile_with_index`, given its `q`, `index`, `axes` and method.
///
/// For a value that lies `w` of the way from the lower element to the upper, the lower gets
/// `(1 - w) * out_grad` and the upper `w * out_grad`. Ties take no share; other elements, and rows
/// with the pair (-1, -1), get +0. The shares of several quantiles in one element are summed in
/// double, by rising `q`, before they are rounded. Integer halves truncate, and integers have no
/// gradient under `Method::linear`. `x_grad` has the shape of `x` and may be `add_to(tensor)` or
/// `none`.
///
/// Waits for the device to report bad positions, unless the Context defers index errors.
/// \throws std::out_of_range for any other pair with an entry outside 0 to n - 1. A tensor given
/// to `add_to` is then unchanged.
template <class Space, class Index, class OutGrad, class XGrad>
void quantile_grad(const Space& space, const Quantiles& q, const Index& index,
                   const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes = all_axes,
                   const QuantileOptions& options = {}) {
  impl::enter_quantile_grad("kograd::quantile_grad", false, space, q, index, none, out_grad, x_grad,
                            axes, options);
}

/// The gradient of `nanquantile_with_index`. The rule is that of `quantile_grad`.
///
/// `count` is what `with_count` gave in the forward call. Only `Method::linear` needs it; under the
/// others it may be `none`.
/// \throws std::out_of_range also for a count outside 0 to n.
template <class Space, class Index, class Count, class OutGrad, class XGrad>
void nanquantile_grad(const Space& space, const Quantiles& q, const Index& index,
                      const Count& count, const OutGrad& out_grad, const XGrad& x_grad,
                      const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile_grad("kograd::nanquantile_grad", true, space, q, index, count, out_grad,
                            x_grad, axes, options);
}

}  // namespace kograd
