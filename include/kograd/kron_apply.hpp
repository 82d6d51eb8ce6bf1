/// \file
/// A Kronecker product of matrices applied to vectors, without forming it; and the gradients.
///
/// `space` is an execution space instance or a Context, and work is queued on it alone. A tensor is
/// a View, a DynRankView or a TensorRef of any layout. All tensors of a call have one element type:
/// float, double, or a complex float or double.
///
/// `factors` holds one or more matrices: in braces, as in `{a, transposed(b), conjugated(c)}`, or
/// in a container such as a `std::vector` of tensors or of KronFactor. With their marks applied
/// they are A1 to An, and K is A1 ⊗ ... ⊗ An, in which the index of An runs fastest.
///
/// `x` is one vector, of rank 1, or a matrix whose columns are the vectors; `options.axis` makes
/// them its rows. The strides are free either way.
///
/// Results have the same bits in every run and at any thread count, except where a large factor
/// goes to a vendor's BLAS. A call waits only to grow the workspace. A wrong shape, or an output
/// that overlaps another argument or itself, throws std::invalid_argument before anything is
/// written.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/impl/entry/kron_apply_front_end.hpp>
#include <kograd/kron_apply_options.hpp>
#include <kograd/tensor_ref.hpp>

namespace kograd {

/// `out = K x`. A vector of `x` has the product of the factors' columns for its length, and one of
/// `out` that of their rows.
template <class Space, class X, class Out>
void kron_apply(const Space& space, const typename impl::KronLists<Space, Out, X>::Factors& factors,
                const X& x, const Out& out, const KronApplyOptions& options = {}) {
  impl::enter_kron_apply(space, factors.erased, x, out, options);
}

/// The gradients of `kron_apply`. `x_grad` is the conjugate transpose of K times `out_grad`. The
/// gradient of a factor is that of the matrix as it is stored, has its shape, and is summed over
/// the batch.
///
/// `factor_grads` is `none`, or has an entry for each factor: in braces, as in
/// `{a_grad, none, add_to(c_grad)}`, or in a container, where an empty `std::optional` means
/// `none`. `x_grad` may be `add_to(tensor)` or `none` too, and `x` may be `none` if no factor's
/// gradient is asked for.
template <class Space, class X, class OutGrad, class XGrad>
void kron_apply_grad(
    const Space& space, const typename impl::KronLists<Space, OutGrad, X, XGrad>::Factors& factors,
    const X& x, const OutGrad& out_grad,
    const typename impl::KronLists<Space, OutGrad, X, XGrad>::FactorGrads& factor_grads,
    const XGrad& x_grad, const KronApplyOptions& options = {}) {
  impl::enter_kron_apply_grad(space, factors.erased, x, out_grad, factor_grads.erased, x_grad,
                              options);
}

}  // namespace kograd
