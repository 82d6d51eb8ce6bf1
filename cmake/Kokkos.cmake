# Provides Kokkos::kokkos, and its enabled devices in KOGRAD_KOKKOS_DEVICES.
find_package(Kokkos REQUIRED)
set(KOGRAD_KOKKOS_DEVICES ${Kokkos_DEVICES})
