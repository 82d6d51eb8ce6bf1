/// \file
/// The inner loops of the CPU engine, which packing.hpp and micro_kernels.hpp define for each
/// instruction set.
///
/// They work on packed data. A *line* is one cache line of reals, which come from as many different
/// columns. A *panel* holds those columns completely, with one line for each of their elements. A
/// complex element takes two lines, called *planes*: the real parts, and then the imaginary parts.
#pragma once

#include "primitives/simd/common.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::host {

/// The shape of some panels around the axis of one factor. The input has `outer` x `depth` x
/// `inner` elements, and the output `outer` x `rows` x `inner`.
struct Fibres {
  std::int64_t outer;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t inner;
  int planes;  ///< 2 for complex elements, else 1.
};

/// A matrix in memory whose columns may start anywhere. Offsets and strides count elements.
struct MatrixView {
  void* data;
  const std::int64_t* starts;
  std::int64_t columns;
  std::int64_t rows;
  std::int64_t stride;
  int planes;
};

template <class Real>
struct Kernels {
  /// Copy a matrix into panels that lie `pitch` reals apart, and back. In the last panel, the lanes
  /// past the last column get zeros.
  void (*pack)(const MatrixView& view, bool conjugate, Real* panels, std::int64_t pitch);
  void (*unpack)(const MatrixView& view, bool add, Real* panels, std::int64_t pitch);

  /// Multiplies each fibre of `x` by a `rows` x `depth` matrix. That is packed too, with its rows
  /// as the lanes.
  void (*multiply)(const Fibres& fibres, const Real* matrix, const Real* x, Real* out, bool add);

  /// The gradient of `multiply` for its matrix. It adds to the row-major `sums` the outer products
  /// of the fibres of `out` with the conjugates of those of `x`, summed over all lanes.
  void (*contract)(const Fibres& fibres, const Real* out, const Real* x, double* sums);
};

struct KernelSet {
  Kernels<float> of_float;
  Kernels<double> of_double;
};

/// Returns the kernels for the best instruction set that this processor has.
const KernelSet& best_kernels();

}  // namespace kograd::impl::kron::apply::host
