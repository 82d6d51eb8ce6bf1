/// \file
/// The sizes of a selection in long rows, and what it keeps in the workspace.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "select/host/selection.hpp"

#include <atomic>
#include <cstdint>

namespace kograd::impl::cpu {

/// The most rows that are read together.
template <class Key>
inline constexpr std::int64_t max_width = long_tile_bytes / sizeof(Key);

/// Collects from all threads the keys strictly inside a bracket, its *survivors*.
template <class Key>
struct alignas(cache_line_bytes) Sieve {
  Pair<Key> bracket;
  Key* keys;
  std::uint8_t* sources;  ///< The segment of each survivor, unless null.
  Tally* tallies;         ///< One for each segment.
  std::int64_t room;
  std::atomic<std::int64_t> survivors{0};  ///< Goes on counting when they no longer fit.
  bool is_done = false;                    ///< Whether its target is written.
};

/// A row in progress occupies a *slot* of the workspace. Its targets, in ascending order, take
/// *turns*, each of which reads the row once and fills a sieve for each of its targets.
template <class Key>
struct LongPlan {
  LongPlan(const Selection<Key>& selection, const Grid& grid);

  int turn_size;
  std::int64_t sample_size;
  std::int64_t rooms[RankRule::max_targets];  ///< For the survivors of each target.
  bool filters_twice;                         ///< Whether the survivors go through second sieves.
  std::int64_t segment_length;
  std::int64_t segments;
  std::int64_t width;  ///< Rows that are read together.
  std::int64_t slots;
  bool shares_rows;  ///< Whether the threads work on the same rows, or each on its own.

  Placed<Pair<Key>> brackets;  ///< One for each target.
  Placed<Sieve<Key>> sieves;   ///< One for each target of a turn, then as many for a second filter.
  Placed<Tally> tallies;
  Placed<Key> keys;  ///< The sample, and then the survivors of each turn.
  Placed<std::uint8_t> sources;
  Placed<Key> second_keys;
  std::int64_t slot_bytes;

 private:
  void cut_segments(const Selection<Key>& selection);

  /// Returns whether the survivors have all the room they need in a slot of `limit` bytes.
  bool size_rooms(const Selection<Key>& selection, std::int64_t limit);

  /// The most keys that the sieves of a turn take.
  std::int64_t fullest_turn(int targets) const;

  void lay_out(const Selection<Key>& selection, std::int64_t capacity);
};

}  // namespace kograd::impl::cpu
