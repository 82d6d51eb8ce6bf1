/// \file
/// Bisection, which is radix select with one bit for each pass, for many short rows. Their cost is
/// mostly the data that is sent. So each collective carries only one count for each search, and
/// finds one bit of its key.
#pragma once

#include "mpi/bisection_kernels.hpp"
#include "mpi/radix_kernels.hpp"
#include "mpi/runner.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// Counts this process's part with work items, which read x for every count. A CPU uses ByteColumns
/// instead.
template <class Key, class Launcher>
class WorkItemCounter {
 public:
  WorkItemCounter(const Launcher& launcher, const RowBatch<Key>& batch,
                  const Bisection<Key>& bisection)
      : launcher_(launcher), batch_(batch), bisection_(bisection) {}

  void count_values(const Counts& counts) const {
    add_up("kograd::mpi::count_values", counts.data, counts.words(batch_.work_map.rows),
           CountValues<Key, Atomics>{batch_, counts});
  }

  void start_byte(int /*shift*/) const {}

  void count_below(const TriedBit bit, const Counts& counts) const {
    add_up("kograd::mpi::count_below_bit", counts.data, counts.words(batch_.work_map.searches()),
           CountBelowBit<Key, Atomics>{batch_, bisection_, bit, counts});
  }

  void find_successors(Word* const words) const {
    const Message message{words, batch_.work_map.searches(), 1, batch_.work_map.per_search() > 1};
    add_up("kograd::mpi::find_successor", words, message.size,
           FindSuccessor<Key, Atomics>{batch_, message});
  }

 private:
  using Atomics = typename Launcher::Atomics;

  template <class Kernel>
  void add_up(const char* label, void* const words, const std::int64_t size,
              const Kernel& kernel) const {
    launcher_.launch("kograd::mpi::fill", size, 1, FillWords{static_cast<Word*>(words), 0});
    launcher_.launch(label, batch_.work_map.items(), elements_per_search + batch_.work_map.steps,
                     kernel);
  }

  const Launcher& launcher_;
  const RowBatch<Key>& batch_;
  Bisection<Key> bisection_;
};

template <class Key>
Bisection<Key> bisection_of(const SelectJob& job) {
  const BisectionParams& params = job.params.bisection;
  const auto counts = [&](const Placed<std::byte> placed) {
    return Counts{placed.in(job.memory), params.count_size};
  };
  return {reinterpret_cast<Key*>(params.lows.in(job.memory)), params.bits.in(job.memory),
          counts(params.ranks), counts(params.below), counts(params.up_to)};
}

/// Finds the key of each search in `batch`. It leaves the words for TakeSuccessor in the message.
template <class Key, class Launcher, class Counter>
void bisect(SelectJob& job, const Runner<Launcher>& runner, const RankRule& rule,
            const RowBatch<Key>& batch, const Counter& counter) {
  const KeyCodec<Key>& codec = batch.reader.codec;
  const Bisection<Key> bisection = bisection_of<Key>(job);
  const std::int64_t rows = batch.work_map.rows;
  const std::int64_t searches = batch.work_map.searches();
  const Counts counts{runner.words(), job.params.bisection.count_size};

  job.communicator.attempt([&] { counter.count_values(counts); });
  job.combine(Combine::sum, runner.words(), counts.words(rows));
  runner.for_each("kograd::mpi::start_bisection", searches,
                  StartBisection<Key>{batch.searches, bisection, codec.least, rule, Divisor(rows),
                                      job.part.whole.row_length, counts});
  for (int shift = 8 * codec.size - 8; shift >= 0; shift -= 8) {
    job.communicator.attempt([&] { counter.start_byte(shift); });
    for (TriedBit bit{shift, 0x80}; bit.mask != 0; bit.mask /= 2) {
      job.communicator.attempt([&] { counter.count_below(bit, counts); });
      job.combine(Combine::sum, runner.words(), counts.words(searches));
      const auto take = [&](const auto& kernel) {
        runner.for_each("kograd::mpi::take_bit", searches, kernel, 1);
      };
      if (counts.size == 1) {
        take(TakeBit<std::uint8_t>(bisection, counts, bit));
      } else if (counts.size == 2) {
        take(TakeBit<std::uint16_t>(bisection, counts, bit));
      } else {
        take(TakeBit<std::uint32_t>(bisection, counts, bit));
      }
    }
    runner.for_each("kograd::mpi::take_byte", searches, TakeByte<Key>{bisection, shift}, 1);
  }
  runner.for_each("kograd::mpi::end_bisection", searches,
                  EndBisection<Key>{batch.searches, bisection, codec.greatest});
  job.communicator.attempt([&] { counter.find_successors(runner.words()); });
  job.combine(Combine::max, runner.words(), searches);
}

}  // namespace kograd::impl::mpi
