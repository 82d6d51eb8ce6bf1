/// \file
/// median and nanmedian, with their gradients.
///
/// In all of them `space` is an execution space instance or a Context, and work is queued on it
/// alone. A tensor is a View, a DynRankView or a TensorRef of any layout, whose elements are
/// float16, bfloat16, float, double, signed integers, or unsigned integers of 8 or 16 bits.
/// A *row* is the `n` elements of `x` that share their kept coordinates; a *position*, 0 to n - 1,
/// counts through the reduced axes in row-major order. Results have the same bits in every run, at
/// any thread count and on every backend.
///
/// A wrong shape or axis, or an output that overlaps another argument or itself, throws
/// std::invalid_argument before anything is written.
#pragma once

#include <kograd/axes.hpp>
#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/median_options.hpp>
#include <kograd/missing.hpp>
#include <kograd/tensor_ref.hpp>

namespace kograd {

/// The median of each row of `x`. Does not change `x`, and waits only to grow the workspace.
///
/// `out` has the shape of `x` without the reduced axes, or with 1 in their place. It has the type
/// of `x`; for integers it may be double instead, and then gets the exact mean of the middles.
/// A row that holds a NaN, or is empty, gives NaN; empty rows of integers throw. Infinities are
/// ordinary values, -0 equals +0, and a zero median is +0.
template <class Space, class X, class Out>
void median(const Space& space, const X& x, const Out& out, const Axes& axes = all_axes,
            const MedianOptions& options = {}) {
  impl::enter_median<false>("kograd::median", space, x, out, none, axes, options);
}

/// Like `median`, but of the elements that are not NaN. A row with none gives NaN.
///
/// `x` may be `except_value(x, fill)` or `except_where(x, mask)`, and `out` may be
/// `with_count(out, count)`: see missing.hpp. With any of these, empty rows of integers are
/// allowed.
template <class Space, class X, class Out>
void nanmedian(const Space& space, const X& x, const Out& out, const Axes& axes = all_axes,
               const MedianOptions& options = {}) {
  impl::enter_median<true>("kograd::nanmedian", space, x, out, none, axes, options);
}

/// `median`, and where it is. `index` is int64 and has the shape of `out` with a last axis of 2.
///
/// It gets the positions `(p, q)` of the lower and upper middle in a stable sort of the row.
/// `q` is `p` for an odd count and in mode `min`. A row with a NaN gives the position of its
/// first NaN twice, and an empty row (-1, -1).
template <class Space, class X, class Out, class Index>
void median_with_index(const Space& space, const X& x, const Out& out, const Index& index,
                       const Axes& axes = all_axes, const MedianOptions& options = {}) {
  impl::enter_median<false>("kograd::median_with_index", space, x, out, index, axes, options);
}

/// `nanmedian`, and where it is, as in `median_with_index`. A row of only NaNs gives (-1, -1).
template <class Space, class X, class Out, class Index>
void nanmedian_with_index(const Space& space, const X& x, const Out& out, const Index& index,
                          const Axes& axes = all_axes, const MedianOptions& options = {}) {
  impl::enter_median<true>("kograd::nanmedian_with_index", space, x, out, index, axes, options);
}

/// The gradient of `median_with_index`, given its `index`, `axes` and mode.
///
/// The `k` elements of a row that `options.ties` picks each get `out_grad / k`, truncated for
/// integers; all others, and rows with the pair (-1, -1), get +0. `x_grad` has the shape of `x`
/// and may be `add_to(tensor)` or `none`. `x` may be `none` under `Ties::indexed`.
///
/// Waits for the device to report bad positions, unless the Context defers index errors.
/// \throws std::out_of_range for any other pair with an entry outside 0 to n - 1. A tensor given
/// to `add_to` is then unchanged.
template <class Space, class X, class Index, class OutGrad, class XGrad>
void median_grad(const Space& space, const X& x, const Index& index, const OutGrad& out_grad,
                 const XGrad& x_grad, const Axes& axes = all_axes,
                 const MedianOptions& options = {}) {
  impl::enter_median_grad<false>("kograd::median_grad", space, x, index, out_grad, x_grad, axes,
                                 options);
}

/// The gradient of `nanmedian_with_index`. The rule is that of `median_grad`.
///
/// Pass `x` with the `except_value` and `except_where` of the forward call: a missing element that
/// equals the median then takes no share.
template <class Space, class X, class Index, class OutGrad, class XGrad>
void nanmedian_grad(const Space& space, const X& x, const Index& index, const OutGrad& out_grad,
                    const XGrad& x_grad, const Axes& axes = all_axes,
                    const MedianOptions& options = {}) {
  impl::enter_median_grad<true>("kograd::nanmedian_grad", space, x, index, out_grad, x_grad, axes,
                                options);
}

}  // namespace kograd
