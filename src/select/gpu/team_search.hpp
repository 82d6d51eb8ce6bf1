/// \file
/// Radix select by a team. It runs several searches at once, one for each query in each of its
/// rows. Each has a *slot* in shared memory, with its state and its histogram.
#pragma once

#include "primitives/atomic.hpp"
#include "primitives/device.hpp"
#include "primitives/lane_group.hpp"
#include "primitives/workspace_layout.hpp"
#include "select/gpu/radix_search.hpp"
#include "select/gpu/sources.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::select::gpu {

/// Sums `count` over the lanes, and adds the sum to `total` in shared memory with one atomic.
template <class Lanes>
KOGRAD_FUNCTION void reduce_and_add(const Lanes& lanes, const std::uint32_t count,
                                    std::uint32_t& total) {
  const std::uint32_t sum = lanes.sum(count);
  if (lanes.leads() && sum != 0) {
    fetch_add(&total, sum);
  }
}

/// What the next pass of a search does with each key.
template <class Key>
struct Pass {
  enum Kind : std::uint8_t { idle, histogram, collecting, collecting_and_next };

  Key low;
  Unsigned<Key> width;
  std::uint8_t shift;
  Kind kind;
};

template <class Key>
struct Slot {
  Search<Key> search;
  Pass<Key> pass;
  PassSummary<Key, std::uint32_t> summary;
  BracketCounts<std::uint32_t> counts;
};

/// The shared memory of a TeamSearch.
template <class Key>
struct SearchScratch {
  Placed<Slot<Key>> slots;
  Placed<std::uint32_t> bins;
  int log2_all_bins;  ///< The bins that the slots in use divide among them.

  /// Spare bins after those of each slot. Without them, the same bin of every row would lie in one
  /// bank.
  static constexpr int padding = 2;

  /// The most bytes that it takes for `max_slots` slots and `bin_count` bins.
  static constexpr std::size_t max_bytes(const std::size_t max_slots, const std::size_t bin_count) {
    return max_slots * sizeof(Slot<Key>) +
           (bin_count + padding * max_slots) * sizeof(std::uint32_t) + 2 * scratch_alignment;
  }

  SearchScratch(WorkspaceLayout& layout, const int max_slots, const int log2_bins)
      : slots(layout.add<Slot<Key>>(max_slots)),
        bins(layout.add<std::uint32_t>((1 << log2_bins) + padding * max_slots)),
        log2_all_bins(log2_bins) {}
};

template <class Team, class Key>
class TeamSearch {
 public:
  using Lanes = LaneGroup<typename Team::Warp>;

  KOGRAD_FUNCTION TeamSearch(const Team& team, const SearchScratch<Key>& scratch,
                             const int log2_tile_rows, const int queries = 1)
      : team_(team),
        map_(ThreadMap::of(team, log2_tile_rows)),
        queries_(queries),
        slots_(scratch.slots.in(team.scratch())),
        bins_(scratch.bins.in(team.scratch())),
        all_bins_((1 << scratch.log2_all_bins) + (padding * queries << log2_tile_rows)),
        slot_bins_((1 << (scratch.log2_all_bins - log2_tile_rows)) / queries & -2) {}

  KOGRAD_FUNCTION const ThreadMap& thread_map() const { return map_; }
  KOGRAD_FUNCTION int queries() const { return queries_; }
  KOGRAD_FUNCTION int log2_bins() const { return highest_bit(slot_bins_); }
  KOGRAD_FUNCTION Slot<Key>& slot(const int number) const { return slots_[number]; }
  KOGRAD_FUNCTION Slot<Key>& mine(const int query = 0) const { return slots_[my_slot(query)]; }
  KOGRAD_FUNCTION std::uint32_t* bins(const int slot) const {
    return bins_ + slot * (slot_bins_ + padding);
  }

  /// Collected keys reuse the memory of the histogram.
  KOGRAD_FUNCTION Key* candidates(const int slot) const {
    return reinterpret_cast<Key*>(bins(slot));
  }
  KOGRAD_FUNCTION int capacity() const { return 4 * slot_bins_ / static_cast<int>(sizeof(Key)); }

  /// The threads of this warp that share a row.
  KOGRAD_FUNCTION Lanes row_lanes() const { return Lanes(team_.rank(), map_.tile_rows); }

