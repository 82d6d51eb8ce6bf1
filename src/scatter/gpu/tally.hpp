/// \file
/// Adds integers by atomics, which is exact in any order.
///
/// Atomics queue at a crowded target. So a team keeps a table of totals in scratch, for targets of
/// its first batch: the more points a target has, the likelier it is to get a place there.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::gpu {

template <class Number>
struct Tally : Bounds<64> {
  using Bits = std::make_unsigned_t<Number>;

  /// Scratch has fast atomics for 32 bits only, so a total is kept in halves.
  struct Table {
    std::int64_t* targets;
    std::uint32_t* low;
    std::uint32_t* high;
    std::uint32_t multiplier;  ///< Another in each team, so that no two targets always collide.
    int shift;

    KOGRAD_FUNCTION int place_of(const std::int64_t target) const {
      return static_cast<int>(static_cast<std::uint32_t>(target >> 2) * multiplier >> shift);
    }
  };

  static constexpr int place_bytes = sizeof(std::int64_t) + 2 * sizeof(std::uint32_t);
  static constexpr std::int64_t no_target = 1;  ///< No integer lies at an odd offset.

  TallyPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const Stream& stream = plan.direct.stream;
    if (stream.guard.halts()) {
      return;
    }
    const Table table = empty_table(team);
    KOGRAD_NO_UNROLL
    for (int round = 0; round < plan.rounds; ++round) {
      const Strip strip =
          stream.strips[(team.number() * plan.rounds + round) * team.size() + team.rank()];
      const Points::Cursor at(stream.points, strip);
      Number values[batch_length];
      load_as<Number>(values, plan.direct.point.bytes, at[DirectPlan::at_point], strip.valid);
      std::int64_t targets[batch_length];
      at.find_targets(targets, stream.guard);
      if (round == 0) {
        claim_places(team, table, targets, strip.valid);
      }
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        add(table, targets[k], static_cast<Bits>(values[k]));
      }
    }
    team.barrier();
    for (int place = team.rank(); place < team.size() * batch_length; place += team.size()) {
      add_to_target(table.targets[place],
                    static_cast<Bits>(std::uint64_t{table.high[place]} << 32 | table.low[place]));
    }
  }

 private:
  /// It has a place for each point of a batch.
  template <class Team>
  KOGRAD_FUNCTION static Table empty_table(const Team& team) {
    const int places = team.size() * batch_length;
    auto* const targets = reinterpret_cast<std::int64_t*>(team.scratch());
    auto* const halves = reinterpret_cast<std::uint32_t*>(targets + places);
    constexpr std::uint32_t golden_ratio = 0x9e3779b1;
    const Table table{targets, halves, halves + places,
                      static_cast<std::uint32_t>(2 * team.number() + 1) * golden_ratio,
                      32 - highest_bit(places)};
    for (int place = team.rank(); place < places; place += team.size()) {
      table.targets[place] = no_target;
      table.low[place] = table.high[place] = 0;
    }
    team.barrier();
    return table;
  }

  /// The last point that bids for a place gets it for its target.
  template <class Team>
  KOGRAD_FUNCTION static void claim_places(const Team& team, const Table& table,
                                           const std::int64_t (&targets)[batch_length],
                                           const unsigned valid) {
    const std::uint32_t first_bid = team.rank() * batch_length + 1;
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(valid, k)) {
        fetch_max(&table.low[table.place_of(targets[k])], first_bid + k);
      }
    }
    team.barrier();
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (table.low[table.place_of(targets[k])] == first_bid + k) {
        table.targets[table.place_of(targets[k])] = targets[k];
      }
    }
    team.barrier();
    for (int place = team.rank(); place < team.size() * batch_length; place += team.size()) {
      table.low[place] = 0;
    }
    team.barrier();
  }

  /// Points that do not exist have the term 0.
  KOGRAD_FUNCTION void add(const Table& table, const std::int64_t target, const Bits term) const {
    const int place = table.place_of(target);
    if (table.targets[place] != target) {
      add_to_target(target, term);
      return;
    }
    const auto low = static_cast<std::uint32_t>(term);
    [[maybe_unused]] const std::uint32_t before = fetch_add(&table.low[place], low);
    if constexpr (sizeof(Bits) == 8) {
      const auto high = static_cast<std::uint32_t>((term >> 32) + (before + low < low ? 1 : 0));
      if (high != 0) {
        fetch_add(&table.high[place], high);
      }
    }
  }

  KOGRAD_FUNCTION void add_to_target(const std::int64_t target, const Bits term) const {
    if (term != 0) {
      fetch_add(&element_at<Bits>(plan.direct.target.bytes, target), term);
    }
  }
};

template <class Space>
void tally(const TeamLauncher<Space>& launcher, const TallyPlan& plan) {
  with_word(plan.direct.target.type, [&](auto word) {
    using Kernel = Tally<decltype(word)>;
    launch(launcher, "kograd::scatter::tally", plan.threads, Kernel{{}, plan},
           std::size_t{Kernel::place_bytes} * batch_length * plan.threads.team_size);
  });
}

}  // namespace kograd::impl::gpu
