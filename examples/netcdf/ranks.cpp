#include "ranks.hpp"

#ifdef NETCDF_MEDIAN_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <exception>

namespace netcdf_median {

#ifdef NETCDF_MEDIAN_MPI

Ranks::Ranks() {
  // Launchers set one of these. Without one, MPI would only slow the start of a lone process.
  for (const char* name : {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"}) {
    has_started_mpi_ = has_started_mpi_ || std::getenv(name) != nullptr;
  }
  if (has_started_mpi_) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
}

Ranks::~Ranks() {
  if (has_started_mpi_) {
    MPI_Finalize();
  }
}

void Ranks::together(const std::function<void()>& step) const {
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  int first_failed = failure ? rank_ : count_;
  if (has_started_mpi_) {
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  }
  if (first_failed == rank_) {
    std::rethrow_exception(failure);
  }
  if (first_failed != count_) {
    throw FailedElsewhere();
  }
}

std::int64_t Ranks::total(std::int64_t count) const {
  if (has_started_mpi_) {
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  }
  return count;
}

Census Ranks::total(Census census) const {
  census.missing = total(census.missing);
  if (has_started_mpi_) {
    MPI_Allreduce(MPI_IN_PLACE, &census.range.min, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &census.range.max, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  return census;
}

#else

Ranks::Ranks() = default;
Ranks::~Ranks() = default;
void Ranks::together(const std::function<void()>& step) const { step(); }
std::int64_t Ranks::total(const std::int64_t count) const { return count; }
Census Ranks::total(const Census census) const { return census; }

#endif

Slab Ranks::share_of(const std::vector<Dimension>& dimensions, const std::vector<int>& axes) const {
  Slab slab;
  for (const Dimension& dimension : dimensions) {
    slab.starts.push_back(0);
    slab.extents.push_back(dimension.extent);
  }
  // A scalar has no axis. Its copies on all ranks have its value for every quantile.
  if (!axes.empty()) {
    const auto found = std::find_if(axes.begin(), axes.end(), [&](const int axis) {
      return dimensions[axis].extent >= count_;
    });
    const int axis = found == axes.end() ? axes.front() : *found;
    const std::int64_t each = dimensions[axis].extent / count_;
    const std::int64_t rest = dimensions[axis].extent % count_;
    slab.starts[axis] = rank_ * each + std::min<std::int64_t>(rank_, rest);
    slab.extents[axis] = each + (rank_ < rest ? 1 : 0);
  }
  return slab;
}

}  // namespace netcdf_median
