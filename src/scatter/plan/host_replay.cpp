/// \file
/// Shares the items or pieces of a pass, and the strips of the slice, among a host's threads.
#include "scatter/plan/host_replay.hpp"

#include "scatter/plan/host_lanes.hpp"

#include <type_traits>

namespace kograd::impl::planned {
namespace {

using cpu::Range;

/// Does some items or pieces, for some elements of one run of the slice.
using Task = std::function<void(Range numbers, Range steps)>;

void run_tasks(const cpu::Host& host, const Replay& replay, const char* const label,
               const std::int64_t count, const std::int64_t points_each, const Task& task) {
  const Range run{0, replay.slice.run_length()};
  const std::int64_t width =
      replay.is_slice_adjacent ? ceil_div(run.count, run.parts(host_strip)) : 1;
  const std::int64_t strips = replay.slice.size / run.count * run.parts(width);
  const Range numbers{0, count};
  const std::int64_t length = ceil_div(host_task_elements, points_each * width);
  const std::int64_t stretches = numbers.parts(length);
  cpu::Team(host, count * points_each * replay.slice.size, host_task_elements)
      .for_each(label, stretches * strips, [&](const std::int64_t i, int /*worker*/) {
        const std::int64_t strip = i / stretches;
        Range steps = run.part(strip % run.parts(width), width);
        steps.first += strip / run.parts(width) * run.count;
        task(numbers.part(i % stretches, length), steps);
      });
}

/// Items in an order of their own are scattered over the targets.
void expect_target(const Replay& replay, const std::int64_t item, const std::int64_t step) {
  const Offsets<3> target = replay.targets(replay.runs.keys[item]);
  const Offsets<operand::count> in_slice = replay.slice(step);
  const int source = replay.data[operand::out_grad] ? operand::out_grad : operand::x;
  prefetch(replay.data[source].bytes, target[source] + in_slice[source]);
  prefetch(replay.data[operand::out].bytes, target[operand::out] + in_slice[operand::out]);
}

template <class Rule, class Lanes, class Which>
void work(const Replay& replay, const Rule& rule, const Lanes& lanes, const Which pass,
          const int level, const Range numbers) {
  const Worker<Rule, Lanes> worker(replay, rule, lanes);
  const std::int64_t expected_items = pass == Pass::finish && replay.runs.keys
                                          ? replay.runs.item_count - host_items_ahead
                                          : 0;
  for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
    if (number < expected_items) {
      expect_target(replay, number + host_items_ahead, lanes.step());
    }
    worker(pass, level, number);
  }
}

/// A Block widens no element to a word, and the other rules gain nothing from vectors.
template <class Rule>
constexpr bool has_strips = gpu::needs<Rule> != gpu::Needs::other_values &&
                            !std::is_same_v<Rule, SumPortably> &&
                            !is_complex_number<typename Rule::Number>;

template <class Rule>
void replay_by(cpu::Host& host, const Rule& rule, const ScatterProblem& problem,
               const PlannedIndex& plan) {
  const Replay replay(problem, plan, gpu::sizes_of<Rule>,
                      [&](const std::size_t bytes) { return host.workspace(bytes); });
  const bool is_narrow_word =
      std::is_same_v<typename Rule::Number, std::int32_t> && size_of(problem.type) < 4;
  for_each_pass<Rule>(replay, [&](const auto pass, const char* label, const int level,
                                  const std::int64_t count) {
    const std::int64_t points_each =
        min(ceil_div(replay.runs.point_count, count), replay.runs.piece_length(1));
    run_tasks(host, replay, label, count, points_each, [&](const Range numbers, const Range steps) {
      if constexpr (has_strips<Rule>) {
        if (steps.count >= min_host_strip && !is_narrow_word) {
          work(replay, rule, HostStrip(replay, steps.first, static_cast<int>(steps.count)), pass,
               level, numbers);
          return;
        }
      }
      const std::int64_t length = steps.count > 1 ? host_cached_items : numbers.count;
      cpu::for_each_part(numbers, length, [&](const Range part) {
        for (std::int64_t step = steps.first; step < steps.end(); ++step) {
          work(replay, rule, HostLane(replay, step), pass, level, part);
        }
      });
    });
  });
}

}  // namespace

void replay_on_host(cpu::Host& host, const ScatterProblem& problem, const PlannedIndex& plan) {
  with_rule(problem, [&](const auto& rule) { replay_by(host, rule, problem, plan); });
}

}  // namespace kograd::impl::planned
