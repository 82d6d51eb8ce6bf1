#include "traffic.hpp"

#include <mpi.h>

kograd::perf::Traffic kograd::perf::traffic;

namespace {

int record(decltype(&PMPI_Allreduce) collective, const void* from, void* to, const int count,
           MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  using kograd::perf::traffic;
  int size = 0;
  PMPI_Type_size(type, &size);
  const double start = PMPI_Wtime();
  const int status = collective(from, to, count, type, op, comm);
  traffic = {traffic.collectives + 1, traffic.bytes + std::int64_t{count} * size,
             traffic.seconds + PMPI_Wtime() - start};
  return status;
}

}  // namespace

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return record(PMPI_Allreduce, from, to, count, type, op, comm);
}

int MPI_Exscan(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return record(PMPI_Exscan, from, to, count, type, op, comm);
}
