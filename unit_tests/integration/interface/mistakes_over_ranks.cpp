/// \file
/// Calls of mpi.hpp that must not compile, as in mistakes.cpp.
#ifdef KOGRAD_MAKE_MISTAKES
#include "integration/interface/mistaken_arguments.hpp"

#include <kograd/mpi.hpp>

namespace kograd::test {

void make_mistakes(const TestSpace& space, MPI_Comm comm) {
  const auto x = view<float*>();
  const auto out = view<float>();
  // expect: median: x must be .* For an OffsetView pass .view
  mpi::median(space, comm, offset_view<float*>(), out);
  // expect: except_where: the mask must be .* OffsetView
  mpi::nanquantile(space, comm, except_where(x, offset_view<bool*>()), 0.5, out);
  // expect: kth_value_grad: x_grad must be .* DualView
  mpi::kth_value_grad(space, comm, view<std::int64_t>(), out, dual_view<float*>());
  // expect: quantile: out must have the element type of x
  mpi::quantile(space, comm, x, 0.5, view<double>());
  // expect: the first argument must be an execution space instance
  mpi::kth_value(comm, comm, x, 0, out);
}

}  // namespace kograd::test
#endif
