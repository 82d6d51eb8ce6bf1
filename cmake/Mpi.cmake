# MPI, of which kograd uses only the C interface.

if(NOT TARGET MPI::MPI_CXX)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
endif()

# Keeps the ranks of a test, and MPICH's launcher, on loopback and in shared memory.
set(KOGRAD_MPI_TEST_ENVIRONMENT HYDRA_LAUNCHER=fork HYDRA_IFACE=lo UCX_TLS=self,sm
    OMP_PROC_BIND=false OMP_WAIT_POLICY=passive)
