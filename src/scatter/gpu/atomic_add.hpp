/// \file
/// Adds integers by atomics, which is exact in any order. It is a histogram with partial
/// privatisation.
///
/// Atomics serialise at a crowded target. So each team keeps a hash table of totals in shared
/// memory, for targets of its first batch. The more points a target has, the likelier it is to get
/// a place there.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/setup.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter::gpu {

template <class Number>
struct AtomicIntegerAdd : KernelLimits<64> {
  using Bits = std::make_unsigned_t<Number>;

  /// Shared memory has fast atomics for 32 bits only, so a total is kept in two halves.
  struct Table {
    std::int64_t* targets;
    std::uint32_t* low;
    std::uint32_t* high;
    std::uint32_t multiplier;  ///< It differs by team, so that no two targets always collide.
    int shift;

    KOGRAD_FUNCTION int place_of(const std::int64_t target) const {
      return static_cast<int>(static_cast<std::uint32_t>(target >> 2) * multiplier >> shift);
    }
  };

  static constexpr int place_bytes = sizeof(std::int64_t) + 2 * sizeof(std::uint32_t);
  static constexpr std::int64_t no_target = 1;  ///< No integer lies at an odd offset.

  AtomicAddParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const StripLaunch& grid = params.direct.grid;
    if (grid.guard.halts()) {
      return;
    }
    const Table table = empty_table(team);
    KOGRAD_NO_UNROLL
    for (int round = 0; round < params.rounds; ++round) {
      const Strip strip =
          grid.strips[(team.number() * params.rounds + round) * team.size() + team.rank()];
      const Points::Cursor at(grid.points, strip);
      Number values[batch_length];
      load_as<Number>(values, params.direct.point.bytes, at[DirectParams::at_point], strip.valid);
      std::int64_t targets[batch_length];
      at.find_targets(targets, grid.guard);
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
      fetch_add(&element_at<Bits>(params.direct.target.bytes, target), term);
    }
  }
};

template <class Space>
void add_integers(const TeamLauncher<Space>& launcher, const AtomicAddParams& params) {
  with_register_word(params.direct.target.type, [&](auto word) {
    using Kernel = AtomicIntegerAdd<decltype(word)>;
    launcher.launch("kograd::scatter::atomic_add", params.threads, Kernel{{}, params},
                    std::size_t{Kernel::place_bytes} * batch_length * params.threads.team_size);
  });
}

}  // namespace kograd::impl::scatter::gpu
