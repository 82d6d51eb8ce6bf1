/// \file
/// The replay of a plan on a CPU. It shares the items or pieces of each pass, and the strips of the
/// slice, among the threads.
#include "scatter/host/plan_slices.hpp"
#include "scatter/host/plan_stream.hpp"
#include "scatter/host/steps.hpp"

#include <functional>
#include <type_traits>

namespace kograd::impl::scatter::host {
namespace {

using plan::Pass;

/// Does some items or pieces, for some elements of one run of the slice.
using Task = std::function<void(Range numbers, Range steps)>;

void run_tasks(const Host& host, const Replay& replay, const char* const label,
               const std::int64_t count, const Task& task) {
  const std::int64_t points_each =
      min(ceil_div(replay.segments.point_count, count), replay.segments.piece_length(1));
  const Range run{0, replay.slice.run_length()};
  const std::int64_t width =
      replay.is_slice_adjacent ? ceil_div(run.count, run.parts(replay_strip)) : 1;
  const std::int64_t strips = replay.slice.size / run.count * run.parts(width);
  const Range numbers{0, count};
  const std::int64_t length = ceil_div(plan_task_elements, points_each * width);
  const std::int64_t stretches = numbers.parts(length);
  ThreadGroup(host, count * points_each * replay.slice.size, plan_task_elements)
      .for_each(label, stretches * strips, [&](const std::int64_t i, int /*worker*/) {
        const std::int64_t strip = i / stretches;
        Range steps = run.part(strip % run.parts(width), width);
        steps.first += strip / run.parts(width) * run.count;
        task(numbers.part(i % stretches, length), steps);
      });
}

template <class Rule, class Slice, class Which>
void work(const Replay& replay, const Rule rule, const Slice slice, const Which pass,
          const int level, const Range numbers) {
  const plan::SegmentReducer<Rule, Slice> worker(replay, rule, slice);
  const plan::Segments& segments = replay.segments;
  const std::int64_t scattered_items =
      pass == Pass::finish && segments.keys ? segments.item_count - replay_items_ahead : 0;
  for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
    if (number < scattered_items) {
      constexpr int source = is_for_gradient<Rule> ? operand::out_grad : operand::x;
      const Offsets<3> target = replay.targets(segments.keys[number + replay_items_ahead]);
      prefetch(slice.start_of(source), target[source]);
      prefetch(slice.start_of(operand::out), target[operand::out]);
    }
    worker(pass, level, number);
  }
}

/// `work` with everything inlined, which the compiler's budget for this file would not allow.
template <int Count, class Rule, class Which>
[[gnu::flatten, gnu::noinline]] void work_inlined(const Replay& replay, const Rule rule,
                                                  const std::int64_t step, const Which pass,
                                                  const Range numbers) {
  work(replay, rule, ShortSliceView<Count>(replay, step), pass, 0, numbers);
}

/// The rules that gain from vectors: those that add or move, and the extremes of floats.
template <class Rule>
constexpr bool has_strips = needs<Rule> == Needs::last_value || needs<Rule> == Needs::positions ||
                            std::is_same_v<Rule, Sum<typename Rule::Number>> ||
                            is_mean_rule<Rule> ||
                            (std::is_floating_point_v<typename Rule::Number> &&
                             (std::is_same_v<Rule, Extreme<typename Rule::Number>> ||
                              needs<Rule> == Needs::order_keys));

/// The rules that are worth a kernel for each small number of elements.
template <class Rule>
constexpr bool has_short_kernels =
    std::is_same_v<Rule, Sum<float>> || std::is_same_v<Rule, Sum<double>> ||
    std::is_same_v<Rule, Mean<float>> || std::is_same_v<Rule, Mean<double>>;

template <class Rule, class Which>
void work_on_steps(const Replay& replay, const Rule& rule, const Which pass, const int level,
                   const Range numbers, const Range steps) {
  if constexpr (has_strips<Rule>) {
    // A BlockBuffer widens no element to a word.
    const bool is_narrow_word =
        std::is_same_v<typename Rule::Number, std::int32_t> &&
        replay.data[is_for_gradient<Rule> ? operand::out_grad : operand::x].size < 4;
    if (steps.count >= (has_short_kernels<Rule> ? min_replay_strip_of_sums : min_replay_strip) &&
        !is_narrow_word) {
      work(replay, rule, LongSliceView(replay, steps.first, static_cast<int>(steps.count)), pass,
           level, numbers);
      return;
    }
  }
  for_each_part(numbers, steps.count > 1 ? replay_cached_items : numbers.count,
                [&](const Range part) {
                  for (std::int64_t step = steps.first; step < steps.end();) {
                    std::int64_t count = 1;
                    if constexpr (has_short_kernels<Rule> && Which::value == Pass::finish) {
                      count = min<std::int64_t>(steps.end() - step, 3);
                      constexpr decltype(&work_inlined<1, Rule, Which>) kernels[] = {
                          work_inlined<1, Rule, Which>, work_inlined<2, Rule, Which>,
                          work_inlined<3, Rule, Which>};
                      kernels[count - 1](replay, rule, step, pass, part);
                    } else {
                      work(replay, rule, ShortSliceView<1>(replay, step), pass, level, part);
                    }
                    step += count;
                  }
                });
}

/// The size of the totals of a PointStream if that is faster for Pass::finish, and otherwise 0.
template <class Rule>
std::size_t bytes_for_stream(const Host& host, const ScatterProblem& problem,
                             const PlannedIndex& plan) {
  if constexpr (has_stream<Rule>) {
    if (plan.are_points_scattered && host.concurrency() <= max_threads_beside_stream &&
        PointStream<Rule>::is_suitable(problem, plan.segments)) {
      return PointStream<Rule>::bytes_of_totals(problem);
    }
  }
  return 0;
}

template <class Rule>
void replay_by(Host& host, const Rule& rule, const ScatterProblem& problem,
               const PlannedIndex& plan) {
  const std::size_t stream_bytes = bytes_for_stream<Rule>(host, problem, plan);
  std::byte* room = stream_bytes > 0 ? host.workspace(stream_bytes) : nullptr;
  const Replay replay(problem, plan, sizes_of<Rule>, [&](const std::size_t bytes) {
    room = host.workspace(stream_bytes + bytes);
    return room + stream_bytes;
  });
  plan::for_each_pass<Rule>(
      replay, [&](const auto pass, const char* label, const int level, const std::int64_t count) {
        const Task task = [&](const Range numbers, const Range steps) {
          work_on_steps(replay, rule, pass, level, numbers, steps);
        };
        if (pass != Pass::finish || stream_bytes == 0) {
          run_tasks(host, replay, label, count, task);
        } else if constexpr (has_stream<Rule>) {
          const PointStream<Rule> stream(problem, replay, rule, room);
          ThreadGroup(host, 1, 1)
              .for_each("kograd::scatter_plan::stream", 1, [&](auto /*item*/, int /*worker*/) {
                stream.run([&](const auto item) { task({item, 1}, {0, replay.slice.size}); });
              });
        }
      });
}

}  // namespace

void replay(Host& host, const ScatterProblem& problem, const PlannedIndex& plan) {
  with_rule(problem, [&](const auto& rule) { replay_by(host, rule, problem, plan); });
}

}  // namespace kograd::impl::scatter::host
