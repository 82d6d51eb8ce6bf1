/// \file
/// The collectives of one call, and how its ranks fail together.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <string>

namespace kograd::impl::distributed {

enum class Combine { sum, max, sum_before };

/// What all ranks must have alike: lines such as "method linear", in a fixed order.
using Facts = std::string;

/// No rank may leave a call while others wait for it. So all that can throw runs in `attempt`,
/// and a rank that has failed goes on through the collectives until the next `agree`.
class Communicator {
 public:
  /// Throws on this rank alone if MPI is not running, or `comm` is no intracommunicator.
  Communicator(const char* op, MPI_Comm comm);

  int size() const { return size_; }

  /// Runs `step` unless an earlier one has failed, and keeps what it throws.
  template <class Step>
  void attempt(const Step& step) {
    if (failure_) {
      return;
    }
    try {
      step();
      ++steps_done_;
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// One collective, in place. `sum_before` is over the lower ranks.
  void combine(Combine how, std::uint64_t* words, std::int64_t count) const;

  /// One collective, unless it throws. It does so on all ranks if any has failed, with the cause
  /// that arose first, or if their facts differ.
  void agree(const Facts& facts = {});

 private:
  /// 0 without a failure. The greatest belongs to the earliest step, and then to the lowest rank.
  std::uint64_t claim() const;

  [[noreturn]] void raise(std::uint64_t claim) const;
  void compare_with_first_rank(const Facts& facts);
  std::string broadcast(std::string text, int root) const;
  void check(int status) const;

  const char* op_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
  std::uint32_t steps_done_ = 0;
  std::exception_ptr failure_;
};

}  // namespace kograd::impl::distributed
