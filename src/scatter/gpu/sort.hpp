/// \file
/// Makes the keys and sorts them: a stable radix sort, lowest digit first.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/peers.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/scan.hpp"

namespace kograd::impl::gpu {

template <class Key>
struct MakeKeys : Bounds<64> {
  Stream stream;
  Key* keys;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const Strip strip = stream.strips[thread_number(team)];
    std::int64_t targets[batch_length];
    Points::Cursor(stream.points, strip).find_targets(targets, strip.valid, stream.guard);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(strip.valid, k)) {
        keys[strip.step + (k << strip.spacing_bits)] = static_cast<Key>(targets[k]);
      }
    }
  }
};

/// One thread's keys of a batch, in one pass.
template <class Key>
class Digits {
 public:
  template <class Team>
  KOGRAD_FUNCTION Digits(const Team& team, const SortPlan::Passes& passes, const int pass,
                         const std::int64_t batch)
      : first(batch * team.size() * batch_length + place_in_batch(team)),
        valid(valid_below<Team::Warp::width>(passes.size - first)),
        shift_(passes.low_bit + pass * passes.digit_bits),
        mask_(passes.bins() - 1) {
    constexpr std::int64_t size = sizeof(Key);
    load_as<Key>(keys, passes.keys[pass % 2], Spaced{first * size, Team::Warp::width * size}, valid);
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
struct CountDigits : Bounds<sizeof(Key) == 4 ? 32 : 64, max_team_warps> {
  SortPlan::Passes passes;
  int pass;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const counts = reinterpret_cast<std::uint32_t*>(team.scratch());
    for (int bin = team.rank(); bin < passes.bins(); bin += team.size()) {
      counts[bin] = 0;
    }
    const std::int64_t first = team.number() * passes.group_batches;
    for (std::int64_t batch = first; batch < min(first + passes.group_batches, passes.batches.teams);
         ++batch) {
      const Digits<Key> digits(team, passes, pass, batch);
      for (int bin = team.rank(); bin < passes.bins(); bin += team.size()) {
        passes.counts_in_group[batch * passes.bins() + bin] = counts[bin];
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
    for (int bin = team.rank(); bin < passes.bins(); bin += team.size()) {
      passes.groups.row(team.number())[bin] = counts[bin];
    }
  }
};

/// Sorts a batch in scratch, so that the keys of one digit leave it side by side.
template <class Key, class Payload>
struct MoveBatches : Bounds<sizeof(Key) + sizeof(Payload) == 8 ? KOGRAD_SORT_REGS : 64, max_team_warps> {
  struct Scratch {
    Placed<std::byte> group;
    Placed<std::uint32_t> starts;  ///< Of each bin in the batch; its count before that.
    Placed<Key> shifts;            ///< From a place in the batch to one in the output.
    Placed<Payload> stage;         ///< Holds the keys, and then the payloads.
  };

  SortPlan::Passes passes;
  Scratch scratch;
  int pass;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const Digits<Key> digits(team, passes, pass, team.number());
    int places[batch_length];
    rank_in_bins(team, digits, places);
    Payload payloads[batch_length];
    load_payloads<Team::Warp::width>(payloads, digits);
    find_bins(team);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      places[k] += static_cast<int>(scratch.starts.in(team.scratch())[digits[k]]);
    }
    move(team, digits, payloads, places);
  }

 private:
  template <int Width>
  KOGRAD_FUNCTION void load_payloads(Payload (&payloads)[batch_length], const Digits<Key>& digits) const {
    if (pass == 0 && !passes.source) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        payloads[k] = static_cast<Payload>(digits.first + std::int64_t{k} * Width);
      }
      return;
    }
    const std::int64_t stride = pass == 0 ? passes.source_stride : size_of(passes.payload_type);
    load(payloads, {pass == 0 ? passes.source.bytes : passes.payloads[pass % 2], payload_word()},
         Spaced{digits.first * stride, Width * stride}, digits.valid);
  }

  KOGRAD_FUNCTION DType payload_word() const {
    const int size = size_of(passes.payload_type);
    if (sizeof(Payload) == 8) {
      return DType::i64;
    }
    return size == 4 ? DType::i32 : (size == 2 ? DType::i16 : DType::i8);
  }

  /// How many keys of the same digit come before each, in the batch. Leaves the bins' counts.
  template <class Team>
  KOGRAD_FUNCTION void rank_in_bins(const Team& team, const Digits<Key>& digits,
                                    int (&ranks)[batch_length]) const {
    using Warp = typename Team::Warp;
    std::uint32_t* const counts = scratch.starts.in(team.scratch());
    for (int bin = team.rank(); bin < passes.bins(); bin += team.size()) {
      counts[bin] = 0;
    }
    std::uint32_t peers[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const bool is_valid = has(digits.valid, k);
      peers[k] = Warp::match(digits[k], passes.digit_bits) & Warp::ballot(is_valid);
      // Until its turn, the first of the peers keeps their number here.
      ranks[k] = is_valid && (peers[k] & lanes_before(team)) == 0 ? popcount(peers[k]) : 0;
    }
    team.barrier();
    take_turn(team, team.size() / Warp::width, warp_of(team), [&] {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (ranks[k] > 0) {
          ranks[k] = static_cast<int>(fetch_add(&counts[digits[k]], ranks[k]));
        }
        Warp::sync();
      }
    });
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      ranks[k] = Warp::shuffle(ranks[k], lowest_bit(peers[k] | 1U << lane_of(team))) +
                 popcount(peers[k] & lanes_before(team));
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void find_bins(const Team& team) const {
    const TeamGroup<Team> group(team, scratch.group.in(team.scratch()));
    std::uint32_t* const starts = scratch.starts.in(team.scratch());
    Key* const shifts = scratch.shifts.in(team.scratch());
    scan<std::uint32_t>(
        team, group, passes.bins(), [&](const int bin) { return starts[bin]; },
        [&](const int bin, const std::uint32_t start) {
          starts[bin] = start;
          shifts[bin] = 0;
        });
    if (passes.batches.teams > 1) {
      const ScanPlan& groups = passes.groups;
      const std::uint64_t* const before_group = groups.row(
          static_cast<std::uint32_t>(team.number()) / static_cast<std::uint32_t>(passes.group_batches));
      const std::uint32_t* const in_group = passes.counts_in_group + team.number() * passes.bins();
      scan<Key>(
          team, group, passes.bins(),
          [&](const int bin) { return static_cast<Key>(groups.row(groups.rows)[bin]); },
          [&](const int bin, const Key start) {
            shifts[bin] = static_cast<Key>(start + before_group[bin] + in_group[bin] - starts[bin]);
          });
    }
    team.barrier();
  }

  template <class Team>
  KOGRAD_FUNCTION void move(const Team& team, const Digits<Key>& digits,
                            Payload (&payloads)[batch_length],
                            const int (&places)[batch_length]) const {
    constexpr int width = Team::Warp::width;
    Payload* const stage = scratch.stage.in(team.scratch());
    const auto reorder = [&](Payload(&items)[batch_length]) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(digits.valid, k)) {
          stage[places[k]] = items[k];
        }
      }
      team.barrier();
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        items[k] = has(digits.valid, k) ? stage[place_in_batch(team) + k * width] : 0;
      }
      team.barrier();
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
      const auto key = static_cast<Key>(keys[k]);
      to[k] = scratch.shifts.in(team.scratch())[digits.of(key)] + place_in_batch(team) + k * width;
      if (has(digits.valid, k)) {
        reinterpret_cast<Key*>(passes.keys[1 - pass % 2])[to[k]] = key;
      }
    }
    reorder(payloads);
    store(payloads, {passes.payloads[1 - pass % 2], payload_word()},
          Scaled<Key>{to, size_of(payload_word())}, digits.valid);
  }
};

