/// \file
/// Medians, quantiles and k-th values of a tensor that is split over the ranks of a communicator,
/// with their gradients. Needs a build with KOGRAD_ENABLE_MPI.
///
/// Each function is its namesake in `kograd`, with `comm` after `space`, and gives its bits for
/// any number of ranks. A *whole row* is the rows of all ranks one after the other, so the whole
/// tensor is their `x` joined along the first reduced axis. The reduced extents are each rank's
/// own, and may be 0. `k` and positions count in the whole row.
///
/// `x`, its mask and `x_grad` are this rank's part. Every rank gets all of `out`, `index` and a
/// count, and must pass the same values in `index`, `count` and `out_grad`.
///
/// The calls are collective and wait for the device, but their last kernel may still be queued.
/// MPI sees only host memory. Bad input on any rank, or ranks that differ in the function, types,
/// kept extents, axes, `q`, `k`, options, fill value or those values, throw the same exception on
/// every rank before anything is written. Bad positions do so even if the Context defers index
/// errors. A failed allocation throws std::runtime_error on every rank, and leaves the outputs
/// unspecified, but a tensor given to `add_to` unchanged.
#pragma once

#include <kograd/impl/entry/mpi_front_end.hpp>
#include <kograd/kth_value.hpp>
#include <kograd/median.hpp>
#include <kograd/quantile.hpp>

#include <mpi.h>

#include <cstdint>

