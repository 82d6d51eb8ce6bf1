kograd_add_part(kograd_mpi_jobs WITHOUT_KOKKOS
  communicator.cpp facts.cpp job.cpp params.cpp)
kograd_add_part(kograd_mpi operators.cpp)
target_link_libraries(kograd_mpi_jobs PRIVATE MPI::MPI_CXX)
target_link_libraries(kograd_mpi PRIVATE MPI::MPI_CXX)
target_link_libraries(kograd PUBLIC MPI::MPI_CXX)

if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_mpi_host WITHOUT_KOKKOS
    host/byte_columns.cpp host/column_kernels.cpp host/host.cpp)
  target_link_libraries(kograd_mpi_host PRIVATE MPI::MPI_CXX)
  if(KOGRAD_ENABLE_HIGHWAY)
    target_link_libraries(kograd_mpi_host PRIVATE hwy::hwy)
    target_compile_definitions(kograd_mpi_host PRIVATE KOGRAD_ENABLE_HIGHWAY)
  endif()
endif()
