/// \file
/// The Kronecker product and its gradients.
///
/// `space` is an execution space instance or a Context, and work is queued on it alone. A tensor is
/// a View, a DynRankView or a TensorRef of any layout. All tensors of a call have one element type:
/// float16, bfloat16, float, double, a complex float or double, a signed integer, or an unsigned
/// one of 8 or 16 bits. 16-bit floats compute in float and round once; integers wrap.
///
/// The factor of lower rank is padded with leading extents of 1. Below, `i` and `j` are coordinates
/// in `x` and `y`, and `i:j` is `i * extent of y + j` on each axis.
///
/// A wrong shape, or an output that overlaps another argument or itself, throws
/// std::invalid_argument before anything is written.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/kron_front_end.hpp>
#include <kograd/tensor_ref.hpp>

namespace kograd {

/// `out[i:j] = x[i] * y[j]`. Each extent of `out` is the product of those of `x` and `y`.
/// Zeros are not skipped, so 0 times infinity is NaN. Needs no workspace and does not wait.
template <class Space, class X, class Y, class Out>
void kron(const Space& space, const X& x, const Y& y, const Out& out) {
  impl::enter_kron(space, x, y, out);
}

/// Both gradients of `kron`, in one read of `out_grad`: `x_grad[i]` is the sum over `j` of
/// `out_grad[i:j] * conj(y[j])`, and `y_grad[j]` that over `i` of `out_grad[i:j] * conj(x[i])`.
///
/// A gradient has the shape of its factor, and is 0 if the other factor is empty. It may be
/// `add_to(tensor)` or `none`, which never changes the other. `x` may be `none` if only `x_grad` is
/// asked for, and `y` if only `y_grad` is.
///
/// Results have the same bits in every run and at any thread count. Waits only to grow the
/// workspace.
template <class Space, class X, class Y, class OutGrad, class XGrad, class YGrad>
void kron_grad(const Space& space, const X& x, const Y& y, const OutGrad& out_grad,
               const XGrad& x_grad, const YGrad& y_grad) {
  impl::enter_kron_grad(space, x, y, out_grad, x_grad, y_grad);
}

}  // namespace kograd
