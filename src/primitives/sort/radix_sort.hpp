/// \file
/// A stable radix sort by key for GPUs, least significant digit first. Each pass counts the digits,
/// scans the counts and scatters the keys. Unlike `Kokkos::sort_by_key`, it promises stability and
/// allocates nothing.
#pragma once

#include "primitives/atomic.hpp"
#include "primitives/fill.hpp"
#include "primitives/peers.hpp"
#include "primitives/sort/scan.hpp"

namespace kograd::impl {

/// One thread's keys of a batch, in one pass.
template <class Key>
class Digits {
 public:
  template <class Team>
  KOGRAD_FUNCTION Digits(const Team& team, const SortParams& params, const int pass,
                         const std::int64_t batch)
      : first(batch * team.size() * batch_length + place_in_batch(team)),
        valid(valid_below<Team::Warp::width>(params.size - first)),
        shift_(params.low_bit + pass * params.digit_bits),
        mask_(params.bins() - 1) {
    constexpr std::int64_t size = sizeof(Key);
    load_as<Key>(keys, params.keys[pass % 2].bytes, Spaced{first * size, Team::Warp::width * size},
                 valid);
  }

  KOGRAD_FUNCTION int of(const Key key) const { return static_cast<int>(key >> shift_) & mask_; }
  KOGRAD_FUNCTION int operator[](const int k) const { return of(keys[k]); }

  std::int64_t first;
  unsigned valid;
  Key keys[batch_length];

 private:
  int shift_;
  int mask_;
};

template <class Key>
struct CountDigits : KernelLimits<sizeof(Key) == 4 ? 32 : 64, max_team_warps> {
  SortParams params;
  int pass;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const counts = reinterpret_cast<std::uint32_t*>(team.pinned_scratch());
    KOGRAD_NO_UNROLL
    for (int bin = team.rank(); bin < params.bins(); bin += team.size()) {
      counts[bin] = 0;
    }
    const std::int64_t first = team.number() << params.group_bits;
    for (std::int64_t batch = first;
         batch < min(first + (1 << params.group_bits), params.batches.teams); ++batch) {
      const Digits<Key> digits(team, params, pass, batch);
      KOGRAD_NO_UNROLL
      for (int bin = team.rank(); bin < params.bins(); bin += team.size()) {
        params.counts_in_group[batch * params.bins() + bin] = counts[bin];
      }
      team.barrier();
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(digits.valid, k)) {
          fetch_add(&counts[digits[k]], 1);
        }
      }
      team.barrier();
    }
    KOGRAD_NO_UNROLL
    for (int bin = team.rank(); bin < params.bins(); bin += team.size()) {
      params.groups.row(team.number())[bin] = counts[bin];
    }
  }
};

/// Sorts a batch in shared memory, so that the keys of one digit are written side by side.
template <class Key, class Payload>
struct ScatterByDigit : KernelLimits<sort_registers, max_team_warps> {
  struct Scratch {
    Placed<std::byte> group;
    Placed<std::uint16_t> starts;  ///< Where each bin starts in the batch.
    Placed<Key> shifts;            ///< From a place in the batch to one in the output.
    /// It holds each warp's counts of the bins, then the keys, then the payloads.
    Placed<std::byte> stage;
  };

