/// \file
/// The inner loops of the CPU engine, compiled for each instruction set.
///
/// It works on *lines*: a cache line of reals, one from each of as many columns. A *strip* is a
/// line for each element of those columns, or two for complex ones: real parts, then imaginary.
#pragma once

#include "primitives/simd/common.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::host {

/// Strips as arrays of `outer` x (`rows` or `depth`) x `inner` elements.
struct Fibres {
  std::int64_t outer;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t inner;
  int planes;  ///< 2 for complex elements, else 1.
};

/// A matrix whose columns start anywhere. Offsets and strides count elements.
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
  /// Lanes past the last column get zeros. Strips are `pitch` reals apart.
  void (*pack)(const MatrixView& view, bool conjugate, Real* panels, std::int64_t pitch);
  void (*unpack)(const MatrixView& view, bool add, Real* panels, std::int64_t pitch);

  /// Multiplies each fibre of `x` by a `rows` x `depth` matrix, whose rows are the lanes of strips.
  void (*multiply)(const Fibres& fibres, const Real* matrix, const Real* x, Real* out, bool add);

  /// Adds to the row-major `sums` the outer products of the fibres of `out` and the conjugates of
  /// those of `x`, over all lanes.
  void (*contract)(const Fibres& fibres, const Real* out, const Real* x, double* sums);
};

struct KernelSet {
  Kernels<float> of_float;
  Kernels<double> of_double;
};

/// Those of the best instruction set that this processor has.
const KernelSet& best_kernels();

}  // namespace kograd::impl::kron::apply::host
