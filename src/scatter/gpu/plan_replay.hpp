/// \file
/// The replay of a plan on a GPU. A thread reduces one segment or piece, for one element of the
/// slice.
#pragma once

#include "scatter/axes.hpp"
#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/plan_staging.hpp"
#include "scatter/gpu/route.hpp"
#include "scatter/plan/worker.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl::scatter::gpu {

class GpuSliceView : public plan::FixedSliceView<1> {
 public:
  KOGRAD_FUNCTION GpuSliceView(const Replay& replay, const std::int64_t step)
      : FixedSliceView(replay, step) {}

  KOGRAD_FUNCTION static void prefetch_point(int /*of*/, std::int64_t /*position*/) {}

  /// Loads a batch of ordinals and then one of values, so that it waits twice for each batch.
  template <class Number, class Visit>
  KOGRAD_FUNCTION void for_each_value(const plan::Span part, const Visit& visit) const {
    if (!are_values_plain()) {
      KOGRAD_NO_UNROLL
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        Number value[1];
        read(value, operand::value, plan::offset_of_point(replay(), operand::value, at));
        visit(value);
      }
      return;
    }
    TypedData data = replay().data[operand::value];
    data.bytes = start_of(operand::value);
    const auto* next = reinterpret_cast<const std::uint32_t*>(replay().segments.ordinals.bytes);
    next += part.begin;
    KOGRAD_NO_UNROLL
    for (auto left = static_cast<int>(part.length()); left > 0; left -= batch_length) {
      // Points past the last repeat it, which spares every load its test.
      std::uint32_t ordinals[batch_length];
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        ordinals[k] = next[min(k, left - 1)];
      }
      Number values[batch_length];
      load(values, data, Scaled<std::uint32_t>{ordinals, replay().points.run_stride(0)}, all_valid);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (k < left) {
          visit(values + k);
        }
      }
      next += batch_length;
    }
  }
};

/// The fewest registers with which a sum does not spill. With 32, a mesh takes a quarter longer.
template <class Rule>
inline constexpr int registers_of = sizeof(Cell<Rule>) <= 4   ? 40
                                    : sizeof(Cell<Rule>) <= 8 ? 48
                                                              : 80;

template <class Rule, class Which>
struct ReplayPass : KernelLimits<registers_of<Rule>> {
  Replay replay;
  Rule rule;
  int level;
  std::int64_t count;
  Divisor inner;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t thread = thread_number(team);
    const std::int64_t slow = inner.quotient(thread);
    const std::int64_t fast = thread - slow * inner.value();
    const std::int64_t number = replay.is_slice_adjacent ? slow : fast;
    const std::int64_t step = replay.is_slice_adjacent ? fast : slow;
    if (number < count && step < replay.slice.size) {
      const GpuSliceView slice(replay, step);
      plan::SegmentReducer<Rule, GpuSliceView>(replay, rule, slice)(Which(), level, number);
    }
  }
};

template <class Space, class Rule>
void replay_by(const TeamLauncher<Space>& launcher, const Rule& rule, const ScatterProblem& problem,
               const PlannedIndex& plan, const LaunchSetup& setup) {
  const std::optional<Staging> staging = staging_params(problem, plan, sizes_of<Rule>, setup);
  if (staging) {
    run_direct(launcher, staging->gather);
  }
  const Replay job =
      staging ? staging->replay : Replay(problem, plan, sizes_of<Rule>, setup.workspace);
  plan::for_each_pass<Rule>(
      job, [&](auto pass, const char* label, const int level, const std::int64_t count) {
        const Divisor inner(job.is_slice_adjacent ? job.slice.size : count);
        launcher.launch(label,
                        League::for_each_of(count * job.slice.size, setup.elementwise_team_size()),
                        ReplayPass<Rule, decltype(pass)>{{}, job, rule, level, count, inner});
      });
}

template <class Space>
void replay(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
            const PlannedIndex& plan, const LaunchSetup& setup) {
  // The points of a few long segments lie all over `result`, whereas tiles write them in order. Of
  // the gradients, only that of a product depends on how the points are grouped.
  if (plan.segments.levels > 0 && problem.result && problem.reduce != Reduce::mul) {
    if (const auto tiles = lean_line_tile_params(problem, setup)) {
      grad_in_tiles(launcher, problem, *tiles);
      return;
    }
  }
  with_rule(problem, [&](const auto& rule) { replay_by(launcher, rule, problem, plan, setup); });
}

}  // namespace kograd::impl::scatter::gpu
