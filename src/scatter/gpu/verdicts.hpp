/// \file
/// The gradients of the points of a partition, from the verdicts that its tiles have published.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

template <class Rule>
struct ReadVerdicts : Bounds<sizeof(typename Rule::Number) == 4 ? 64 : 80> {
  VerdictsPlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Number = typename Rule::Number;
    using Mark = typename Rule::Mark;
    if (plan.stream.guard.halts()) {
      return;
    }
    const Strip strip = plan.stream.strips[thread_number(team)];
    const auto at_points = [&](const int operand) {
      return Spaced{strip.step * plan.strides[operand], strip.spacing * plan.strides[operand]};
    };
    std::int64_t keys[batch_length];
    Points::Cursor(plan.stream.points, strip).find_targets(keys, plan.stream.guard);
    unsigned takers = strip.valid;
    if (plan.table.marks != nullptr) {
      Mark winners[batch_length];
      load_as<Mark>(winners, plan.table.marks, Scaled<std::int64_t>{keys, sizeof(Mark)}, takers);
      [[maybe_unused]] Number values[batch_length];
      if constexpr (needs<Rule> == Needs::ranks) {
        load(values, plan.value, at_points(at_value), takers);
      }
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        auto mine = static_cast<Mark>(strip.step + std::int64_t{k} * strip.spacing + 1);
        if constexpr (needs<Rule> == Needs::ranks) {
          mine = rule.rank_of(values[k]);
        }
        takers &= mine == winners[k] ? ~0U : ~(1U << k);
      }
    }
    Number shares[batch_length];
    load_as<Number>(shares, plan.table.shares, Scaled<std::int64_t>{keys, sizeof(Number)}, takers);
    store_or_add(shares, plan.result, at_points(at_result), strip.valid);
  }
};

template <class Space>
void read_verdicts(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const VerdictsPlan& plan) {
  with_share_rule(problem, [&](auto rule) {
    using Rule = decltype(rule);
    if constexpr (is_unordered(needs<Rule>)) {
      launch(launcher, "kograd::scatter::read_verdicts", plan.stream.threads,
             ReadVerdicts<Rule>{{}, plan, rule});
    }
  });
}

}  // namespace kograd::impl::gpu
