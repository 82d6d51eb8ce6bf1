/// \file
/// The kernels of the route that sorts.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/run_shares.hpp"

namespace kograd::impl::gpu {

template <class Rule>
inline constexpr int run_registers = sizeof(Cell<Rule>) > 8
                                         ? 128
                                         : (needs<Rule> == Needs::other_values ? 80 : 64);

template <class Rule>
using RunBounds = Bounds<run_registers<Rule>>;

struct MarkEnds : Bounds<32> {
  RunPlan plan;
  bool clears;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t i = thread_number(team);
    if (clears ? i < plan.targets.size : i < plan.size && ends_run(plan, i)) {
      store_number(plan.ends.bytes, clears ? i : number_at(plan.keys, i), plan.ends.type,
                   clears ? 0 : i + 1);
    }
  }
};

template <class Rule>
struct Summarise : RunBounds<Rule> {
  RunPlan plan;
  Rule rule;
  int level;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const RunWorker<Rule> me(plan, rule, plan.of_summaries[level - 1], thread_number(team));
    const std::int64_t begin = me.item() << (level * plan.summary_bits);
    const std::int64_t end = (me.item() + 1) << (level * plan.summary_bits);
    if (me.is_idle() || number_at(plan.keys, begin) != number_at(plan.keys, end - 1)) {
      return;
    }
    // A run that is long enough to use this block goes on for another on one side.
    const std::int64_t block = std::int64_t{1} << plan.summary_bits;
    if (level == 1 && !share_a_run(plan, begin, begin - block) &&
        !share_a_run(plan, begin, end + block - 1)) {
      return;
    }
    typename Rule::Total totals[RunWorker<Rule>::length];
    me.clear(totals);
    me.fold(totals, begin, end, level - 1);
    KOGRAD_UNROLL
    for (int k = 0; k < RunWorker<Rule>::length; ++k) {
      if (has(me.valid(), k)) {
        me.summary(level, me.item(), k) = totals[k];
      }
    }
  }
};

/// Writes `out`, of a scatter or of its gradient; and `result`, if that goes by target and the run
/// is plain.
template <class Rule>
struct FinishTargets : RunBounds<Rule> {
  using Number = typename Rule::Number;
  static constexpr int length = RunWorker<Rule>::length;

  RunPlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const RunWorker<Rule> me(plan, rule, plan.of_targets, thread_number(team));
    if (me.is_idle() || (!plan.ends && !ends_run(plan, me.item()))) {
      return;
    }
    const std::int64_t end = plan.ends ? number_at(plan.ends, me.item()) : me.item() + 1;
    if (end == 0 && (plan.tensors.hits_only || !plan.tensors.out)) {
      return;
    }
    const Offsets<3> target = plan.targets(plan.ends ? me.item() : number_at(plan.keys, me.item()));
    if constexpr (is_for_gradient<Rule>) {
      share(me, target, end);
    } else {
      reduce(me, target, end);
    }
  }

 private:
  KOGRAD_FUNCTION std::int64_t begin_of(const std::int64_t end) const {
    return end - 1 - rest_of_run(plan, end - 1, -1);
  }

  KOGRAD_FUNCTION void reduce(const RunWorker<Rule>& me, const Offsets<3>& target,
                              const std::int64_t end) const {
    const Tensors& tensors = plan.tensors;
    Number numbers[length] = {};
    if (end == 0 || tensors.include_self) {
      load(numbers, tensors.x, me.at_target(target, at_x), me.valid());
    }
    if constexpr (needs<Rule> == Needs::last_value) {
      if (end > 0) {
        me.load_values(numbers, me.ordinal_of(end - 1));
      }
    } else if (end > 0) {
      const std::int64_t begin = begin_of(end);
      typename Rule::Total totals[length];
      me.clear(totals);
      me.fold(totals, begin, end, plan.levels);
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        numbers[k] =
            reduce_at_target(rule, tensors.include_self, numbers[k], totals[k], end - begin);
      }
    }
    store(numbers, tensors.out, me.at_target(target, at_out), me.valid());
  }

  KOGRAD_FUNCTION void share(const RunWorker<Rule>& me, const Offsets<3>& target,
                             const std::int64_t end) const {
    const Tensors& tensors = plan.tensors;
    const bool is_judged = end > 0 && (tensors.include_self || plan.shares_by_target);
    Number shares[length];
    load(shares, tensors.out_grad, me.at_target(target, at_out_grad),
         end == 0 || is_judged ? me.valid() : 0);
    const std::int64_t begin = is_judged ? begin_of(end) : 0;
    RunSharer<Rule> run(plan, rule, me, begin, end);
    if (is_judged) {
      run.judge(target, shares, tensors.out && tensors.include_self);
    }
    if (tensors.out) {
      store_or_add(shares, tensors.out, me.at_target(target, at_out), me.valid());
    }
    if (is_judged && plan.shares_by_target && end - begin <= plan.longest_plain_run()) {
      run.share(begin, end);
    }
  }
};

