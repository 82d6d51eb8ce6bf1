/// \file
/// Exclusive prefix sums of counts, by one team for each column of a table.
#pragma once

#include "primitives/sort/sort_params.hpp"
#include "primitives/team.hpp"
#include "primitives/team_group.hpp"

namespace kograd::impl {

/// Calls `visit(i)` for this thread's contiguous part of the numbers below `count`.
template <class Team, class Visit>
KOGRAD_FUNCTION void for_own_share(const Team& team, const int count, const Visit& visit) {
  const int each = (count + team.size() - 1) >> highest_bit(team.size());
  KOGRAD_NO_UNROLL
  for (int i = team.rank() * each; i < min((team.rank() + 1) * each, count); ++i) {
    visit(i);
  }
}

/// Calls `put(i, sum of get(j) for j < i)` for each `i` below `count`. The last thread returns the
/// total.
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

struct ScanColumns : KernelLimits<64> {
  ScanParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t column = team.number();
    const TeamGroup<Team> group(team, team.scratch());
    const auto total = scan<std::uint64_t>(
        team, group, static_cast<int>(params.rows),
        [&](const int row) { return params.row(row)[column]; },
        [&](const int row, const std::uint64_t before) { params.row(row)[column] = before; });
    if (team.rank() == team.size() - 1) {
      params.row(params.rows)[column] = total;
    }
  }
};

template <class Space>
void scan_columns(const TeamLauncher<Space>& launcher, const ScanParams& params) {
  launcher.launch("kograd::sort::scan", {params.columns, params.team_size}, ScanColumns{{}, params},
                  team_group_scratch_bytes);
}

}  // namespace kograd::impl
