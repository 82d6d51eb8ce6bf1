/// \file
/// The regime of many short rows. What they send is most of their cost, so each collective has one
/// count for a probe, and finds one bit of its key.
#pragma once

#include "mpi/bisection_kernels.hpp"
#include "mpi/digit_kernels.hpp"
#include "mpi/runner.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// Counts a rank's part by lanes, which read x each time. A host has ByteColumns instead.
template <class Key, class Launcher>
class LaneCounter {
 public:
  LaneCounter(const Launcher& launcher, const Scan<Key>& scan, const Bisection<Key>& bisection)
      : launcher_(launcher), scan_(scan), bisection_(bisection) {}

  void count_values(const Counts& counts) const {
    add_up("kograd::mpi::count_values", counts.data, counts.words(scan_.lanes.rows),
           CountValues<Key, Atomics>{scan_, counts});
  }

  void start_byte(int /*shift*/) const {}

  void count_below(const TriedBit bit, const Counts& counts) const {
    add_up("kograd::mpi::count_below_bit", counts.data, counts.words(scan_.lanes.probes()),
           CountBelowBit<Key, Atomics>{scan_, bisection_, bit, counts});
  }

  void find_successors(Word* const words) const {
    const Message message{words, scan_.lanes.probes(), 1, scan_.lanes.per_probe() > 1};
    add_up("kograd::mpi::find_successor", words, message.size,
           FindSuccessor<Key, Atomics>{scan_, message});
  }

 private:
  using Atomics = typename Launcher::Atomics;

  template <class Kernel>
  void add_up(const char* label, void* const words, const std::int64_t size,
              const Kernel& kernel) const {
    launcher_.launch("kograd::mpi::fill", size, 1, FillWords{static_cast<Word*>(words), 0});
    launcher_.launch(label, scan_.lanes.items(), elements_per_probe + scan_.lanes.steps, kernel);
  }

  const Launcher& launcher_;
  const Scan<Key>& scan_;
  Bisection<Key> bisection_;
};

template <class Key>
Bisection<Key> bisection_of(const SelectJob& job) {
  const BisectionPlan& plan = job.plan.bisection;
  const auto counts = [&](const Placed<std::byte> placed) {
    return Counts{placed.in(job.memory), plan.count_size};
  };
  return {reinterpret_cast<Key*>(plan.lows.in(job.memory)), plan.bits.in(job.memory),
          counts(plan.ranks), counts(plan.below), counts(plan.up_to)};
}

/// Settles the probes of `scan`, and leaves the words of their successors in the message.
template <class Key, class Launcher, class Counter>
void bisect(SelectJob& job, const Runner<Launcher>& runner, const RankRule& rule,
            const Scan<Key>& scan, const Counter& counter) {
  const KeyCodec<Key>& codec = scan.reader.codec;
  const Bisection<Key> bisection = bisection_of<Key>(job);
  const std::int64_t rows = scan.lanes.rows;
  const std::int64_t probes = scan.lanes.probes();
  const Counts counts{runner.words(), job.plan.bisection.count_size};

  job.communicator.attempt([&] { counter.count_values(counts); });
  job.combine(Combine::sum, runner.words(), counts.words(rows));
  runner.for_each("kograd::mpi::start_bisection", probes,
                  StartBisection<Key>{scan.probes, bisection, codec.least, rule, Divisor(rows),
                                      job.part.whole.row_length, counts});
  for (int shift = 8 * codec.size - 8; shift >= 0; shift -= 8) {
    job.communicator.attempt([&] { counter.start_byte(shift); });
    for (TriedBit bit{shift, 0x80}; bit.mask != 0; bit.mask /= 2) {
      job.communicator.attempt([&] { counter.count_below(bit, counts); });
      job.combine(Combine::sum, runner.words(), counts.words(probes));
      const auto take = [&](const auto& kernel) {
        runner.for_each("kograd::mpi::take_bit", probes, kernel, 1);
      };
      if (counts.size == 1) {
        take(TakeBit<std::uint8_t>(bisection, counts, bit));
      } else if (counts.size == 2) {
        take(TakeBit<std::uint16_t>(bisection, counts, bit));
      } else {
        take(TakeBit<std::uint32_t>(bisection, counts, bit));
      }
    }
    runner.for_each("kograd::mpi::take_byte", probes, TakeByte<Key>{bisection, shift}, 1);
  }
  runner.for_each("kograd::mpi::end_bisection", probes,
                  EndBisection<Key>{scan.probes, bisection, codec.greatest});
  job.communicator.attempt([&] { counter.find_successors(runner.words()); });
  job.combine(Combine::max, runner.words(), probes);
}

}  // namespace kograd::impl::distributed
