/// \file
/// Prefix sums of counts.
#pragma once

#include "primitives/team_group.hpp"
#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/plans.hpp"

namespace kograd::impl::gpu {

/// Calls `visit(i)` for this thread's stretch of the numbers below `count`.
template <class Team, class Visit>
KOGRAD_FUNCTION void for_own_share(const Team& team, const int count, const Visit& visit) {
  const int each = (count + team.size() - 1) >> highest_bit(team.size());
  KOGRAD_NO_UNROLL
  for (int i = team.rank() * each; i < min((team.rank() + 1) * each, count); ++i) {
    visit(i);
  }
}

/// Calls `put(i, sum of get before i)` for each thread's own share. The last returns the total.
template <class Count, class Team, class Get, class Put>
KOGRAD_FUNCTION Count scan(const Team& team, const TeamGroup<Team>& group, const int count,
                           const Get& get, const Put& put) {
  Count mine = 0;
  for_own_share(team, count, [&](const int i) { mine += get(i); });
  Count before = group.sum_so_far(mine) - mine;
  for_own_share(team, count, [&](const int i) {
    const Count next = before + get(i);
    put(i, before);
    before = next;
  });
  return before;
}

struct ScanColumns : Bounds<64> {
  ScanPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t column = team.number();
    const TeamGroup<Team> group(team, team.scratch());
    const auto total = scan<std::uint64_t>(
        team, group, static_cast<int>(plan.rows),
        [&](const int row) { return plan.row(row)[column]; },
        [&](const int row, const std::uint64_t before) { plan.row(row)[column] = before; });
    if (team.rank() == team.size() - 1) {
      plan.row(plan.rows)[column] = total;
    }
  }
};

template <class Space>
void scan_columns(const TeamLauncher<Space>& launcher, const ScanPlan& plan) {
  launch(launcher, "kograd::scatter::scan", {plan.columns, plan.team_size}, ScanColumns{{}, plan},
         team_group_scratch_bytes);
}

}  // namespace kograd::impl::gpu
