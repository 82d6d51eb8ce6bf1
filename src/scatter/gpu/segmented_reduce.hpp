/// \file
/// Sort by key, then segmented reduce. After a stable radix sort of the indices, one thread reduces
/// the segment of one target, in order, for a strip of the slice. segment_params.hpp describes how
/// long segments are shared among threads.
#pragma once

#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/segment_grad.hpp"
#include "scatter/gpu/setup.hpp"

namespace kograd::impl::scatter::gpu {

template <class Rule>
inline constexpr int segment_registers = sizeof(Cell<Rule>) > 8
                                             ? 128
                                             : (needs<Rule> == Needs::other_values ? 80 : 64);

template <class Rule>
using SegmentLimits = KernelLimits<segment_registers<Rule>>;

struct MarkEnds : KernelLimits<32> {
  SegmentParams params;
  bool clears;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t i = thread_number(team);
    if (clears ? i < params.targets.size : i < params.size && ends_segment(params, i)) {
      store_number(params.ends.bytes, clears ? i : number_at(params.keys, i), params.ends.type,
                   clears ? 0 : i + 1);
    }
  }
};

template <class Rule>
struct ReduceBlocks : SegmentLimits<Rule> {
  SegmentParams params;
  Rule rule;
  int level;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const SegmentWorker<Rule> me(params, rule, params.of_partial_totals[level - 1],
                                 thread_number(team));
    const std::int64_t begin = me.item() << (level * params.block_bits);
    const std::int64_t end = (me.item() + 1) << (level * params.block_bits);
    if (me.is_idle() || number_at(params.keys, begin) != number_at(params.keys, end - 1)) {
      return;
    }
    // A segment that is long enough to use this block goes on for another block on one side.
    const std::int64_t block = std::int64_t{1} << params.block_bits;
    if (level == 1 && !are_in_one_segment(params, begin, begin - block) &&
        !are_in_one_segment(params, begin, end + block - 1)) {
      return;
    }
    typename Rule::Total totals[SegmentWorker<Rule>::length];
    me.clear(totals);
    me.fold(totals, begin, end, level - 1);
    KOGRAD_UNROLL
    for (int k = 0; k < SegmentWorker<Rule>::length; ++k) {
      if (has(me.valid(), k)) {
        me.partial_total(level, me.item(), k) = totals[k];
      }
    }
  }
};

/// Writes `out`, of a scatter or of its gradient. If the gradients of the points depend on the
/// whole segment, it also writes `result` for the short segments.
template <class Rule>
struct FinishTargets : SegmentLimits<Rule> {
  using Number = typename Rule::Number;
  static constexpr int length = SegmentWorker<Rule>::length;

  SegmentParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const SegmentWorker<Rule> me(params, rule, params.of_targets, thread_number(team));
    if (me.is_idle() || (!params.ends && !ends_segment(params, me.item()))) {
      return;
    }
    const std::int64_t end = params.ends ? number_at(params.ends, me.item()) : me.item() + 1;
    if (end == 0 && (params.tensors.hits_only || !params.tensors.out)) {
      return;
    }
    const Offsets<3> target =
        params.targets(params.ends ? me.item() : number_at(params.keys, me.item()));
    if constexpr (is_for_gradient<Rule>) {
      differentiate(me, target, end);
    } else {
      reduce(me, target, end);
    }
  }

 private:
  KOGRAD_FUNCTION std::int64_t begin_of(const std::int64_t end) const {
    return end - 1 - rest_of_segment(params, end - 1, -1);
  }

  KOGRAD_FUNCTION void reduce(const SegmentWorker<Rule>& me, const Offsets<3>& target,
                              const std::int64_t end) const {
    const Tensors& tensors = params.tensors;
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
      me.fold(totals, begin, end, params.levels);
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        numbers[k] =
            reduce_at_target(rule, tensors.include_self, numbers[k], totals[k], end - begin);
      }
    }
    store(numbers, tensors.out, me.at_target(target, at_out), me.valid());
  }

  KOGRAD_FUNCTION void differentiate(const SegmentWorker<Rule>& me, const Offsets<3>& target,
                                     const std::int64_t end) const {
    const Tensors& tensors = params.tensors;
    const bool needs_target_grad = end > 0 && (tensors.include_self || params.grads_by_target);
    Number shares[length];
    load(shares, tensors.out_grad, me.at_target(target, at_out_grad),
         end == 0 || needs_target_grad ? me.valid() : 0);
    const std::int64_t begin = needs_target_grad ? begin_of(end) : 0;
    SegmentGrad<Rule> segment(params, rule, me, begin, end);
    if (needs_target_grad) {
      segment.grad_at_target(target, shares, tensors.out && tensors.include_self);
    }
    if (tensors.out) {
      store_or_add(shares, tensors.out, me.at_target(target, at_out), me.valid());
    }
    if (needs_target_grad && params.grads_by_target && end - begin <= params.max_short_segment()) {
      segment.write_value_grads(begin, end);
    }
  }
};