/// Writes `result` for the other runs. A thread serves a block of points, which meets at most two:
/// that of its first point, and that of its last.
template <class Rule>
struct ShareLongRuns : RunBounds<Rule> {
  RunPlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const RunWorker<Rule> me(plan, rule, plan.of_blocks, thread_number(team));
    if (me.is_idle()) {
      return;
    }
    const std::int64_t first = me.item() << plan.summary_bits;
    const std::int64_t stop = min((me.item() + 1) << plan.summary_bits, plan.size);
    const std::int64_t reach = plan.longest_plain_run() / 2;
    KOGRAD_NO_UNROLL
    for (int side = share_a_run(plan, first, stop - 1) ? 1 : 0; side < 2; ++side) {
      const std::int64_t point = side == 0 ? first : stop - 1;
      if (!share_a_run(plan, point, point - reach) && !share_a_run(plan, point, point + reach)) {
        continue;
      }
      const std::int64_t begin = point - rest_of_run(plan, point, -1);
      const std::int64_t end = point + 1 + rest_of_run(plan, point, 1);
      if (end - begin > plan.longest_plain_run()) {
        const Offsets<3> target = plan.targets(number_at(plan.keys, point));
        typename Rule::Number shares[RunWorker<Rule>::length];
        load(shares, plan.tensors.out_grad, me.at_target(target, at_out_grad), me.valid());
        RunSharer<Rule> run(plan, rule, me, begin, end);
        run.judge(target, shares, false);
        run.share(max(begin, first), min(end, stop));
      }
    }
  }
};

/// Writes `result` under assign and add, where a point takes all of `out_grad` or nothing.
template <class Rule>
struct SharePoints : RunBounds<Rule> {
  RunPlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const RunWorker<Rule> me(plan, rule, plan.of_points, thread_number(team));
    if (me.is_idle()) {
      return;
    }
    const bool takes = rule.reduce != Reduce::assign || ends_run(plan, me.item());
    const std::int64_t ordinal = me.ordinal_of(me.item());
    typename Rule::Number shares[RunWorker<Rule>::length];
    load(shares, plan.tensors.out_grad,
         me.at_target(plan.targets(number_at(plan.keys, me.item())), at_out_grad),
         takes ? me.valid() : 0);
    me.write_result(shares, ordinal);
  }
};

template <class Space, class Rule>
void work_on_runs(const TeamLauncher<Space>& launcher, const RunPlan& plan, const Rule& rule) {
  if constexpr (folds(needs<Rule>)) {
    for (int level = 1; level <= plan.levels; ++level) {
      launch(launcher, "kograd::scatter::summarise", plan.of_summaries[level - 1].threads,
             Summarise<Rule>{{}, plan, rule, level});
    }
  }
  // Points come before the targets, which may overwrite out_grad.
  if constexpr (needs<Rule> == Needs::places) {
    if (plan.tensors.result && !plan.shares_by_target) {
      launch(launcher, "kograd::scatter::share_points", plan.of_points.threads,
             SharePoints<Rule>{{}, plan, rule});
    }
  }
  if constexpr (is_for_gradient<Rule>) {
    if (plan.shares_by_target && plan.may_have_long_runs) {
      launch(launcher, "kograd::scatter::share_long_runs", plan.of_blocks.threads,
             ShareLongRuns<Rule>{{}, plan, rule});
    }
  }
  if (plan.ends) {
    launch(launcher, "kograd::scatter::clear_ends", plan.for_each_key, MarkEnds{{}, plan, true});
    launch(launcher, "kograd::scatter::mark_ends", plan.for_each_point, MarkEnds{{}, plan, false});
  }
  if (plan.tensors.out || plan.shares_by_target) {
    launch(launcher, "kograd::scatter::finish_targets", plan.of_targets.threads,
           FinishTargets<Rule>{{}, plan, rule});
  }
}

template <class Space>
void scatter_in_runs(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                     const RunPlan& plan) {
  with_scatter_rule(problem, [&](const auto& rule) { work_on_runs(launcher, plan, rule); });
}

template <class Space>
void share_in_runs(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const RunPlan& plan) {
  with_share_rule(problem, [&](const auto& rule) { work_on_runs(launcher, plan, rule); });
}

}  // namespace kograd::impl::gpu
