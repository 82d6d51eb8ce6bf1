/// \file
/// Calls of in_kernel.hpp that must not compile, as in mistakes.cpp.
#ifdef KOGRAD_MAKE_MISTAKES
#include "integration/interface/mistaken_arguments.hpp"

#include <kograd/in_kernel.hpp>

#include <vector>

namespace kograd::test {

float make_mistakes(const Kokkos::TeamPolicy<TestSpace>::member_type& team) {
  const float fixed[3] = {};
  const Kokkos::complex<float> complex[3] = {};
  // expect: for an OffsetView pass .view
  thread_median_in_place(offset_view<float*>(), 3);
  // expect: for an OffsetView pass .view
  team_kth_value(team, offset_view<float*>(), 3, 0);
  // expect: values must be a built-in array or a Kokkos::Array
  thread_median(view<float*>());
  // expect: values must be a built-in array or a Kokkos::Array
  thread_kth_value(std::vector<float>(), 0);
  // expect: values must be a built-in array or a Kokkos::Array of 1 to 128
  thread_nanmedian(Kokkos::Array<float, 129>());
  // expect: For a DualView pass .view_device
  team_median(team, dual_view<float*>(), 3);
  // expect: values must be a View of rank 1
  thread_nanmedian_in_place(view<float**>(), 3);
  // expect: elements must be float16
  thread_median(complex);
  // expect: elements must be float16
  team_nanmedian(team, view<bool*>(), 3);
  // expect: values must be writable
  thread_kth_value_in_place(fixed, 3, 0);
  // expect: team must be the member handle
  return team_median(TestSpace(), fixed, 3);
}

}  // namespace kograd::test
#endif
