// The headers of the MPI and C interfaces are installed, and the package finds what they need.
#include <kograd/kograd.h>
#include <kograd/mpi.hpp>

#include <Kokkos_Core.hpp>

#include <cstdlib>

int main(int argc, char* argv[]) {
  MPI_Init(&argc, &argv);
  bool is_right = kograd_version() == KOGRAD_VERSION;
  {
    const Kokkos::ScopeGuard guard(argc, argv);
    const CONSUMER_SPACE space;
    float values[] = {7, 1, 3, 9};
    const Kokkos::View<float*, Kokkos::HostSpace> x(values, 4);
    const Kokkos::View<float, Kokkos::HostSpace> median("median");
    kograd::mpi::median(space, MPI_COMM_WORLD, x, median);
    space.fence();
    is_right = is_right && median() == 5;
  }
  MPI_Finalize();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
