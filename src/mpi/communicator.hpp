/// \file
/// The collectives of one call, and how its ranks fail together.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <string>

namespace kograd::impl::mpi {

/// The collectives: MPI_Allreduce with a sum or a maximum, and MPI_Exscan.
enum class Combine { sum, max, exclusive_sum };

/// The arguments that must be equal on all ranks, as lines such as "method linear", in a fixed
/// order.
using Facts = std::string;

/// No rank may leave a call while others wait for it. So everything that can throw runs inside
/// `attempt`, and a rank that has failed still takes part in every collective until the next
/// `agree`.
class Communicator {
 public:
  /// Throws on this rank alone if MPI is not running, or if `comm` is not an intracommunicator.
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

  /// Makes one collective, in place.
  void combine(Combine how, std::uint64_t* words, std::int64_t count) const;

  /// Throws on all ranks if any has failed, with the earliest cause, or if their facts differ.
  /// Otherwise it costs one collective.
  void agree(const Facts& facts = {});

 private:
  /// A number whose maximum over the ranks identifies the failure to report: that of the earliest
  /// step, and then of the lowest rank. It is 0 without a failure.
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

}  // namespace kograd::impl::mpi
