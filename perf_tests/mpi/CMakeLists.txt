# kograd_mpi_scaling, on the last compiled space: a GPU if there is one.
add_library(kograd_mpi_traffic OBJECT traffic.cpp)
kograd_set_compile_options(kograd_mpi_traffic)
kograd_compile_without_kokkos(kograd_mpi_traffic)
target_link_libraries(kograd_mpi_traffic PRIVATE MPI::MPI_CXX)

add_executable(kograd_mpi_scaling scaling.cpp)
kograd_set_compile_options(kograd_mpi_scaling)
target_link_libraries(kograd_mpi_scaling PRIVATE kograd_mpi_traffic kograd)
list(GET KOGRAD_COMPILED_SPACES -1 space)
target_compile_definitions(kograd_mpi_scaling PRIVATE KOGRAD_SCALING_SPACE=Kokkos::${space})
