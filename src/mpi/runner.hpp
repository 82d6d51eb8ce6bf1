/// \file
/// Runs the kernels and collectives of a job in turn. A `Launcher` has
///
///     struct Atomics;  // static add(Word*, Word) and raise(Word*, Word)
///     void launch(const char* label, int64 items, int64 elements_each, const Kernel&) const;
///     static constexpr bool is_host;  // If so, byte_columns(...) makes a ByteColumns.
#pragma once

#include "mpi/job.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// A rank that has failed launches nothing more, but takes part in every collective.
template <class Launcher>
class Runner {
 public:
  Runner(Job& job, const Plan& plan, const Launcher& launcher)
      : job_(job), plan_(plan), launcher_(launcher) {}

  Word* words() const { return plan_.message.in(job_.memory); }

  template <class Kernel>
  void for_each(const char* label, const std::int64_t count, const Kernel& kernel,
                const std::int64_t elements_each = elements_per_probe) const {
    job_.communicator.attempt([&] { launcher_.launch(label, count, elements_each, kernel); });
  }

  template <class Kernel>
  void for_each_lane(const char* label, const Lanes& lanes, const Kernel& kernel) const {
    for_each(label, lanes.items(), kernel, elements_per_probe + lanes.steps);
  }

  void fill(Word* const to, const std::int64_t count, const Word value) const {
    for_each("kograd::mpi::fill", count, FillWords{to, value}, 1);
  }

  /// Has every lane write to a message of `size` words, and combines that over the ranks in
  /// `words()`. The kernel is made of `parts` and the message.
  template <class Kernel, class... Parts>
  void gather(const char* label, const Combine how, const std::int64_t size, const Lanes& lanes,
              const Parts&... parts) const {
    const Message message{words(), size, plan_.replicas, lanes.per_probe() > 1};
    fill(words(), size * message.replicas, 0);
    for_each_lane(label, lanes, Kernel{parts..., message});
    if (message.replicas > 1) {
      for_each("kograd::mpi::fold", size, FoldReplicas{message, how == Combine::max});
    }
    job_.combine(how, words(), size);
  }

 private:
  Job& job_;
  const Plan& plan_;
  const Launcher& launcher_;
};

}  // namespace kograd::impl::distributed
