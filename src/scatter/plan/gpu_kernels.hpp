/// \file
/// The Kernels of a GPU. A thread takes one element of the slice, of one item or piece.
#pragma once

#include "core/call.hpp"
#include "scatter/gpu/axes.hpp"
#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/route.hpp"
#include "scatter/plan/staging.hpp"
#include "scatter/plan/worker.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <variant>

namespace kograd::impl::planned {

class GpuLane : public FewLanes<1> {
 public:
  KOGRAD_FUNCTION GpuLane(const Replay& replay, const std::int64_t step) : FewLanes(replay, step) {}

  KOGRAD_FUNCTION static void expect(int /*of*/, std::int64_t /*position*/) {}

  /// Loads a batch of ordinals and then one of values, so that it waits twice for each batch.
  template <class Number, class Visit>
  KOGRAD_FUNCTION void for_each_value(const Span part, const Visit& visit) const {
    if (!are_values_plain()) {
      KOGRAD_NO_UNROLL
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        Number value[1];
        read(value, operand::value, offset_of_point(replay(), operand::value, at));
        visit(value);
      }
      return;
    }
    gpu::Data data = replay().data[operand::value];
    data.bytes = start_of(operand::value);
    const auto* next = reinterpret_cast<const std::uint32_t*>(replay().runs.ordinals.bytes);
    next += part.begin;
    KOGRAD_NO_UNROLL
    for (auto left = static_cast<int>(part.length()); left > 0; left -= gpu::batch_length) {
      // Points past the last repeat it, which spares every load its test.
      std::uint32_t ordinals[gpu::batch_length];
      KOGRAD_UNROLL
      for (int k = 0; k < gpu::batch_length; ++k) {
        ordinals[k] = next[min(k, left - 1)];
      }
      Number values[gpu::batch_length];
      gpu::load(values, data, gpu::Scaled<std::uint32_t>{ordinals, replay().points.run_stride(0)},
                gpu::all_valid);
      KOGRAD_UNROLL
      for (int k = 0; k < gpu::batch_length; ++k) {
        if (k < left) {
          visit(values + k);
        }
      }
      next += gpu::batch_length;
    }
  }
};

/// The fewest with which a sum does not spill: with 32, a mesh takes a quarter longer.
template <class Rule>
inline constexpr int registers_of = sizeof(gpu::Cell<Rule>) <= 4   ? 40
                                    : sizeof(gpu::Cell<Rule>) <= 8 ? 48
                                                                   : 80;

template <class Rule, class Which>
struct RunPass : gpu::Bounds<registers_of<Rule>> {
  Replay replay;
  Rule rule;
  int level;
  std::int64_t count;
  Divisor inner;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t thread = gpu::thread_number(team);
    const std::int64_t slow = inner.quotient(thread);
    const std::int64_t fast = thread - slow * inner.value();
    const std::int64_t number = replay.is_slice_adjacent ? slow : fast;
    const std::int64_t step = replay.is_slice_adjacent ? fast : slow;
    if (number < count && step < replay.slice.size) {
      const GpuLane lane(replay, step);
      Worker<Rule, GpuLane>(replay, rule, lane)(Which(), level, number);
    }
  }
};

template <class Step>
struct RunBuildStep : gpu::Bounds<40> {
  Step step;
  std::int64_t count;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (gpu::thread_number(team) < count) {
      step(gpu::thread_number(team));
    }
  }
};

/// `Space` runs the kernels. It may be a simulated GPU.
template <class Space>
class GpuKernels final : public Kernels {
 public:
  GpuKernels(const Space& space, const gpu::Tuning& tuning,
             std::function<std::byte*(std::size_t)> workspace)
      : launcher_{space}, setting_(gpu::setting_for(space, tuning, std::move(workspace))) {}

  void run(const std::int64_t count, const BuildStep& step) override {
    std::visit(
        [&](const auto& any) {
          gpu::launch(launcher_, any.label, threads_for(count),
                      RunBuildStep<std::decay_t<decltype(any)>>{{}, any, count});
        },
        step);
  }

  Sorted sort(Memory& memory, const std::int64_t size, const std::int64_t key_count,
              const DType type, const std::function<void(Numbers)>& fill) override {
    WorkspaceLayout layout;
    const gpu::SortPlanner planner({size, key_count, 0, type, {}}, setting_, layout);
    const Allocation allocation = memory.allocate(layout.bytes());
    const gpu::SortPlan plan = planner.in(allocation.get());
    fill({plan.keys[0]});
    gpu::sort(launcher_, plan);
    return {allocation, {plan.sorted_keys()}, {plan.sorted_payloads()}};
  }

  void replay(const ScatterProblem& problem, const PlannedIndex& plan) override {
    // The points of a few long runs lie all over `result`, where tiles write them in order. Of the
    // gradients, only that of a product depends on how they are grouped.
    if (plan.runs.levels > 0 && problem.result && problem.reduce != Reduce::mul) {
      if (const auto tiles = gpu::plan_lean_lines(problem, setting_)) {
        gpu::share_in_tiles(launcher_, problem, *tiles);
        return;
      }
    }
    with_rule(problem, [&](const auto& rule) { this->replay_by(rule, problem, plan); });
  }

  void set_dry_run(const bool is_dry_run) override { launcher_.is_dry_run = is_dry_run; }

  bool stages_values() const override { return true; }

  /// Wide targets that are read several times, and would not stay in the cache.
  bool gathers_by_target(const ScatterProblem& problem) const override {
    return gpu::has_wide_slices(problem, setting_.tuning.min_wide_slice_bytes) &&
           problem.count(Role::entry) > 2 * problem.slot_count() &&
           problem.target_count() * size_of(problem.type) > setting_.tuning.cache_bytes;
  }

 private:
  gpu::Threads threads_for(const std::int64_t count) const {
    return gpu::Threads::for_each_of(count, setting_.stream_team_size());
  }

  template <class Rule>
  void replay_by(const Rule& rule, const ScatterProblem& problem, const PlannedIndex& plan) const {
    const std::optional<Staging> staging =
        plan_staging(problem, plan, gpu::sizes_of<Rule>, setting_);
    if (staging) {
      gpu::go_directly(launcher_, staging->gather);
    }
    const Replay job =
        staging ? staging->replay : Replay(problem, plan, gpu::sizes_of<Rule>, setting_.workspace);
    for_each_pass<Rule>(
        job, [&](auto pass, const char* label, const int level, const std::int64_t count) {
          const Divisor inner(job.is_slice_adjacent ? job.slice.size : count);
          gpu::launch(launcher_, label, threads_for(count * job.slice.size),
                      RunPass<Rule, decltype(pass)>{{}, job, rule, level, count, inner});
        });
  }

  TeamLauncher<Space> launcher_;
  gpu::Setting setting_;
};

}  // namespace kograd::impl::planned
