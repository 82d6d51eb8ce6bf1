/// \file
/// The kernels of the route that sorts.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/run_worker.hpp"

namespace kograd::impl::gpu {

template <class Rule>
using RunBounds = Bounds<sizeof(Cell<Rule>) <= 8 && needs<Rule> != Needs::other_values ? 64 : 128>;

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
    const auto is_in_run = [&](const std::int64_t point) {
      return point >= 0 && point < plan.size &&
             number_at(plan.keys, point) == number_at(plan.keys, begin);
    };
    if (level == 1 && !is_in_run(begin - block) && !is_in_run(end + block - 1)) {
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

/// Writes `out`, of a scatter or of its gradient.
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
    const Tensors& tensors = plan.tensors;
    const std::int64_t end = plan.ends ? number_at(plan.ends, me.item()) : me.item() + 1;
    if (tensors.hits_only && end == 0) {
      return;
    }
    const Offsets<3> target = plan.targets(plan.ends ? me.item() : number_at(plan.keys, me.item()));
    Number numbers[length] = {};
    constexpr int source = is_for_gradient<Rule> ? at_out_grad : at_x;
    if (end == 0 || tensors.include_self) {
      load(numbers, is_for_gradient<Rule> ? tensors.out_grad : tensors.x,
           me.at_target(target, source), me.valid());
    }
    if constexpr (needs<Rule> == Needs::last_value) {
      if (end > 0) {
        me.load_values(numbers, end - 1);
      }
    } else if (end > 0 && (!is_for_gradient<Rule> || tensors.include_self)) {
      finish(me, target, end - 1 - rest_of_run(plan, end - 1, -1), end, numbers);
    }
    if constexpr (is_for_gradient<Rule>) {
      store_or_add(numbers, tensors.out, me.at_target(target, at_out), me.valid());
    } else {
      store(numbers, tensors.out, me.at_target(target, at_out), me.valid());
    }
  }

 private:
  KOGRAD_FUNCTION void finish(const RunWorker<Rule>& me, [[maybe_unused]] const Offsets<3>& target,
                              const std::int64_t begin, const std::int64_t end,
                              Number (&numbers)[length]) const {
    typename Rule::Total totals[length];
    me.clear(totals);
    [[maybe_unused]] Number selves[length] = {};
    if constexpr (needs<Rule> != Needs::places) {
      me.fold(totals, begin, end, plan.levels);
      if constexpr (is_for_gradient<Rule>) {
        load(selves, plan.tensors.x, me.at_target(target, at_x), me.valid());
      }
    }
    KOGRAD_UNROLL
    for (int k = 0; k < length; ++k) {
      if constexpr (is_for_gradient<Rule>) {
        rule.judge(totals[k], end - begin, selves[k], numbers[k], numbers[k]);
      } else {
        numbers[k] =
            reduce_at_target(rule, plan.tensors.include_self, numbers[k], totals[k], end - begin);
      }
    }
  }
};

/// Writes `result`. Where a rule must fold the run, one thread serves all its points in a block.
template <class Rule>
struct SharePoints : RunBounds<Rule> {
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;
  static constexpr int length = RunWorker<Rule>::length;

  RunPlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const RunWorker<Rule> me(plan, rule, plan.of_points, thread_number(team));
    if (me.is_idle()) {
      return;
    }
    if constexpr (needs<Rule> == Needs::places) {
      share_one(me, me.item());
    } else {
      const std::int64_t in_block = (std::int64_t{1} << plan.summary_bits) - 1;
      if ((me.item() & in_block) == 0 || ends_run(plan, me.item() - 1)) {
        share_block(me, me.item(), (me.item() | in_block) + 1);
      }
    }
  }

 private:
  KOGRAD_FUNCTION void share_one(const RunWorker<Rule>& me, const std::int64_t point) const {
    const bool takes = rule.reduce != Reduce::assign || ends_run(plan, point);
    const Spaced places = me.at_point(point, at_result);
    Number shares[length];
    load(shares, plan.tensors.out_grad,
         me.at_target(plan.targets(number_at(plan.keys, point)), at_out_grad),
         takes ? me.valid() : 0);
    if (rule.reduce == Reduce::mean) {
      const std::int64_t count = rest_of_run(plan, point, -1) + 1 + rest_of_run(plan, point, 1);
      KOGRAD_UNROLL
      for (Number& share : shares) {
        Number of_x;
        share = rule.judge(0, count, 0, share, of_x).share;
      }
    }
    store_or_add(shares, plan.tensors.result, places, me.valid());
  }

  KOGRAD_FUNCTION void share_block(const RunWorker<Rule>& me, const std::int64_t first,
                                   const std::int64_t block_end) const {
    const Tensors& tensors = plan.tensors;
    const std::int64_t end = first + 1 + rest_of_run(plan, first, 1);
    const std::int64_t stop = min(block_end, end);
    // The whole run; for a product, what is left of it without the points served here.
    Total totals[length];
    me.clear(totals);
    constexpr bool is_product = needs<Rule> == Needs::other_values;
    me.fold(totals, first - rest_of_run(plan, first, -1), is_product ? first : end, plan.levels);
    if constexpr (is_product) {
      me.fold(totals, stop, end, plan.levels);
    }

    const Offsets<3> target = plan.targets(number_at(plan.keys, first));
    Number selves[length];
    Number shares[length];
    load(selves, tensors.x, me.at_target(target, at_x), tensors.include_self ? me.valid() : 0);
    load(shares, tensors.out_grad, me.at_target(target, at_out_grad), me.valid());
    typename Rule::Verdict verdicts[length];
    KOGRAD_UNROLL
    for (int k = 0; k < length; ++k) {
      verdicts[k] = rule.judge(totals[k], 1, selves[k], shares[k], shares[k]);
    }

    KOGRAD_NO_UNROLL
    for (std::int64_t point = first; point < stop; ++point) {
      Number values[length];
      me.load_values(values, point);
      if constexpr (is_product) {
        Total after[length];
        me.clear(after);
        me.fold(after, point + 1, stop, 0);
        KOGRAD_UNROLL
        for (int k = 0; k < length; ++k) {
          shares[k] = rule.share(verdicts[k], rule.combine(totals[k], after[k]));
        }
        me.append(totals, values);
      } else {
        KOGRAD_UNROLL
        for (int k = 0; k < length; ++k) {
          shares[k] = rule.share(verdicts[k], rule.rank_of(values[k]));
        }
      }
      store_or_add(shares, tensors.result, me.at_point(point, at_result), me.valid());
    }
  }
};

template <class Space, class Rule>
void work_on_runs(const Space& space, const RunPlan& plan, const Rule& rule) {
  if constexpr (folds(needs<Rule>)) {
    for (int level = 1; level <= plan.levels; ++level) {
      launch(space, "kograd::scatter::summarise", plan.of_summaries[level - 1].threads,
             Summarise<Rule>{{}, plan, rule, level});
    }
  }
  if constexpr (is_for_gradient<Rule>) {
    // Before the targets, which may overwrite out_grad.
    if (plan.tensors.result) {
      launch(space, "kograd::scatter::share_points", plan.of_points.threads,
             SharePoints<Rule>{{}, plan, rule});
    }
  }
  if (plan.ends) {
    launch(space, "kograd::scatter::clear_ends", plan.for_each_key, MarkEnds{{}, plan, true});
    launch(space, "kograd::scatter::mark_ends", plan.for_each_point, MarkEnds{{}, plan, false});
  }
  if (plan.tensors.out) {
    launch(space, "kograd::scatter::finish_targets", plan.of_targets.threads,
           FinishTargets<Rule>{{}, plan, rule});
  }
}

template <class Space>
void scatter_in_runs(const Space& space, const ScatterProblem& problem, const RunPlan& plan) {
  with_scatter_rule(problem, [&](const auto& rule) { work_on_runs(space, plan, rule); });
}

template <class Space>
void share_in_runs(const Space& space, const ScatterProblem& problem, const RunPlan& plan) {
  with_share_rule(problem, [&](const auto& rule) { work_on_runs(space, plan, rule); });
}

}  // namespace kograd::impl::gpu