  /// Calls `visit(lanes, slot)` once for each slot, with a whole warp. The slots of one query are
  /// consecutive, in the order of the rows.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_slot(const Visit& visit) const {
    const Lanes lanes(team_.rank());
    for (int slot = team_.rank() / Lanes::width; slot < queries_ * map_.tile_rows;
         slot += team_.size() / Lanes::width) {
      visit(lanes, slot);
    }
  }

  /// Clears the histograms. They must not be in use, and a barrier must follow.
  KOGRAD_FUNCTION void clear_bins() const {
    for (int bin = team_.rank(); bin < all_bins_; bin += team_.size()) {
      bins_[bin] = 0;
    }
  }

  /// Gives a slot its search. One thread calls this.
  KOGRAD_FUNCTION void assign(const int number, const Search<Key>& search) const {
    auto kind = Pass<Key>::histogram;
    if (search.is_done) {
      kind = Pass<Key>::idle;
    } else if (search.collects(capacity())) {
      kind = search.is_pair && search.rank + 1 >= search.count ? Pass<Key>::collecting_and_next
                                                               : Pass<Key>::collecting;
    }
    slot(number).search = search;
    slot(number).pass = {search.low, distance(search.low, search.high),
                         static_cast<std::uint8_t>(search.shift(log2_bins())), kind};
    slot(number).summary = {};
  }

  /// Starts a search for `query` in each row, from the `search` that the row's threads pass. All
  /// other searches must be done.
  KOGRAD_FUNCTION void start(const Search<Key>& search, const int query = 0) const {
    team_.barrier();
    if (map_.thread == 0) {
      assign(my_slot(query), search);
    }
    clear_bins();
    team_.barrier();
  }

  /// Passes over `source` until all searches are done.
  template <class Source>
  KOGRAD_FUNCTION void finish(const Source& source) const {
    while (!all_done()) {
      pass(source);
      team_.barrier();
      for_each_slot([&](const Lanes& lanes, const int number) {
        Search<Key> search = slot(number).search;
        if (search.is_done) {
          return;
        }
        if (search.collects(capacity())) {
          after_collecting(lanes, search, slot(number).summary, candidates(number));
        } else {
          const std::uint32_t* const counts = bins(number);
          const Bin bin = find_bin<std::uint32_t>(lanes, 1 << log2_bins(), search.rank,
                                                  [&](const int i) { return counts[i]; });
          after_histogram(search, slot(number).summary, bin, log2_bins());
        }
        resume(lanes, number, search);
      });
      team_.barrier();
    }
  }

  /// Adds this thread's share of `source` to the histograms or the candidates of its slots.
  template <class Source>
  KOGRAD_FUNCTION void pass(const Source& source) const {
    map_.stream(source, [&](const Batch& /*batch*/, const auto& keys) {
      KOGRAD_NO_UNROLL
      for (int query = 0; query < queries_; ++query) {
        take(keys, my_slot(query));
      }
    });
  }

 private:
  static constexpr int padding = SearchScratch<Key>::padding;

  KOGRAD_FUNCTION int my_slot(const int query) const { return query * map_.tile_rows + map_.row; }

  KOGRAD_FUNCTION bool all_done() const {
    const Lanes lanes(team_.rank());
    bool is_open = false;
    for (int number = lanes.lane(); number < queries_ * map_.tile_rows; number += Lanes::width) {
      is_open = is_open || slot(number).pass.kind != Pass<Key>::idle;
    }
    return !lanes.any(is_open);
  }

  template <int Size>
  KOGRAD_FUNCTION void take(const Key (&keys)[Size], const int number) const {
    const Pass<Key> pass = slot(number).pass;
    PassSummary<Key, std::uint32_t>& shared = slot(number).summary;
    const Lanes lanes = row_lanes();
    if (lanes.any(pass.kind == Pass<Key>::histogram)) {
      PassSummary<Key, std::uint32_t> summary;
      if (pass.kind == Pass<Key>::histogram) {
        summary = add_to_histogram(keys, pass, number);
      }
      const Unsigned<Key> least = lanes.min(summary.least);
      const Unsigned<Key> greatest = lanes.max(summary.greatest);
      if (lanes.leads() && pass.kind == Pass<Key>::histogram && least <= pass.width) {
        fetch_min(&shared.least, least);
        fetch_max(&shared.greatest, greatest);
      }
    }
    if (lanes.any(pass.kind == Pass<Key>::collecting_and_next)) {
      const Unsigned<Key> beyond =
          lanes.min(least_distance(step_up(pass.low, pass.width + 1), keys));
      if (lanes.leads() && pass.kind == Pass<Key>::collecting_and_next) {
        fetch_min(&shared.beyond, beyond);
      }
    }
    // A range of one key is not collected: that pass only looks for the next key.
    if (pass.kind >= Pass<Key>::collecting && pass.width != 0) {
      const std::uint32_t marks = mark_range(keys, {pass.low, step_up(pass.low, pass.width)});
      if (marks != 0) {
        store_marked(keys, marks,
                     candidates(number) + fetch_add(&shared.collected, popcount(marks)));
      }
    }
  }

  template <int Size>
  KOGRAD_FUNCTION PassSummary<Key, std::uint32_t> add_to_histogram(const Key (&keys)[Size],
                                                                   const Pass<Key>& pass,
                                                                   const int number) const {
    std::uint32_t* const counts = bins(number);
    PassSummary<Key, std::uint32_t> summary;
    Unsigned<Key> farthest = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      // Keys outside the range go to a spare bin, which is cheaper than a branch.
      const Unsigned<Key> offset = distance(pass.low, key);
      fetch_add(
          counts + (offset <= pass.width ? static_cast<int>(offset >> pass.shift) : slot_bins_), 1);
      summary.least = min(summary.least, offset);
      // Measured from `high + 1` with wrapping, the candidates have the greatest distances.
      farthest = max<Unsigned<Key>>(farthest, offset + ~pass.width);
    }
    summary.greatest = farthest >= ~pass.width ? farthest - ~pass.width : 0;
    return summary;
  }

  /// Prepares a slot for the next pass, after this warp has advanced it to `search`.
  KOGRAD_FUNCTION void resume(const Lanes& lanes, const int number,
                              const Search<Key>& search) const {
    lanes.sync();
    if (lanes.leads()) {
      assign(number, search);
    }
    if (!search.is_done && !search.collects(capacity())) {
      for (int bin = lanes.lane(); bin < (1 << log2_bins()); bin += Lanes::width) {
        bins(number)[bin] = 0;
      }
    }
  }

  const Team& team_;
  ThreadMap map_;
  int queries_;
  Slot<Key>* slots_;
  std::uint32_t* bins_;
  int all_bins_;
  // Even, so that they can hold 64-bit keys. A histogram uses a power of two of them.
  int slot_bins_;
};

}  // namespace kograd::impl::select::gpu
