/// \file
/// Counts and lists the true elements of a mask.
#pragma once

#include "scatter/gpu/peers.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/scan.hpp"

namespace kograd::impl::gpu {

/// Calls `visit(first, set)` for each batch of the team's stretch. Bit `k` of `set` is the element
/// at position `first + k * Warp::width`.
template <class Team, class Visit>
KOGRAD_FUNCTION void for_each_mask_batch(const Team& team, const MaskPlan& plan,
                                         const Visit& visit) {
  constexpr int width = Team::Warp::width;
  const std::int64_t begin = team.number() * plan.stretch;
  const std::int64_t end = min(begin + plan.stretch, plan.walk.size);
  for (std::int64_t batch = begin; batch < end; batch += team.size() * batch_length) {
    const std::int64_t first = batch + place_in_batch(team);
    const unsigned valid = valid_below<width>(end - first);
    unsigned set = 0;
    if (plan.walk.rank == 1 ||
        plan.walk.place_in_run(first) + (batch_length - 1) * width < plan.walk.run_length()) {
      set = load_mask<batch_length>(
          plan.mask, Spaced{plan.walk.offset(first, 0), width * plan.walk.run_stride(0)}, valid);
    } else {
      KOGRAD_NO_UNROLL
      for (int k = 0; has(valid, k); ++k) {
        set |= load_mask<1>(plan.mask, plan.walk(first + std::int64_t{k} * width).of, 1) << k;
      }
    }
    visit(first, set);
  }
}

struct CountMask : Bounds<40> {
  MaskPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    std::uint64_t count = 0;
    if (plan.is_counted_in_words) {
      count = count_words(team);
    } else {
      for_each_mask_batch(
          team, plan, [&](std::int64_t /*first*/, const unsigned set) { count += popcount(set); });
    }
    count = TeamGroup<Team>(team, team.scratch()).sum(count);
    if (team.rank() == 0) {
      *plan.scan.row(team.number()) = count;
    }
  }

 private:
  template <class Team>
  KOGRAD_FUNCTION std::uint64_t count_words(const Team& team) const {
    constexpr int size = sizeof(std::uint64_t);
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const std::int64_t begin = team.number() * plan.stretch;
    const std::int64_t end = min(begin + plan.stretch, plan.walk.size);
    const std::int64_t rest = end - end % size;
    std::uint64_t count = 0;
    KOGRAD_UNROLL_BY_8
    for (std::int64_t at = begin + team.rank() * size; at < rest; at += team.size() * size) {
      const auto bytes = element_at<std::uint64_t>(plan.mask.bytes, at);
      count += popcount((((bytes & low_bits) + low_bits) | bytes) & ~low_bits);
    }
    for (std::int64_t at = rest + team.rank(); at < end; at += team.size()) {
      count += element_at<std::uint8_t>(plan.mask.bytes, at) != 0 ? 1 : 0;
    }
    return count;
  }
};

struct ListMask : Bounds<48> {
  MaskPlan plan;
  IndexErrorSink errors;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const auto found = static_cast<std::int64_t>(*plan.scan.row(plan.scan.rows));
    if (found != plan.count && !(plan.may_stretch && found == 1)) {
      refuse(team, found);
      return;
    }
    if (plan.count == 0) {
      return;
    }
    const TeamGroup<Team> group(team, team.scratch());
    auto listed = static_cast<std::int64_t>(*plan.scan.row(team.number()));
    for_each_mask_batch(team, plan, [&](const std::int64_t first, const unsigned set) {
      const int mine = popcount(set);
      std::int64_t place = listed + group.lanes().from_lane(group.sum_so_far(mine) - mine, 0);
      listed += group.sum(mine);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const std::uint32_t votes = Warp::ballot(has(set, k));
        if (has(set, k)) {
          write(place + popcount(votes & lanes_before(team)),
                first + std::int64_t{k} * Warp::width);
        }
        place += popcount(votes);
      }
    });
  }

 private:
  KOGRAD_FUNCTION void write(const std::int64_t place, std::int64_t position) const {
    KOGRAD_NO_UNROLL
    for (int part = plan.part_count - 1; part > 0; --part) {
      const std::int64_t outer = plan.parts[part].quotient(position);
      plan.lists[part * plan.count + place] = position - outer * plan.parts[part].value();
      position = outer;
    }
    if (plan.part_count > 0) {
      plan.lists[place] = position;
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void refuse(const Team& team, const std::int64_t found) const {
    if (thread_number(team) == 0) {
      plan.guard.notice();
      errors.report(0, found);
    }
    for (std::int64_t i = thread_number(team); i < plan.part_count * plan.count;
         i += plan.threads.teams * team.size()) {
      plan.lists[i] = 0;
    }
  }
};

/// Repeats the only true element.
struct StretchList : Bounds<32> {
  MaskPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t place = thread_number(team);
    if (*plan.scan.row(plan.scan.rows) == 1 && place > 0 && place < plan.count) {
      for (int part = 0; part < plan.part_count; ++part) {
        plan.lists[part * plan.count + place] = plan.lists[part * plan.count];
      }
    }
  }
};

template <class Space>
void count_mask(const Space& space, const MaskPlan& plan) {
  launch(space, "kograd::scatter::count_mask", plan.threads, CountMask{{}, plan},
         team_group_scratch_bytes);
  scan_columns(space, plan.scan);
}

template <class Space>
void list_mask(const Space& space, const MaskPlan& plan, const IndexErrorSink& errors) {
  launch(space, "kograd::scatter::list_mask", plan.threads, ListMask{{}, plan, errors},
         team_group_scratch_bytes);
  if (plan.may_stretch && plan.count > 1) {
    launch(space, "kograd::scatter::stretch_list",
           Threads::for_each_of(plan.count, plan.threads.team_size), StretchList{{}, plan});
  }
}

}  // namespace kograd::impl::gpu
