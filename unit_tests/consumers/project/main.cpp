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

  const Kokkos::View<CONSUMER_VALUE, Kokkos::HostSpace> out("out");
  kograd::median(space, x, out);
  space.fence();
  std::cout << "median " << out() << '\n';
  return out() == 499.5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