  SortParams params;
  Scratch scratch;
  int pass;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    std::byte* const memory = team.pinned_scratch();
    const Digits<Key> digits(team, params, pass, team.number());
    load_shifts(team, memory);
    int bins[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      bins[k] = digits[k];
      pin(bins[k]);
    }
    int places[batch_length];
    std::uint16_t* const of_warp = counts_of(memory, warp_of(team));
    rank_in_warp(team, of_warp, bins, digits.valid, places);
    Payload payloads[batch_length];
    load_payloads<Team::Warp::width>(payloads, digits);
    find_bins(team, memory);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      places[k] += scratch.starts.in(memory)[bins[k]] + of_warp[bins[k]];
    }
    move(team, memory, digits, payloads, places);
  }

 private:
  KOGRAD_FUNCTION std::uint16_t* counts_of(std::byte* const memory, const int warp) const {
    return reinterpret_cast<std::uint16_t*>(scratch.stage.in(memory)) + (warp << params.row_bits());
  }

  /// Where the batch's first key of each bin goes.
  template <class Team>
  KOGRAD_FUNCTION void load_shifts(const Team& team, std::byte* const memory) const {
    const ScanParams& groups = params.groups;
    KOGRAD_NO_UNROLL
    for (int bin = team.rank(); bin < params.bins(); bin += team.size()) {
      scratch.shifts.in(memory)[bin] =
          params.batches.teams == 1
              ? 0
              : static_cast<Key>(groups.row(groups.rows)[bin] +
                                 groups.row(team.number() >> params.group_bits)[bin] +
                                 params.counts_in_group[team.number() * params.bins() + bin]);
    }
  }

  template <int Width>
  KOGRAD_FUNCTION void load_payloads(Payload (&payloads)[batch_length],
                                     const Digits<Key>& digits) const {
    if (pass == 0 && !params.source) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        payloads[k] = static_cast<Payload>(digits.first + std::int64_t{k} * Width);
      }
      return;
    }
    const std::int64_t stride = pass == 0 ? params.source_stride : params.payloads[0].size;
    load(payloads, pass == 0 ? params.source : params.payloads[pass % 2],
         Spaced{digits.first * stride, Width * stride}, digits.valid);
  }

  /// How many keys of its bin come before each key in this warp. Leaves the warp's counts.
  template <class Team>
  KOGRAD_FUNCTION void rank_in_warp(const Team& team, std::uint16_t* const counts,
                                    const int (&bins)[batch_length], const unsigned valid,
                                    int (&order_keys)[batch_length]) const {
    using Warp = typename Team::Warp;
    KOGRAD_NO_UNROLL
    for (int i = lane_of(team); i < 1 << (params.row_bits() - 3); i += Warp::width) {
      reinterpret_cast<WideWord*>(counts)[i] = WideWord{};
    }
    std::uint32_t peers[batch_length];
    find_peers<Warp>(peers, bins, params.digit_bits, valid, ~0U);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      Warp::sync();
      order_keys[k] = counts[bins[k]] + popcount(peers[k] & lanes_before(team));
      Warp::sync();
      if (is_last_of(team, peers[k])) {
        counts[bins[k]] = static_cast<std::uint16_t>(order_keys[k] + 1);
      }
    }
  }

  /// Turns the warps' counts into those of the warps before, and places the bins.
  template <class Team>
  KOGRAD_FUNCTION void find_bins(const Team& team, std::byte* const memory) const {
    std::uint16_t* const starts = scratch.starts.in(memory);
    team.barrier();
    for_own_share(team, params.bins(), [&](const int bin) {
      int sum = 0;
      KOGRAD_UNROLL_BY_8
      for (int warp = 0; warp < team.size() / Team::Warp::width; ++warp) {
        const int count = counts_of(memory, warp)[bin];
        counts_of(memory, warp)[bin] = static_cast<std::uint16_t>(sum);
        sum += count;
      }
      starts[bin] = static_cast<std::uint16_t>(sum);
    });
    scan<std::uint32_t>(
        team, TeamGroup<Team>(team, scratch.group.in(memory)), params.bins(),
        [&](const int bin) { return starts[bin]; },
        [&](const int bin, const std::uint32_t start) {
          starts[bin] = static_cast<std::uint16_t>(start);
          scratch.shifts.in(memory)[bin] -= params.batches.teams == 1 ? 0 : start;
        });
    team.barrier();
  }

  template <class Team>
  KOGRAD_FUNCTION void move(const Team& team, std::byte* const memory, const Digits<Key>& digits,
                            Payload (&payloads)[batch_length],
                            const int (&places)[batch_length]) const {
    constexpr int width = Team::Warp::width;
    auto* const stage = reinterpret_cast<Stored<Payload>*>(scratch.stage.in(memory));
    // Places past the last key hold rubbish, which goes nowhere.
    const auto reorder = [&](Payload(&items)[batch_length]) {
      team.barrier();
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(digits.valid, k)) {
          stage[places[k]].number = items[k];
        }
      }
      team.barrier();
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        items[k] = stage[place_in_batch(team) + k * width].number;
      }
    };
    Payload keys[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      keys[k] = static_cast<Payload>(digits.keys[k]);
    }
    reorder(keys);
    Key to[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      to[k] = scratch.shifts.in(memory)[digits.of(static_cast<Key>(keys[k]))] +
              place_in_batch(team) + k * width;
    }
    reorder(payloads);
    std::byte* const sorted_keys = params.keys[1 - pass % 2].bytes;
    if (sizeof(Payload) == 4 && params.makes_pairs && pass + 1 == params.pass_count) {
      std::uint64_t pairs[batch_length];
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const std::uint32_t pair[2] = {static_cast<std::uint32_t>(keys[k]),
                                       static_cast<std::uint32_t>(payloads[k])};
        __builtin_memcpy(&pairs[k], pair, sizeof(pair));
      }
      store_as<std::uint64_t>(pairs, sorted_keys, Scaled<Key>{to, sizeof(pairs[0])}, digits.valid);
    } else {
      const TypedData& sorted_payloads = params.payloads[1 - pass % 2];
      store_as<Key>(keys, sorted_keys, Scaled<Key>{to, sizeof(Key)}, digits.valid);
      store(payloads, sorted_payloads,
            Scaled<Key>{to, static_cast<std::uint32_t>(sorted_payloads.size)}, digits.valid);
    }
  }
};

