/// \file
/// The last step of a partition's gradient. The tiles have written each target's gradient to a
/// table, and here each point gathers from it.
#pragma once

#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/setup.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

template <class Rule>
struct GatherTargetGrads : KernelLimits<sizeof(typename Rule::Number) == 4 ? 64 : 80> {
  GatherGradsParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Number = typename Rule::Number;
    using Tag = typename Rule::Tag;
    if (params.grid.guard.halts()) {
      return;
    }
    const Strip strip = params.grid.strips[thread_number(team)];
    const auto at_points = [&](const int operand) {
      return Spaced{strip.step * params.strides[operand], strip.spacing * params.strides[operand]};
    };
    std::int64_t keys[batch_length];
    Points::Cursor(params.grid.points, strip).find_targets(keys, params.grid.guard);
    unsigned winning = strip.valid;
    if (params.table.tags != nullptr) {
      Tag winners[batch_length];
      load_as<Tag>(winners, params.table.tags, Scaled<std::int64_t>{keys, sizeof(Tag)}, winning);
      [[maybe_unused]] Number values[batch_length];
      if constexpr (needs<Rule> == Needs::order_keys) {
        load(values, params.value, at_points(at_value), winning);
      }
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        auto mine = static_cast<Tag>(strip.step + std::int64_t{k} * strip.spacing + 1);
        if constexpr (needs<Rule> == Needs::order_keys) {
          mine = rule.order_key(values[k]);
        }
        winning &= mine == winners[k] ? ~0U : ~(1U << k);
      }
    }
    Number shares[batch_length];
    load_as<Number>(shares, params.table.shares, Scaled<std::int64_t>{keys, sizeof(Number)},
                    winning);
    store_or_add(shares, params.result, at_points(at_result), strip.valid);
  }
};

template <class Space>
void gather_target_grads(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                         const GatherGradsParams& params) {
  with_grad_rule(problem, [&](auto rule) {
    using Rule = decltype(rule);
    if constexpr (is_unordered(needs<Rule>)) {
      launcher.launch("kograd::scatter::gather_target_grads", params.grid.threads,
                      GatherTargetGrads<Rule>{{}, params, rule});
    }
  });
}

}  // namespace kograd::impl::scatter::gpu
