/// \file
/// Selection in a row of which only the keys inside a bracket are at hand.
#pragma once

#include "select/host/grid.hpp"

#include <cstdint>

namespace kograd::impl::cpu {

/// The keys of a row that rank from `tally.up_to_low` to before `tally.below_high`, in any order
/// and perhaps among NaNs. The other ranks of the tally belong to the edges of the bracket.
template <class Key>
struct Sieved {
  Pair<Key> bracket;
  Tally tally;
  Key* keys;
  std::int64_t count;

  static Sieved whole(const KeyCodec<Key>& codec, Key* keys, const std::int64_t count,
                      const std::int64_t values) {
    return {{codec.least, codec.greatest}, {0, 0, values, values, values}, keys, count};
  }

  std::int64_t values() const { return tally.below_high - tally.up_to_low; }

  /// What part of the values lies below a rank of the row.
  float fraction(const std::int64_t rank) const {
    return clamp(static_cast<float>(rank - tally.up_to_low) / static_cast<float>(values()), 0.0F,
                 1.0F);
  }

  bool is_complete() const { return count >= values(); }

  bool holds(const Pair<std::int64_t> ranks) const {
    return tally.below_low <= ranks.lower && ranks.upper < tally.up_to_high;
  }
};

/// Places in ascending order, and where their selections go.
template <class Key>
struct Wanted {
  const Place* places;
  Selected<Key>* selected;
  int count;
  Upcoming upcoming{};  ///< The searches of unsplit targets each ask for a share of it.

  Wanted part(const int first, const int end) const {
    return {places + first, selected + first, end - first};
  }
};

template <class Key>
class SievedSearch {
 public:
  SievedSearch(const TileMover<Key>& reader, const Tuning& tuning)
      : reader_(reader), tuning_(tuning) {}

  /// With scratch on the stack. \pre sieved.holds(ranks)
  Selected<Key> select(const Sieved<Key>& sieved, Pair<std::int64_t> ranks) const;

  /// The keys of scratch that `select_all` needs.
  std::int64_t scratch_size(const std::int64_t count, const int targets) const {
    if (targets == 1) {
      return count / 3 + padding;
    }
    return (targets <= tuning_.unsplit_targets ? 1 : 2) * (count + padding);
  }

  /// Takes time in proportion to the keys times the logarithm of the targets. The keys stay as they
  /// are. \pre The sieve holds every place.
  void select_all(const Sieved<Key>& sieved, const Wanted<Key>& wanted, Key* scratch) const {
    if (wanted.count == 1) {
      *wanted.selected = select(sieved, wanted.places->ranks, scratch, sieved.count / 3, nullptr);
    } else if (wanted.count <= tuning_.unsplit_targets) {
      select_each(sieved, wanted, scratch);
    } else {
      select_by_splitting(sieved, wanted, {scratch + sieved.count + padding, scratch});
    }
  }

 private:
  static constexpr int padding = 2 * max_lanes<Key>;

  Selected<Key> select(const Sieved<Key>& sieved, Pair<std::int64_t> ranks, Key* scratch,
                       std::int64_t scratch_size, const Guess<Key>* guess) const;

  /// `scratch` has room for all keys.
  void select_each(const Sieved<Key>& sieved, const Wanted<Key>& wanted, Key* scratch) const;

  /// `room.upper` is free. `room.lower` is too, or holds the keys.
  void select_by_splitting(const Sieved<Key>& sieved, const Wanted<Key>& wanted,
                           Pair<Key*> room) const;

  const TileMover<Key>& reader_;
  const Tuning& tuning_;
};

}  // namespace kograd::impl::cpu