/// All passes in one launch, with the ordinals as payloads: each key counts those before it.
template <class Key>
struct SortFew : Bounds<32, max_team_warps> {
  SortPlan::Passes passes;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const keys = reinterpret_cast<Key*>(team.scratch());
    const int mine = team.rank();
    if (mine < passes.size) {
      keys[mine] = reinterpret_cast<const Key*>(passes.keys[0])[mine];
    }
    team.barrier();
    if (mine < passes.size) {
      int place = 0;
      for (int other = 0; other < passes.size; ++other) {
        place += keys[other] < keys[mine] + (other < mine ? 1 : 0) ? 1 : 0;
      }
      reinterpret_cast<Key*>(passes.keys[1])[place] = keys[mine];
      reinterpret_cast<Key*>(passes.payloads[1])[place] = mine;
    }
  }
};

template <class Key, class Payload, class Space>
void sort_as(const Space& space, const SortPlan& plan) {
  const SortPlan::Passes& passes = plan.passes;
  launch(space, "kograd::scatter::keys", plan.stream.threads,
         MakeKeys<Key>{{}, plan.stream, reinterpret_cast<Key*>(passes.keys[0])});
  WorkspaceLayout layout(scratch_alignment);
  const typename MoveBatches<Key, Payload>::Scratch scratch{
      layout.add<std::byte>(team_group_scratch_bytes), layout.add<std::uint32_t>(passes.bins()),
      layout.add<Key>(passes.bins()), layout.add<Payload>(passes.batches.team_size * batch_length)};
  if (passes.are_few) {
    launch(space, "kograd::scatter::sort_few", {1, passes.batches.team_size}, SortFew<Key>{{}, passes},
           passes.size * sizeof(Key));
    return;
  }
  for (int pass = 0; pass < passes.count; ++pass) {
    if (passes.batches.teams > 1) {
      launch(space, "kograd::scatter::count_digits", {passes.groups.rows, passes.batches.team_size},
             CountDigits<Key>{{}, passes, pass}, passes.bins() * sizeof(std::uint32_t));
      scan_columns(space, passes.groups);
    }
    launch(space, "kograd::scatter::move_batches", passes.batches,
           MoveBatches<Key, Payload>{{}, passes, scratch, pass}, layout.bytes());
  }
}

template <class Space>
void sort(const Space& space, const SortPlan& plan) {
  if (plan.passes.has_wide_keys) {
    sort_as<std::uint64_t, std::int64_t>(space, plan);
  } else if (size_of(plan.passes.payload_type) == 8) {
    sort_as<std::uint32_t, std::int64_t>(space, plan);
  } else {
    sort_as<std::uint32_t, std::int32_t>(space, plan);
  }
}

}  // namespace kograd::impl::gpu
