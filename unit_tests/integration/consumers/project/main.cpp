#include <kograd/kograd.hpp>

#include <Kokkos_Core.hpp>

#include <cstdlib>
#include <iostream>

#ifndef CONSUMER_SPACE
#define CONSUMER_SPACE Kokkos::DefaultHostExecutionSpace
#endif
#ifndef CONSUMER_VALUE
#define CONSUMER_VALUE float
#endif

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const CONSUMER_SPACE space;

  // 0 to 999, shuffled: 7 and 1000 have no common factor.
  constexpr int count = 1000;
  const Kokkos::View<CONSUMER_VALUE*, Kokkos::HostSpace> x("x", count);
  for (int i = 0; i < count; ++i) {
    x(i) = static_cast<CONSUMER_VALUE>(7 * i % count);
  }

  const Kokkos::View<CONSUMER_VALUE, Kokkos::HostSpace> median("median");
  kograd::median(space, x, median);

  // The sums of the elements at even and at odd positions, which are the even and the odd numbers.
  const Kokkos::View<int*, Kokkos::HostSpace> parity("parity", count);
  for (int i = 0; i < count; ++i) {
    parity(i) = i % 2;
  }
  const Kokkos::View<CONSUMER_VALUE*, Kokkos::HostSpace> sums("sums", 2);
  kograd::put_along_axis(space, sums, parity, x, sums, 0, {kograd::Reduce::add});

  const Kokkos::View<CONSUMER_VALUE*, Kokkos::HostSpace> products("products", 2 * count);
  kograd::kron(space, sums, x, products);

  space.fence();
  std::cout << "median " << median() << ", sums " << sums(0) << ' ' << sums(1) << ", product "
            << products(count + 1) << '\n';
  const bool is_right = median() == 499.5 && sums(0) == 249500 && sums(1) == 250000 &&
                        products(count + 1) == 250000 * 7;
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
