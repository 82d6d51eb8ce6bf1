#include <kograd/kograd.hpp>

#include <Kokkos_Core.hpp>

void call_three_operators(const Kokkos::View<float**>& x, const Kokkos::View<int**>& index,
                          const Kokkos::View<float**>& value, const Kokkos::View<float*>& medians,
                          const Kokkos::View<float**>& product) {
  const Kokkos::DefaultExecutionSpace space;
  kograd::put_along_axis(space, x, index, value, x, 1, {kograd::Reduce::add});
  kograd::median(space, x, medians, 1);
  kograd::kron(space, x, value, product);
}
