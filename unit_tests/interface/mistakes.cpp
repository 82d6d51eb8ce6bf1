/// \file
/// Calls that must not compile. expect_errors.cmake looks for the text after each "expect:" in
/// the compiler's output.
#include <kograd/kograd.hpp>

#ifdef KOGRAD_MAKE_MISTAKES
#include "support/test_space.hpp"

#include <vector>

namespace kograd::test {

template <class Data>
Kokkos::View<Data, TestMemorySpace> view() {
  return {};
}

void make_mistakes(const TestSpace& space) {
  // expect: out must hold non-const values
  median(space, view<float*>(), view<const float>());
  // expect: out must have the element type of x, or double for integers
  median(space, view<float*>(), view<double>());
  // expect: or unsigned integers of 8 or 16 bits
  median(space, view<unsigned*>(), view<unsigned>());
  // expect: out or out_grad must have at most the rank of x
  median(space, view<float*>(), view<float**>());
  // expect: x must be a View, DynRankView or TensorRef
  median(space, std::vector<float>(), view<float>());
  // expect: index must hold signed 64-bit integers
  median_with_index(space, view<float*>(), view<float>(), view<int*>());
  // expect: index must have the axes of out and one more, of extent 2
  median_with_index(space, view<float*>(), view<float>(), view<std::int64_t>());
  // expect: x, out_grad and x_grad must have one element type
  median_grad(space, view<float*>(), view<std::int64_t*>(), view<float>(), view<double*>());
  // expect: x_grad must hold non-const values
  median_grad(space, none, view<std::int64_t*>(), view<float>(), add_to(view<const float*>()));
}

}  // namespace kograd::test
#endif
