#include <Kokkos_Core.hpp>
#include <iostream>
#include <kograd/kograd.hpp>

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  const double data[2][4] = {{7, 1, 3, 9}, {2, 8, 6, 6}};
  const Kokkos::View<const double[2][4], Kokkos::LayoutRight, Kokkos::HostSpace> host(&data[0][0]);
  const auto x = Kokkos::create_mirror_view_and_copy(space, host);

  const Kokkos::View<double[2]> out("out"), out_grad("out_grad");
  const Kokkos::View<std::int64_t[2][2]> index("index");  // Where each row's two middles are.
  const Kokkos::View<double[2][4]> x_grad("x_grad");
  Kokkos::deep_copy(space, out_grad, 1.0);

  kograd::median_with_index(space, x, out, index, 1);  // Along axis 1.
  kograd::median_grad(space, x, index, out_grad, x_grad, 1);

  const auto m = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out);
  const auto g = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x_grad);
  std::cout << "medians " << m(0) << ' ' << m(1) << '\n';  // 5 6
  std::cout << "gradient of row 0: " << g(0, 0) << ' ' << g(0, 1) << ' ' << g(0, 2) << ' '
            << g(0, 3) << '\n';  // 0.5 0 0.5 0
}
