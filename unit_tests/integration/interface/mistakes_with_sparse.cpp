/// \file
/// Calls of sparse_kron.hpp that must not compile, as in mistakes.cpp.
#ifdef KOGRAD_MAKE_MISTAKES
#include "integration/interface/mistaken_arguments.hpp"

#include <kograd/sparse_kron.hpp>

namespace kograd::test {

template <class Scalar, class Ordinal = int, class Offset = int>
using Matrix = KokkosSparse::CrsMatrix<Scalar, Ordinal, TestSpace::device_type, void, Offset>;

void make_mistakes(const TestSpace& space, const Matrix<float>& a) {
  const auto values = view<float*>();
  // expect: a and b must each be a KokkosSparse::CrsMatrix
  sparse_kron(space, view<float**>(), offset_view<float**>());
  // expect: a and b must have one scalar type
  sparse_kron(space, a, Matrix<double>());
  // expect: a and b must have one ordinal type
  sparse_kron(space, a, Matrix<float, long>());
  // expect: a and b must have one offset type
  sparse_kron_grad(space, a, Matrix<float, int, long>(), values, values, none);
  // expect: must be a View of rank 1. For an OffsetView pass .view
  sparse_kron_grad(space, a, a, offset_view<float*>(), values, none);
  // expect: must be a View of rank 1.* DualView
  sparse_kron_grad(space, a, a, values, none, add_to(dual_view<float*>()));
  // expect: must have the scalar type of a
  sparse_kron_grad(space, a, a, values, view<double*>(), view<double*>());
  // expect: a gradient must hold non-const values
  sparse_kron_grad(space, a, a, values, view<const float*>(), none);
}

}  // namespace kograd::test
#endif
