/// \file
/// A *job* is a call whose arguments all ranks have checked and agreed on, and for which they have
/// memory.
#pragma once

#include "mpi/communicator.hpp"
#include "mpi/params.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::impl::mpi {

/// What a job needs from its execution space, apart from launching its own kernels.
class Backend {
 public:
  virtual bool is_host() const = 0;

  /// Memory of the space, which lasts for the call.
  virtual std::byte* reserve(std::size_t bytes) = 0;

  /// Both wait for queued kernels and for the copy.
  virtual void download(void* to, const void* from, std::size_t bytes) const = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) const = 0;

  /// Run the single-process regimes. \pre There is a row, and it has an element.
  virtual void run_selection(const SelectProblem& problem) = 0;
  virtual void run_gradient(const GradProblem& problem) = 0;

  /// Waits for the device. \throws std::out_of_range for a bad entry of `index` or `count`.
  virtual void check_entries(const GradProblem& problem) = 0;

 protected:
  ~Backend() = default;
};

class Job {
 public:
  /// Combines words that lie in the memory of the space over all ranks. They pass through host
  /// memory, which is all that MPI sees.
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

  const WorkTuning& processor() const { return backend.is_host() ? tuning.host : tuning.gpu; }
  void reserve(const Params& params);

 private:
  std::vector<Word> host_words_;
};

/// This constructor, like that of GradJob, throws on all ranks or on none.
class SelectJob : public Job {
 public:
  template <class Arguments>
  SelectJob(const Arguments& arguments, MPI_Comm comm, Backend& backend, const Tuning& tuning);

  /// A long list of quantiles is selected in several batches.
  std::size_t query_batches() const;
  SelectProblem query_batch(std::size_t number) const;

  /// Selects the ends of the brackets in the samples of `rows` rows, which are in the message, and
  /// stores them in `params.edges`. Returns which ends are open: see BracketFromSample.
  Pair<std::uint32_t> select_edges(const RankRule& rule, std::int64_t rows);

  SelectProblem problem{};
  SelectParams params{};

 private:
  const Quantiles* q_ = nullptr;
};

/// Bad entries and a failed allocation are thrown only by the next `agree`, which must come before
/// any store.
class GradJob : public Job {
 public:
  template <class Arguments>
  GradJob(const Arguments& arguments, MPI_Comm comm, Backend& backend, const Tuning& tuning);

  /// The problem with the length of the whole rows.
  GradProblem whole_problem() const;

  GradProblem problem{};
  GradParams params{};
};

}  // namespace kograd::impl::mpi
