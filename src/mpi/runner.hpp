/// \file
/// Runs the kernels and collectives of a job, in order. A `Launcher` has
///
///     struct Atomics;  // static add(Word*, Word) and maximize(Word*, Word)
///     void launch(const char* label, int64 items, int64 elements_each, const Kernel&) const;
///     static constexpr bool is_host;  // If so, byte_columns(...) makes a ByteColumns.
#pragma once

#include "mpi/job.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// A rank that has failed launches nothing more, but takes part in every collective.
template <class Launcher>
class Runner {
 public:
  Runner(Job& job, const Params& params, const Launcher& launcher)
      : job_(job), params_(params), launcher_(launcher) {}

  Word* words() const { return params_.message.in(job_.memory); }

  template <class Kernel>
  void for_each(const char* label, const std::int64_t count, const Kernel& kernel,
                const std::int64_t elements_each = elements_per_search) const {
    job_.communicator.attempt([&] { launcher_.launch(label, count, elements_each, kernel); });
  }

  template <class Kernel>
  void for_each_item(const char* label, const WorkMap& work_map, const Kernel& kernel) const {
    for_each(label, work_map.items(), kernel, elements_per_search + work_map.steps);
  }

  void fill(Word* const to, const std::int64_t count, const Word value) const {
    for_each("kograd::mpi::fill", count, FillWords{to, value}, 1);
  }

  /// Runs a kernel whose work items accumulate a message of `size` words, and combines that over
  /// the ranks into `words()`. The kernel is constructed from `parts` and the message.
  template <class Kernel, class... Parts>
  void gather(const char* label, const Combine how, const std::int64_t size,
              const WorkMap& work_map, const Parts&... parts) const {
    const Message message{words(), size, params_.replicas, work_map.per_search() > 1};
    fill(words(), size * message.replicas, 0);
    for_each_item(label, work_map, Kernel{parts..., message});
    if (message.replicas > 1) {
      for_each("kograd::mpi::fold", size, FoldReplicas{message, how == Combine::max});
    }
    job_.combine(how, words(), size);
  }

 private:
  Job& job_;
  const Params& params_;
  const Launcher& launcher_;
};

}  // namespace kograd::impl::mpi
