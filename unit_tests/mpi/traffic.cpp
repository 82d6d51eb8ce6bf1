#include "mpi/traffic.hpp"

#include <mpi.h>

#include <thread>
#include <utility>

namespace {

kograd::test::Traffic traffic;

/// MPICH spins while it waits, which costs a time slice for each collective where the ranks
/// outnumber the cores. So these wait for the nonblocking form, and yield meanwhile.
template <class Start>
int count_and_wait(const int count, MPI_Datatype type, const Start& start) {
  int size = 0;
  PMPI_Type_size(type, &size);
  ++traffic.collectives;
  traffic.bytes += std::int64_t{count} * size;
  MPI_Request request = MPI_REQUEST_NULL;
  int status = start(&request);
  for (int is_done = 0; status == MPI_SUCCESS && is_done == 0; std::this_thread::yield()) {
    status = PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  }
  return status;
}

}  // namespace

kograd::test::Traffic kograd::test::take_traffic() { return std::exchange(traffic, {}); }

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return count_and_wait(count, type, [&](MPI_Request* request) {
    return PMPI_Iallreduce(from, to, count, type, op, comm, request);
  });
}

int MPI_Exscan(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return count_and_wait(count, type, [&](MPI_Request* request) {
    return PMPI_Iexscan(from, to, count, type, op, comm, request);
  });
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return count_and_wait(count, type, [&](MPI_Request* request) {
    return PMPI_Ibcast(data, count, type, root, comm, request);
  });
}
