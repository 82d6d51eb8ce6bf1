/// \file
/// The processes of a run: those that mpiexec has started, or just this one.
#pragma once

#include "field.hpp"
#include "summary.hpp"

#include <functional>
#include <vector>

namespace netcdf_median {

/// Ends a rank in silence, as another has an error to tell.
struct FailedElsewhere {};

class Ranks {
 public:
  /// Starts MPI if the build has it, and a launcher has started this process.
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int count() const { return count_; }
  bool is_first() const { return rank_ == 0; }

  /// This rank's even share of the first reduced axis that is long enough for all, or else of the
  /// first. Other dimensions are whole.
  Slab share_of(const std::vector<Dimension>& dimensions, const std::vector<int>& axes) const;

  /// Runs `step` on every rank. If it throws on some, the first of those throws that again, and all
  /// others FailedElsewhere.
  void together(const std::function<void()>& step) const;

  /// That of the values of all ranks.
  Census total(Census census) const;
  std::int64_t total(std::int64_t count) const;

 private:
#ifdef NETCDF_MEDIAN_MPI
  bool has_started_mpi_ = false;
#endif
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace netcdf_median
