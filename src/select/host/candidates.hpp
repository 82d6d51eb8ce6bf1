/// \file
/// Finds ranks of a row among the keys inside one bracket. This is the last step of sample select.
/// For a row that fits the cache, the bracket covers all keys.
#pragma once

#include "select/host/grid.hpp"

#include <cstdint>

namespace kograd::impl::select::host {

/// The keys of a row whose ranks run from `counts.up_to_low` to `counts.below_high - 1`. They are
/// in any order, and may be mixed with NaNs. The ranks just outside belong to the two ends of the
/// bracket, as `counts` tells.
template <class Key>
struct Candidates {
  Pair<Key> bracket;
  BracketCounts counts;
  Key* keys;
  std::int64_t count;

  static Candidates whole(const KeyCodec<Key>& codec, Key* keys, const std::int64_t count,
                          const std::int64_t values) {
    return {{codec.least, codec.greatest}, {0, 0, values, values, values}, keys, count};
  }

  std::int64_t values() const { return counts.below_high - counts.up_to_low; }

  /// The fraction of these values that lies below a rank of the whole row.
  float fraction(const std::int64_t rank) const {
    return clamp(static_cast<float>(rank - counts.up_to_low) / static_cast<float>(values()), 0.0F,
                 1.0F);
  }

  bool is_complete() const { return count >= values(); }

  bool holds(const Pair<std::int64_t> ranks) const {
    return counts.below_low <= ranks.lower && ranks.upper < counts.up_to_high;
  }
};

/// The ranks of some queries, in ascending order, and where their selected keys go.
template <class Key>
struct RankQueries {
  const WeightedRanks* wanted;
  Selected<Key>* selected;
  int count;
  Prefetch upcoming{};  ///< Each search in `select_each` prefetches a part of this.

  RankQueries part(const int first, const int end) const {
    return {wanted + first, selected + first, end - first};
  }
};

template <class Key>
class CandidateSearch {
 public:
  CandidateSearch(const TileMover<Key>& reader, const Tuning& tuning)
      : reader_(reader), tuning_(tuning) {}

  /// Uses scratch on the stack. \pre candidates.holds(ranks)
  Selected<Key> select(const Candidates<Key>& candidates, Pair<std::int64_t> ranks) const;

  /// The keys of scratch that `select_all` needs.
  std::int64_t scratch_size(const std::int64_t count, const int queries) const {
    if (queries == 1) {
      return count / 3 + padding;
    }
    return (queries <= tuning_.unsplit_queries ? 1 : 2) * (count + padding);
  }

  /// Multi-selection, in time proportional to the number of keys times the logarithm of the number
  /// of queries. The keys are not reordered. \pre The candidates hold every wanted rank.
  void select_all(const Candidates<Key>& candidates, const RankQueries<Key>& queries,
                  Key* scratch) const {
    if (queries.count == 1) {
      *queries.selected =
          select(candidates, queries.wanted->ranks, scratch, candidates.count / 3, nullptr);
    } else if (queries.count <= tuning_.unsplit_queries) {
      select_each(candidates, queries, scratch);
    } else {
      select_by_splitting(candidates, queries, {scratch + candidates.count + padding, scratch});
    }
  }

 private:
  static constexpr int padding = 2 * max_lanes<Key>;

  Selected<Key> select(const Candidates<Key>& candidates, Pair<std::int64_t> ranks, Key* scratch,
                       std::int64_t scratch_size, const Guess<Key>* guess) const;

  /// Searches all keys for each query in turn. `scratch` has room for all keys.
  void select_each(const Candidates<Key>& candidates, const RankQueries<Key>& queries,
                   Key* scratch) const;

  /// Selects the middle query, partitions the keys at its answer, and recurses on both sides.
  /// `room.upper` is free. `room.lower` is free too, or holds the keys.
  void select_by_splitting(const Candidates<Key>& candidates, const RankQueries<Key>& queries,
                           Pair<Key*> room) const;

  const TileMover<Key>& reader_;
  const Tuning& tuning_;
};

}  // namespace kograd::impl::select::host