/// Writes `result` for the long segments. A thread serves a block of points, which meets at most
/// two of them: that of its first point, and that of its last.
template <class Rule>
struct LongSegmentGrads : SegmentLimits<Rule> {
  SegmentParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const SegmentWorker<Rule> me(params, rule, params.of_blocks, thread_number(team));
    if (me.is_idle()) {
      return;
    }
    const std::int64_t first = me.item() << params.block_bits;
    const std::int64_t stop = min((me.item() + 1) << params.block_bits, params.size);
    const std::int64_t reach = params.max_short_segment() / 2;
    KOGRAD_NO_UNROLL
    for (int side = are_in_one_segment(params, first, stop - 1) ? 1 : 0; side < 2; ++side) {
      const std::int64_t point = side == 0 ? first : stop - 1;
      if (!are_in_one_segment(params, point, point - reach) &&
          !are_in_one_segment(params, point, point + reach)) {
        continue;
      }
      const std::int64_t begin = point - rest_of_segment(params, point, -1);
      const std::int64_t end = point + 1 + rest_of_segment(params, point, 1);
      if (end - begin > params.max_short_segment()) {
        const Offsets<3> target = params.targets(number_at(params.keys, point));
        typename Rule::Number shares[SegmentWorker<Rule>::length];
        load(shares, params.tensors.out_grad, me.at_target(target, at_out_grad), me.valid());
        SegmentGrad<Rule> segment(params, rule, me, begin, end);
        segment.grad_at_target(target, shares, false);
        segment.write_value_grads(max(begin, first), min(end, stop));
      }
    }
  }
};

/// Writes `result` under assign and add, where a point takes all of `out_grad` or nothing.
template <class Rule>
struct PointGrads : SegmentLimits<Rule> {
  SegmentParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const SegmentWorker<Rule> me(params, rule, params.of_points, thread_number(team));
    if (me.is_idle()) {
      return;
    }
    const bool takes = rule.reduce != Reduce::assign || ends_segment(params, me.item());
    const std::int64_t ordinal = me.ordinal_of(me.item());
    typename Rule::Number shares[SegmentWorker<Rule>::length];
    load(shares, params.tensors.out_grad,
         me.at_target(params.targets(number_at(params.keys, me.item())), at_out_grad),
         takes ? me.valid() : 0);
    me.write_result(shares, ordinal);
  }
};

template <class Space, class Rule>
void reduce_segments(const TeamLauncher<Space>& launcher, const SegmentParams& params,
                     const Rule& rule) {
  if constexpr (folds(needs<Rule>)) {
    for (int level = 1; level <= params.levels; ++level) {
      launcher.launch("kograd::scatter::reduce_blocks", params.of_partial_totals[level - 1].threads,
                      ReduceBlocks<Rule>{{}, params, rule, level});
    }
  }
  // Points come before the targets, which may overwrite out_grad.
  if constexpr (needs<Rule> == Needs::positions) {
    if (params.tensors.result && !params.grads_by_target) {
      launcher.launch("kograd::scatter::point_grads", params.of_points.threads,
                      PointGrads<Rule>{{}, params, rule});
    }
  }
  if constexpr (is_for_gradient<Rule>) {
    if (params.grads_by_target && params.may_have_long_segments) {
      launcher.launch("kograd::scatter::long_segment_grads", params.of_blocks.threads,
                      LongSegmentGrads<Rule>{{}, params, rule});
    }
  }
  if (params.ends) {
    launcher.launch("kograd::scatter::clear_ends", params.for_each_key, MarkEnds{{}, params, true});
    launcher.launch("kograd::scatter::mark_ends", params.for_each_point,
                    MarkEnds{{}, params, false});
  }
  if (params.tensors.out || params.grads_by_target) {
    launcher.launch("kograd::scatter::finish_targets", params.of_targets.threads,
                    FinishTargets<Rule>{{}, params, rule});
  }
}

template <class Space>
void scatter_by_segments(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                         const SegmentParams& params) {
  with_scatter_rule(problem, [&](const auto& rule) { reduce_segments(launcher, params, rule); });
}

template <class Space>
void grad_by_segments(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const SegmentParams& params) {
  with_grad_rule(problem, [&](const auto& rule) { reduce_segments(launcher, params, rule); });
}

}  // namespace kograd::impl::scatter::gpu
