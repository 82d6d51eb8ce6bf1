#include <Kokkos_Core.hpp>
#include <iostream>
#include <kograd/quantile.hpp>

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  const double data[2][5] = {{40, 0, 80, 10, 20}, {8, -999, 4, -999, 6}};
  const Kokkos::View<const double[2][5], Kokkos::LayoutRight, Kokkos::HostSpace> host(&data[0][0]);
  const auto x = Kokkos::create_mirror_view_and_copy(space, host);

  const Kokkos::View<double[3][2]> out("out");  // The axis of q comes first.
  const Kokkos::View<std::int64_t[2]> count("count");
  kograd::nanquantile(space, kograd::except_value(x, -999), {0.25, 0.5, 0.75},
                      kograd::with_count(out, count), 1);

  const auto q = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out);
  const auto n = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), count);
  for (int row = 0; row < 2; ++row) {  // "10 20 40 of 5", then "5 6 7 of 3"
    std::cout << q(0, row) << ' ' << q(1, row) << ' ' << q(2, row) << " of " << n(row) << '\n';
  }
}