/// Sorts a few keys in one launch, with their positions as payloads. Each thread counts the keys
/// that belong before its own.
template <class Key>
struct RankSort : KernelLimits<32, max_team_warps> {
  SortParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const keys = reinterpret_cast<Key*>(team.scratch());
    const int mine = team.rank();
    if (mine < params.size) {
      keys[mine] = reinterpret_cast<const Key*>(params.keys[0].bytes)[mine];
    }
    team.barrier();
    if (mine < params.size) {
      int place = 0;
      for (int other = 0; other < params.size; ++other) {
        place += keys[other] < keys[mine] + (other < mine ? 1 : 0) ? 1 : 0;
      }
      reinterpret_cast<Key*>(params.keys[1].bytes)[place] = keys[mine];
      reinterpret_cast<Key*>(params.payloads[1].bytes)[place] = mine;
    }
  }
};

template <class Key, class Payload, class Space>
void sort_as(const TeamLauncher<Space>& launcher, const SortParams& params) {
  WorkspaceLayout layout(scratch_alignment);
  const typename ScatterByDigit<Key, Payload>::Scratch scratch{
      layout.add<std::byte>(team_group_scratch_bytes), layout.add<std::uint16_t>(params.bins()),
      layout.add<Key>(params.bins()),
      layout.add<std::byte>(
          max(sizeof(Payload) * batch_length * params.batches.team_size,
              sizeof(std::uint16_t) * (params.batches.team_size / Teams<Space>::Warp::width)
                  << params.row_bits()))};
  if (params.are_few) {
    launcher.launch("kograd::sort::rank_sort", {1, params.batches.team_size},
                    RankSort<Key>{{}, params}, params.size * sizeof(Key));
    return;
  }
  for (int pass = 0; pass < params.pass_count; ++pass) {
    if (params.batches.teams > 1) {
      launcher.launch("kograd::sort::count_digits", {params.groups.rows, params.batches.team_size},
                      CountDigits<Key>{{}, params, pass}, params.bins() * sizeof(std::uint32_t));
      scan_columns(launcher, params.groups);
      scan_columns(launcher, {params.groups.row(params.groups.rows), params.bins(), 1,
                              params.groups.team_size});
    }
    launcher.launch("kograd::sort::scatter_by_digit", params.batches,
                    ScatterByDigit<Key, Payload>{{}, params, scratch, pass}, layout.bytes());
  }
}

template <class Space>
void radix_sort(const TeamLauncher<Space>& launcher, const SortParams& params) {
  if (params.keys[0].size == 8) {
    sort_as<std::uint64_t, std::int64_t>(launcher, params);
  } else if (params.payloads[0].size == 8) {
    sort_as<std::uint32_t, std::int64_t>(launcher, params);
  } else {
    sort_as<std::uint32_t, std::int32_t>(launcher, params);
  }
}

}  // namespace kograd::impl
