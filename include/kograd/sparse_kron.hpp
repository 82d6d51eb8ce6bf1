/// \file
/// The Kronecker product of two KokkosSparse::CrsMatrix, and its gradients. This header needs
/// Kokkos Kernels, so <kograd/kograd.hpp> leaves it out.
///
/// `space` is an execution space instance or a Context, and work is queued on it alone. `a` and `b`
/// have the same scalar, ordinal and offset types, which may be any; each may be const or
/// unmanaged. Results have the same bits in every run and at any thread count.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/impl/entry/sparse_kron_front_end.hpp>

namespace kograd {

/// A new matrix with the types and the device of `a`. Row `i * b.numRows() + k` has, for each entry
/// of row `i` of `a` in turn, its products with the entries of row `k` of `b`. So rows are sorted
/// if those of both factors are, and stored zeros and duplicates stay.
///
/// Waits for the work that is already queued, but not for the product.
///
/// \throws std::invalid_argument, before anything is allocated, if the rows or columns of the
/// product do not fit the ordinal type or its entries the offset type, or if a row map does not run
/// from 0 to the number of entries.
template <class Space, class A, class B>
typename impl::kron::sparse::Owning<A>::type sparse_kron(const Space& space, const A& a,
                                                         const B& b) {
  return impl::kron::sparse::enter_product(space, a, b);
}

/// The gradients of `sparse_kron` for `a.values` and `b.values`, from that for the values of the
/// product. An entry gets the sum, over the entries of the other factor, of `out_grad_values` at
/// their product times the conjugate of that other entry.
///
/// The arrays are Views of rank 1, of any stride. A gradient may be `add_to(view)` or `none`. Waits
/// only to grow the workspace.
///
/// \pre `sparse_kron` accepts the row maps.
/// \throws std::invalid_argument for a wrong length, or a gradient that overlaps another array.
template <class Space, class A, class B, class OutGrad, class AGrad, class BGrad>
void sparse_kron_grad(const Space& space, const A& a, const B& b, const OutGrad& out_grad_values,
                      const AGrad& a_grad_values, const BGrad& b_grad_values) {
  impl::kron::sparse::enter_gradients(space, a, b, out_grad_values, a_grad_values, b_grad_values);
}

}  // namespace kograd
