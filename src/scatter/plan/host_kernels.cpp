/// \file
/// The Kernels of a host.
#include "scatter/plan/host_replay.hpp"

#include <utility>
#include <vector>

namespace kograd::impl::planned {
namespace {

using cpu::Range;

/// Keys, and where each was at first. No places stand for 0, 1, 2 and so on.
template <class Key>
struct Side {
  Key* keys;
  Key* places;
};

/// One pass of a stable radix sort, in which each thread counts and moves a stretch of the keys.
template <class Key>
void sort_by_digit(const cpu::ThreadGroup& threads, const std::int64_t size, const int shift,
                   const int bits, const Side<Key> from, const Side<Key> to) {
  const Range all{0, size};
  const std::int64_t length = ceil_div(size, threads.size());
  const std::int64_t stretches = all.parts(length);
  const std::int64_t bins = std::int64_t{1} << bits;
  std::vector<std::int64_t> counts(stretches * bins);
  const auto for_each_key = [&](const char* label, const auto& visit) {
    threads.for_each(label, stretches, [&](const std::int64_t number, int /*worker*/) {
      std::int64_t* const own = counts.data() + number * bins;
      const Range stretch = all.part(number, length);
      for (std::int64_t i = stretch.first; i < stretch.end(); ++i) {
        visit(i, own[(from.keys[i] >> shift) & (bins - 1)]++);
      }
    });
  };
  for_each_key("kograd::scatter_plan::count_digits", [](std::int64_t, std::int64_t) {});
  for (std::int64_t bin = 0, start = 0; bin < bins; ++bin) {
    for (std::int64_t number = 0; number < stretches; ++number) {
      start += std::exchange(counts[number * bins + bin], start);
    }
  }
  for_each_key("kograd::scatter_plan::move_keys", [=](const std::int64_t i, const std::int64_t at) {
    to.keys[at] = from.keys[i];
    to.places[at] = from.places != nullptr ? from.places[i] : static_cast<Key>(i);
  });
}

class HostKernels final : public Kernels {
 public:
  explicit HostKernels(cpu::Host& host) : host_(host) {}

  void run(const std::int64_t count, const BuildStep& step) override {
    std::visit([&](const auto& any) { run_step(count, any); }, step);
  }

  Sorted sort(Memory& memory, const std::int64_t size, const std::int64_t key_count,
              const DType type, const std::function<void(Numbers)>& fill) override {
    return type == DType::i32 ? sort_as<std::int32_t>(memory, size, key_count, fill)
                              : sort_as<std::int64_t>(memory, size, key_count, fill);
  }

  void replay(const ScatterProblem& problem, const PlannedIndex& plan) override {
    replay_on_host(host_, problem, plan);
  }

  void set_dry_run(const bool is_dry_run) override { host_.is_dry_run = is_dry_run; }

  bool stages_values() const override { return false; }

  bool gathers_by_target(const ScatterProblem& /*problem*/) const override { return false; }

 private:
  template <class Step>
  void run_step(const std::int64_t count, const Step& step) const {
    const Range all{0, count};
    cpu::ThreadGroup(host_, count, host_task_elements)
        .for_each(Step::label, all.parts(host_task_elements),
                  [&](const std::int64_t number, int /*worker*/) {
                    const Step own = step;  // No store can change a copy, so it stays in registers.
                    const Range part = all.part(number, host_task_elements);
                    for (std::int64_t i = part.first; i < part.end(); ++i) {
                      own(i);
                    }
                  });
  }

  template <class Key>
  Sorted sort_as(Memory& memory, const std::int64_t size, const std::int64_t key_count,
                 const std::function<void(Numbers)>& fill) const {
    const auto numbers = [](Key* const data) {
      return Numbers{gpu::Data::of(data, dtype_of<Key>())};
    };
    const Allocation allocation = memory.allocate(4 * size * sizeof(Key));
    Key* const room = reinterpret_cast<Key*>(allocation.get());
    Side<Key> from{room, room + size};
    Side<Key> to{room + 2 * size, room + 3 * size};
    fill(numbers(from.keys));

    const int key_bits = max(ceil_log2(key_count), 1);
    const int bits = ceil_div(key_bits, ceil_div(key_bits, host_digit_bits));
    const cpu::ThreadGroup threads(host_, size, host_task_elements);
    for (int shift = 0; shift < key_bits; shift += bits) {
      sort_by_digit(threads, size, shift, bits, {from.keys, shift == 0 ? nullptr : from.places},
                    to);
      std::swap(from, to);
    }
    return {allocation, numbers(from.keys), numbers(from.places)};
  }

  cpu::Host& host_;
};

}  // namespace

std::unique_ptr<Kernels> host_kernels(cpu::Host& host) {
  return std::make_unique<HostKernels>(host);
}

}  // namespace kograd::impl::planned
