/// \file
/// A reduction over axes. Threads sum strips, a team adds those in a tree, and a second kernel adds
/// the teams' totals. The shapes alone fix the grouping.
#pragma once

#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/setup.hpp"
#include "scatter/rules/rules.hpp"

namespace kograd::impl::scatter::gpu {

/// One thread's part in a sum.
template <class Rule, class Team>
class SumWorker {
 public:
  using Total = typename Rule::Total;

  KOGRAD_FUNCTION SumWorker(const Team& team, const SumParams::Shape& shape)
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

  KOGRAD_FUNCTION void finish(const SumParams& params, const Total& total) const {
    typename Rule::Number sum[1] = {Rule().finish(total, 1)};
    const std::int64_t offset[1] = {
        params.points.indexer.offset(result() * params.term_count, SumParams::at_result)};
    store_or_add(sum, params.result, offset, 1);
  }

 private:
  KOGRAD_FUNCTION int worker_shift() const {
    return shape_.are_results_adjacent ? shape_.result_bits : 0;
  }

  const Team& team_;
  const SumParams::Shape& shape_;
};

template <class Rule>
struct SumTerms : KernelLimits<sizeof(typename Rule::Total) == 4 ? 64 : 128> {
  using Total = typename Rule::Total;

  SumParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.guard.halts()) {
      return;
    }
    const SumWorker<Rule, Team> me(team, params.of_terms);
    const bool has_result = me.result() < params.result_count;
    const std::int64_t first = me.chunk() * params.chunk_strips;
    const std::int64_t end =
        has_result ? min(first + params.chunk_strips, params.strips.count()) : 0;
    LongChainTotal<Rule> chain = Rule::identity();
    for (std::int64_t number = first + me.worker(); number < end; number += me.workers()) {
      Strip strip = params.strips[number];
      strip.step += me.result() * params.term_count;
      chain = for_long_chains(Rule()).combine(chain, sum_strip(strip));
    }
    const Total total = me.join(static_cast<Total>(chain));
    if (has_result && me.worker() == 0) {
      if (params.chunks == 1) {
        me.finish(params, total);
      } else {
        reinterpret_cast<Total*>(params.totals)[me.result() * params.chunks + me.chunk()] = total;
      }
    }
  }

 private:
  KOGRAD_FUNCTION Total sum_strip(const Strip& strip) const {
    using Number = typename Rule::Number;
    const Points::Cursor at(params.points, strip);
    Number terms[batch_length];
    if (params.points.runs_in_slices) {
      load(terms, params.x, at.find_slice(params.guard), strip.valid);
    } else {
      std::int64_t targets[batch_length];
      at.find_targets(targets, params.guard);
      load(terms, params.x, targets, strip.valid);
    }
    const unsigned hits =
        params.mask ? load_mask<batch_length>(params.mask, at[SumParams::at_mask], strip.valid)
                    : strip.valid;
    Total total = Rule::identity();
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(hits, k)) {
        total = Rule::combine(total, Rule::lift(terms[k]));
        terms[k] = 0;
      }
    }
    if (params.out) {
      store_or_add(terms, params.out, at[SumParams::at_out], params.hits_only ? hits : strip.valid);
    }
    return total;
  }
};

template <class Rule>
struct SumChunks : KernelLimits<64> {
  SumParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Total = typename Rule::Total;
    if (params.guard.halts()) {
      return;
    }
    const SumWorker<Rule, Team> me(team, params.of_chunks);
    const bool has_result = me.result() < params.result_count;
    LongChainTotal<Rule> chain = Rule::identity();
    if (has_result) {
      const Total* const totals =
          reinterpret_cast<Total*>(params.totals) + me.result() * params.chunks;
      KOGRAD_UNROLL_BY_8
      for (std::int64_t chunk = me.worker(); chunk < params.chunks; chunk += me.workers()) {
        chain = for_long_chains(Rule()).combine(chain, totals[chunk]);
      }
    }
    const Total total = me.join(static_cast<Total>(chain));
    if (has_result && me.worker() == 0) {
      me.finish(params, total);
    }
  }
};

template <class Space>
void sum(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
         const LaunchSetup& setup) {
  with_sum_rule(problem, [&](auto rule) {
    using Rule = decltype(rule);
    constexpr std::size_t total_bytes = sizeof(typename Rule::Total);
    const SumParams params = sum_params(problem, total_bytes, setup);
    const std::size_t scratch_bytes = total_bytes * params.of_terms.threads.team_size;
    launcher.launch("kograd::scatter::sum_terms", params.of_terms.threads,
                    SumTerms<Rule>{{}, params}, scratch_bytes);
    if (params.chunks > 1) {
      launcher.launch("kograd::scatter::sum_chunks", params.of_chunks.threads,
                      SumChunks<Rule>{{}, params}, scratch_bytes);
    }
  });
}

}  // namespace kograd::impl::scatter::gpu
