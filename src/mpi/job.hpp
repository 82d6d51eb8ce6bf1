/// \file
/// A call whose arguments all ranks have checked and agreed on, and for which they have memory.
#pragma once

#include "mpi/communicator.hpp"
#include "mpi/plan.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::impl::distributed {

/// What a job needs of its execution space, besides the launching of its own kernels.
class Backend {
 public:
  virtual bool is_host() const = 0;

  /// Memory of the space, which lasts for the call.
  virtual std::byte* reserve(std::size_t bytes) = 0;

  /// Both wait for queued kernels and for the copy.
  virtual void download(void* to, const void* from, std::size_t bytes) const = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) const = 0;

  /// The library's regimes. \pre There is a row, and it has an element.
  virtual void select(const SelectProblem& problem) = 0;
  virtual void differentiate(const GradProblem& problem) = 0;

  /// Waits. \throws std::out_of_range for a bad entry of `index` or `count`.
  virtual void check_entries(const GradProblem& problem) = 0;

 protected:
  ~Backend() = default;
};

class Job {
 public:
  /// Combines words in the memory of the space over the ranks. MPI sees only the host's memory.
  void combine(Combine how, Word* words, std::int64_t count);

  Communicator communicator;
  Backend& backend;
  const Tuning& tuning;
  Part part{};
  std::byte* memory = nullptr;

 protected:
  Job(const char* op, MPI_Comm comm, Backend& backend, const Tuning& tuning)
      : communicator(op, comm), backend(backend), tuning(tuning) {}

  /// Sets `part`. `x` is null for a gradient that is not wanted.
  void find_part(const char* op, const Tensor* x, const Axes& axes);

  const LaneTuning& processor() const { return backend.is_host() ? tuning.host : tuning.gpu; }
  void reserve(const Plan& plan);

 private:
  std::vector<Word> host_words_;
};

/// The constructors of these two throw on all ranks or on none.
class SelectJob : public Job {
 public:
  template <class Arguments>
  SelectJob(const Arguments& arguments, MPI_Comm comm, Backend& backend, const Tuning& tuning);

  std::size_t turns() const;
  SelectProblem turn(std::size_t number) const;

  SelectProblem problem{};
  SelectPlan plan{};

 private:
  const Quantiles* q_ = nullptr;
};

/// Bad entries and a failed allocation are thrown by the next `agree`, which must precede any
/// store.
class GradJob : public Job {
 public:
  template <class Arguments>
  GradJob(const Arguments& arguments, MPI_Comm comm, Backend& backend, const Tuning& tuning);

  /// The problem with the length of the whole rows.
  GradProblem whole_problem() const;

  GradProblem problem{};
  GradPlan plan{};
};

}  // namespace kograd::impl::distributed
