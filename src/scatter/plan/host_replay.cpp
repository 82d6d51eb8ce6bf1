/// \file
/// Shares the items or pieces of a pass, and the strips of the slice, among a host's threads.
#include "scatter/plan/host_replay.hpp"

#include "scatter/plan/host_lanes.hpp"
#include "scatter/plan/host_stream.hpp"

#include <functional>
#include <type_traits>

namespace kograd::impl::planned {
namespace {

using cpu::Range;

/// Does some items or pieces, for some elements of one run of the slice.
using Task = std::function<void(Range numbers, Range steps)>;

void run_tasks(const cpu::Host& host, const Replay& replay, const char* const label,
               const std::int64_t count, const Task& task) {
  const std::int64_t points_each =
      min(ceil_div(replay.runs.point_count, count), replay.runs.piece_length(1));
  const Range run{0, replay.slice.run_length()};
  const std::int64_t width =
      replay.is_slice_adjacent ? ceil_div(run.count, run.parts(host_strip)) : 1;
  const std::int64_t strips = replay.slice.size / run.count * run.parts(width);
  const Range numbers{0, count};
  const std::int64_t length = ceil_div(host_task_elements, points_each * width);
  const std::int64_t stretches = numbers.parts(length);
  cpu::ThreadGroup(host, count * points_each * replay.slice.size, host_task_elements)
      .for_each(label, stretches * strips, [&](const std::int64_t i, int /*worker*/) {
        const std::int64_t strip = i / stretches;
        Range steps = run.part(strip % run.parts(width), width);
        steps.first += strip / run.parts(width) * run.count;
        task(numbers.part(i % stretches, length), steps);
      });
}

template <class Rule, class OwnLanes, class Which>
void work(const Replay& replay, const Rule rule, const OwnLanes lanes, const Which pass,
          const int level, const Range numbers) {
  const Worker<Rule, OwnLanes> worker(replay, rule, lanes);
  const Runs& runs = replay.runs;
  const std::int64_t scattered_items =
      pass == Pass::finish && runs.keys ? runs.item_count - host_items_ahead : 0;
  for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
    if (number < scattered_items) {
      constexpr int source = gpu::is_for_gradient<Rule> ? operand::out_grad : operand::x;
      const Offsets<3> target = replay.targets(runs.keys[number + host_items_ahead]);
      prefetch(lanes.start_of(source), target[source]);
      prefetch(lanes.start_of(operand::out), target[operand::out]);
    }
    worker(pass, level, number);
  }
}

/// The same with everything inlined, which the compiler's budget for this file would not allow.
template <int Count, class Rule, class Which>
[[gnu::flatten, gnu::noinline]] void work_inlined(const Replay& replay, const Rule rule,
                                                  const std::int64_t step, const Which pass,
                                                  const Range numbers) {
  work(replay, rule, HostLanes<Count>(replay, step), pass, 0, numbers);
}

/// The rules that gain from vectors: those that add or move, and the extremes of floats.
template <class Rule>
constexpr bool has_strips = gpu::needs<Rule> == gpu::Needs::last_value ||
                            gpu::needs<Rule> == gpu::Needs::places ||
                            std::is_same_v<Rule, Sum<typename Rule::Number>> ||
                            is_mean_rule<Rule> ||
                            (std::is_floating_point_v<typename Rule::Number> &&
                             (std::is_same_v<Rule, Extreme<typename Rule::Number>> ||
                              gpu::needs<Rule> == gpu::Needs::ranks));

/// Those that are worth a kernel for each small count.
template <class Rule>
constexpr bool has_few_lanes =
    std::is_same_v<Rule, Sum<float>> || std::is_same_v<Rule, Sum<double>> ||
    std::is_same_v<Rule, Mean<float>> || std::is_same_v<Rule, Mean<double>>;

template <class Rule, class Which>
void work_on_steps(const Replay& replay, const Rule& rule, const Which pass, const int level,
                   const Range numbers, const Range steps) {
  if constexpr (has_strips<Rule>) {
    // A Block widens no element to a word.
    const bool is_narrow_word =
        std::is_same_v<typename Rule::Number, std::int32_t> &&
        replay.data[gpu::is_for_gradient<Rule> ? operand::out_grad : operand::x].size < 4;
    if (steps.count >= (has_few_lanes<Rule> ? min_host_strip_of_sums : min_host_strip) &&
        !is_narrow_word) {
      work(replay, rule, HostStrip(replay, steps.first, static_cast<int>(steps.count)), pass, level,
           numbers);
      return;
    }
  }
  cpu::for_each_part(numbers, steps.count > 1 ? host_cached_items : numbers.count,
                     [&](const Range part) {
                       for (std::int64_t step = steps.first; step < steps.end();) {
                         std::int64_t count = 1;
                         if constexpr (has_few_lanes<Rule> && Which::value == Pass::finish) {
                           count = min<std::int64_t>(steps.end() - step, 3);
                           constexpr decltype(&work_inlined<1, Rule, Which>) kernels[] = {
                               work_inlined<1, Rule, Which>, work_inlined<2, Rule, Which>,
                               work_inlined<3, Rule, Which>};
                           kernels[count - 1](replay, rule, step, pass, part);
                         } else {
                           work(replay, rule, HostLanes<1>(replay, step), pass, level, part);
                         }
                         step += count;
                       }
                     });
}

/// Does Pass::finish by a PointStream if that is faster, and returns whether it did.
template <class Rule>
bool finish_by_stream(const cpu::Host& host, const Rule& rule, const ScatterProblem& problem,
                      const Replay& replay, const Task& finish) {
  if constexpr (has_stream<Rule>) {
    const PointStream<Rule> stream(problem, replay, rule);
    if (host.concurrency() <= max_threads_beside_stream && stream.is_suitable()) {
      cpu::ThreadGroup(host, 1, 1)
          .for_each("kograd::scatter_plan::stream", 1, [&](auto /*item*/, int /*worker*/) {
            stream.total();
            stream.finish([&](const std::int64_t item) { finish({item, 1}, {0, 1}); });
          });
      return true;
    }
  }
  return false;
}

template <class Rule>
void replay_by(cpu::Host& host, const Rule& rule, const ScatterProblem& problem,
               const PlannedIndex& plan) {
  const Replay replay(problem, plan, gpu::sizes_of<Rule>,
                      [&](const std::size_t bytes) { return host.workspace(bytes); });
  for_each_pass<Rule>(
      replay, [&](const auto pass, const char* label, const int level, const std::int64_t count) {
        const Task task = [&](const Range numbers, const Range steps) {
          work_on_steps(replay, rule, pass, level, numbers, steps);
        };
        if (pass != Pass::finish || !plan.are_points_scattered ||
            !finish_by_stream(host, rule, problem, replay, task)) {
          run_tasks(host, replay, label, count, task);
        }
      });
}

}  // namespace

void replay_on_host(cpu::Host& host, const ScatterProblem& problem, const PlannedIndex& plan) {
  with_rule(problem, [&](const auto& rule) { replay_by(host, rule, problem, plan); });
}

}  // namespace kograd::impl::planned
