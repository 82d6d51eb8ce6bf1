/// \file
/// Lets a team apply items to shared memory in their order, without sorting them.
///
/// A team holds a *batch*, of which each warp has `batch_length` consecutive *steps* of one item a
/// lane. The lanes of a step that have the same destination are *peers*. They find each other as
/// `__match_any_sync` would, and combine their items first. Steps follow each other within a warp,
/// and warps take *turns*. So every destination sees its items in order, at a cost that hardly
/// depends on how many collide.
#pragma once

#include "primitives/batch.hpp"
#include "primitives/scalar.hpp"

#include <cstdint>

namespace kograd::impl {

template <class Team>
KOGRAD_FUNCTION int lane_of(const Team& team) {
  return team.rank() & (Team::Warp::width - 1);
}

template <class Team>
KOGRAD_FUNCTION int warp_of(const Team& team) {
  return static_cast<int>(static_cast<unsigned>(team.rank()) / Team::Warp::width);
}

template <class Team>
KOGRAD_FUNCTION std::uint32_t lanes_before(const Team& team) {
  return (1U << lane_of(team)) - 1;
}

template <class Team>
KOGRAD_FUNCTION std::uint32_t lanes_after(const Team& team) {
  return ~1U << lane_of(team);
}

template <class Team>
KOGRAD_FUNCTION bool is_last_of(const Team& team, const std::uint32_t peers) {
  return peers >> lane_of(team) == 1;
}

/// The position of this thread's first item. Its others follow a warp's width apart.
template <class Team>
KOGRAD_FUNCTION int place_in_batch(const Team& team) {
  return warp_of(team) * Team::Warp::width * batch_length + lane_of(team);
}

/// Which of a thread's items, `Width` apart, are among the next `remaining`.
template <int Width>
KOGRAD_FUNCTION unsigned valid_below(const std::int64_t remaining) {
  const auto items = static_cast<int>(clamp<std::int64_t>(remaining, 0, Width * batch_length));
  return (1U << ceil_div(items, Width)) - 1;
}

/// For each of a thread's items that is `valid`, the lanes of `candidates` with a valid item in
/// that step and the same place, which is below 2^`bits`; for the others, none.
template <class Warp>
KOGRAD_FUNCTION void find_peers(std::uint32_t (&peers)[batch_length],
                                const int (&places)[batch_length], const int bits,
                                const unsigned valid, const std::uint32_t candidates) {
  KOGRAD_UNROLL
  for (std::uint32_t& lanes : peers) {
    lanes = candidates;
  }
  if (Warp::ballot(valid != all_valid) != 0) {
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      peers[k] &= Warp::ballot(has(valid, k)) & (has(valid, k) ? ~0U : 0);
    }
  }
  Warp::match(places, bits, peers);
}

/// Calls `work` in turn `mine` of `turns`. All threads must call it; it ends with a barrier.
template <class Team, class Work>
KOGRAD_FUNCTION void take_turn(const Team& team, const int turns, const int mine,
                               const Work& work) {
  KOGRAD_NO_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    if (turn == mine) {
      work();
    }
    team.barrier();
  }
}

template <class Warp, class T>
KOGRAD_FUNCTION T shuffle_any(T value, const int lane) {
  std::uint32_t words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof(T));
  KOGRAD_UNROLL
  for (std::uint32_t& word : words) {
    word = Warp::shuffle(word, lane);
  }
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Pointer jumping. Combines `total` with that of the lane `link`, of its link, and so on up to a
/// link of -1. It takes as many rounds as the longest chain has bits.
template <class Warp, class Rule>
KOGRAD_FUNCTION typename Rule::Total fold_chain(const Rule& rule, typename Rule::Total total,
                                                int link) {
  while (Warp::ballot(link >= 0) != 0) {
    const int lane = link & (Warp::width - 1);
    const auto earlier = shuffle_any<Warp>(total, lane);
    const int next = Warp::shuffle(link, lane);
    if (link >= 0) {
      total = rule.combine(earlier, total);
      link = next;
    }
  }
  return total;
}

}  // namespace kograd::impl
