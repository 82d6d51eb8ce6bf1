/// \file
/// Sums over axes, in a tree that the shapes fix.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/rules.hpp"

namespace kograd::impl::gpu {

/// One thread's part in a sum.
template <class Rule, class Team>
class SumWorker {
 public:
  using Total = typename Rule::Total;

  KOGRAD_FUNCTION SumWorker(const Team& team, const SumPlan::Shape& shape)
      : team_(team), shape_(shape) {}

  KOGRAD_FUNCTION std::int64_t chunk() const { return shape_.groups.quotient(team_.number()); }
  KOGRAD_FUNCTION int workers() const { return 1 << shape_.worker_bits; }
  KOGRAD_FUNCTION int worker() const { return (team_.rank() >> worker_shift()) & (workers() - 1); }

  KOGRAD_FUNCTION std::int64_t result() const {
    const int in_group = team_.rank() >> (shape_.are_results_adjacent ? 0 : shape_.worker_bits);
    return ((team_.number() - chunk() * shape_.groups.value()) << shape_.result_bits) +
           (in_group & ((1 << shape_.result_bits) - 1));
  }

  /// Worker 0 gets the total of all.
  KOGRAD_FUNCTION Total join(Total total) const {
    auto* const totals = reinterpret_cast<Total*>(team_.scratch());
    for (int half = workers() / 2; half > 0; half /= 2) {
      if (worker() >= half && worker() < 2 * half) {
        totals[team_.rank()] = total;
      }
      team_.barrier();
      if (worker() < half) {
        total = Rule::combine(total, totals[team_.rank() + (half << worker_shift())]);
      }
    }
    return total;
  }

  KOGRAD_FUNCTION void finish(const SumPlan& plan, const Total& total) const {
    typename Rule::Number sum[1] = {Rule().finish(total, 1)};
    const std::int64_t offset[1] = {
        plan.points.indexer.offset(result() * plan.term_count, SumPlan::at_result)};
    store_or_add(sum, plan.result, offset, 1);
  }

 private:
  KOGRAD_FUNCTION int worker_shift() const {
    return shape_.are_results_adjacent ? shape_.result_bits : 0;
  }

  const Team& team_;
  const SumPlan::Shape& shape_;
};

template <class Rule>
struct SumTerms : Bounds<sizeof(typename Rule::Total) == 4 ? 64 : 128> {
  using Total = typename Rule::Total;

  SumPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.guard.halts()) {
      return;
    }
    const SumWorker<Rule, Team> me(team, plan.of_terms);
    const bool has_result = me.result() < plan.result_count;
    const std::int64_t first = me.chunk() * plan.chunk_strips;
    const std::int64_t end = has_result ? min(first + plan.chunk_strips, plan.strips.count()) : 0;
    LongChainTotal<Rule> chain = Rule::identity();
    for (std::int64_t number = first + me.worker(); number < end; number += me.workers()) {
      Strip strip = plan.strips[number];
      strip.step += me.result() * plan.term_count;
      chain = for_long_chains(Rule()).combine(chain, sum_strip(strip));
    }
    const Total total = me.join(static_cast<Total>(chain));
    if (has_result && me.worker() == 0) {
      if (plan.chunks == 1) {
        me.finish(plan, total);
      } else {
        reinterpret_cast<Total*>(plan.totals)[me.result() * plan.chunks + me.chunk()] = total;
      }
    }
  }

 private:
  KOGRAD_FUNCTION Total sum_strip(const Strip& strip) const {
    using Number = typename Rule::Number;
    const Points::Cursor at(plan.points, strip);
    Number terms[batch_length];
    if (plan.points.runs_in_slices) {
      load(terms, plan.x, at.find_slice(plan.guard), strip.valid);
    } else {
      std::int64_t targets[batch_length];
      at.find_targets(targets, plan.guard);
      load(terms, plan.x, targets, strip.valid);
    }
    const unsigned hits =
        plan.mask ? load_mask<batch_length>(plan.mask, at[SumPlan::at_mask], strip.valid)
                  : strip.valid;
    Total total = Rule::identity();
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(hits, k)) {
        total = Rule::combine(total, Rule::lift(terms[k]));
        terms[k] = 0;
      }
    }
    if (plan.out) {
      store_or_add(terms, plan.out, at[SumPlan::at_out], plan.hits_only ? hits : strip.valid);
    }
    return total;
  }
};

template <class Rule>
struct SumChunks : Bounds<64> {
  SumPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Total = typename Rule::Total;
    if (plan.guard.halts()) {
      return;
    }
    const SumWorker<Rule, Team> me(team, plan.of_chunks);
    const bool has_result = me.result() < plan.result_count;
    LongChainTotal<Rule> chain = Rule::identity();
    if (has_result) {
      const Total* const totals = reinterpret_cast<Total*>(plan.totals) + me.result() * plan.chunks;
      KOGRAD_UNROLL_BY_8
      for (std::int64_t chunk = me.worker(); chunk < plan.chunks; chunk += me.workers()) {
        chain = for_long_chains(Rule()).combine(chain, totals[chunk]);
      }
    }
    const Total total = me.join(static_cast<Total>(chain));
    if (has_result && me.worker() == 0) {
      me.finish(plan, total);
    }
  }
};

template <class Space>
void sum(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
         const Setting& setting) {
  with_sum_rule(problem, [&](auto rule) {
    using Rule = decltype(rule);
    constexpr std::size_t total_bytes = sizeof(typename Rule::Total);
    const SumPlan plan = plan_sum(problem, total_bytes, setting);
    const std::size_t scratch_bytes = total_bytes * plan.of_terms.threads.team_size;
    launch(launcher, "kograd::scatter::sum_terms", plan.of_terms.threads, SumTerms<Rule>{{}, plan},
           scratch_bytes);
    if (plan.chunks > 1) {
      launch(launcher, "kograd::scatter::sum_chunks", plan.of_chunks.threads,
             SumChunks<Rule>{{}, plan}, scratch_bytes);
    }
  });
}

}  // namespace kograd::impl::gpu