namespace kograd::mpi {

/// The median of each whole row.
template <class Space, class X, class Out>
void median(const Space& space, MPI_Comm comm, const X& x, const Out& out,
            const Axes& axes = all_axes, const MedianOptions& options = {}) {
  impl::enter_median<false>("kograd::mpi::median", impl::on_ranks(space, comm), x, out, none, axes,
                            options);
}

/// The median of each whole row, of its valid elements.
template <class Space, class X, class Out>
void nanmedian(const Space& space, MPI_Comm comm, const X& x, const Out& out,
               const Axes& axes = all_axes, const MedianOptions& options = {}) {
  impl::enter_median<true>("kograd::mpi::nanmedian", impl::on_ranks(space, comm), x, out, none,
                           axes, options);
}

/// The median of each whole row, and the positions in that row.
template <class Space, class X, class Out, class Index>
void median_with_index(const Space& space, MPI_Comm comm, const X& x, const Out& out,
                       const Index& index, const Axes& axes = all_axes,
                       const MedianOptions& options = {}) {
  impl::enter_median<false>("kograd::mpi::median_with_index", impl::on_ranks(space, comm), x, out,
                            index, axes, options);
}

/// The median of each whole row, of its valid elements, and the positions in that row.
template <class Space, class X, class Out, class Index>
void nanmedian_with_index(const Space& space, MPI_Comm comm, const X& x, const Out& out,
                          const Index& index, const Axes& axes = all_axes,
                          const MedianOptions& options = {}) {
  impl::enter_median<true>("kograd::mpi::nanmedian_with_index", impl::on_ranks(space, comm), x, out,
                           index, axes, options);
}

/// This rank's part of the gradient of `median_with_index`. Ties on all ranks share it.
template <class Space, class X, class Index, class OutGrad, class XGrad>
void median_grad(const Space& space, MPI_Comm comm, const X& x, const Index& index,
                 const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes = all_axes,
                 const MedianOptions& options = {}) {
  impl::enter_median_grad<false>("kograd::mpi::median_grad", impl::on_ranks(space, comm), x, index,
                                 out_grad, x_grad, axes, options);
}

/// This rank's part of the gradient of `nanmedian_with_index`. Ties on all ranks share it.
template <class Space, class X, class Index, class OutGrad, class XGrad>
void nanmedian_grad(const Space& space, MPI_Comm comm, const X& x, const Index& index,
                    const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes = all_axes,
                    const MedianOptions& options = {}) {
  impl::enter_median_grad<true>("kograd::mpi::nanmedian_grad", impl::on_ranks(space, comm), x,
                                index, out_grad, x_grad, axes, options);
}

/// Quantiles of each whole row.
template <class Space, class X, class Out>
void quantile(const Space& space, MPI_Comm comm, const X& x, const Quantiles& q, const Out& out,
              const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile<false>("kograd::mpi::quantile", impl::on_ranks(space, comm), x, q, out, none,
                              axes, options);
}

/// Quantiles of each whole row, of its valid elements.
template <class Space, class X, class Out>
void nanquantile(const Space& space, MPI_Comm comm, const X& x, const Quantiles& q, const Out& out,
                 const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile<true>("kograd::mpi::nanquantile", impl::on_ranks(space, comm), x, q, out,
                             none, axes, options);
}

/// Quantiles of each whole row, and the positions in that row.
template <class Space, class X, class Out, class Index>
void quantile_with_index(const Space& space, MPI_Comm comm, const X& x, const Quantiles& q,
                         const Out& out, const Index& index, const Axes& axes = all_axes,
                         const QuantileOptions& options = {}) {
  impl::enter_quantile<false>("kograd::mpi::quantile_with_index", impl::on_ranks(space, comm), x, q,
                              out, index, axes, options);
}

/// Quantiles of each whole row, of its valid elements, and the positions in that row.
template <class Space, class X, class Out, class Index>
void nanquantile_with_index(const Space& space, MPI_Comm comm, const X& x, const Quantiles& q,
                            const Out& out, const Index& index, const Axes& axes = all_axes,
                            const QuantileOptions& options = {}) {
  impl::enter_quantile<true>("kograd::mpi::nanquantile_with_index", impl::on_ranks(space, comm), x,
                             q, out, index, axes, options);
}

/// This rank's part of the gradient of `quantile_with_index`.
template <class Space, class Index, class OutGrad, class XGrad>
void quantile_grad(const Space& space, MPI_Comm comm, const Quantiles& q, const Index& index,
                   const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes = all_axes,
                   const QuantileOptions& options = {}) {
  impl::enter_quantile_grad("kograd::mpi::quantile_grad", false, impl::on_ranks(space, comm), q,
                            index, none, out_grad, x_grad, axes, options);
}

/// This rank's part of the gradient of `nanquantile_with_index`.
template <class Space, class Index, class Count, class OutGrad, class XGrad>
void nanquantile_grad(const Space& space, MPI_Comm comm, const Quantiles& q, const Index& index,
                      const Count& count, const OutGrad& out_grad, const XGrad& x_grad,
                      const Axes& axes = all_axes, const QuantileOptions& options = {}) {
  impl::enter_quantile_grad("kograd::mpi::nanquantile_grad", true, impl::on_ranks(space, comm), q,
                            index, count, out_grad, x_grad, axes, options);
}

/// The k-th value of each whole row.
template <class Space, class X, class Out>
void kth_value(const Space& space, MPI_Comm comm, const X& x, const std::int64_t k, const Out& out,
               const Axes& axes = all_axes) {
  impl::enter_kth_value("kograd::mpi::kth_value", impl::on_ranks(space, comm), x, k, out, none,
                        axes);
}

/// The k-th value of each whole row, and its position in that row.
template <class Space, class X, class Out, class Index>
void kth_value_with_index(const Space& space, MPI_Comm comm, const X& x, const std::int64_t k,
                          const Out& out, const Index& index, const Axes& axes = all_axes) {
  impl::enter_kth_value("kograd::mpi::kth_value_with_index", impl::on_ranks(space, comm), x, k, out,
                        index, axes);
}

/// This rank's part of the gradient of `kth_value_with_index`.
template <class Space, class Index, class OutGrad, class XGrad>
void kth_value_grad(const Space& space, MPI_Comm comm, const Index& index, const OutGrad& out_grad,
                    const XGrad& x_grad, const Axes& axes = all_axes) {
  impl::enter_kth_value_grad("kograd::mpi::kth_value_grad", impl::on_ranks(space, comm), index,
                             out_grad, x_grad, axes);
}

}  // namespace kograd::mpi
