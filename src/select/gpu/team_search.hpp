/// \file
/// A team's searches, one for each of its rows, with their histograms in scratch.
#pragma once

#include "core/workspace_layout.hpp"
#include "primitives/atomic.hpp"
#include "primitives/lane_group.hpp"
#include "select/gpu/add_up.hpp"
#include "select/gpu/search.hpp"
#include "select/gpu/sources.hpp"

#include <cstdint>

namespace kograd::impl {

/// Calls `store(place, i)` for each key i that `marks` marks, with the places from `first`.
template <int Size, class Place, class Store>
KOGRAD_FUNCTION void for_each_marked(const std::uint32_t marks, Place first, const Store& store) {
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    if ((marks & (1U << i)) != 0) {
      store(first++, i);
    }
  }
}

template <class Key>
struct Slot {
  Search<Key> search;
  Tally<Key, std::uint32_t> tally;
  Census<std::uint32_t> census;
};

/// The scratch of a TeamSearch.
template <class Key>
struct SearchScratch {
  Placed<Slot<Key>> slots;
  Placed<std::uint32_t> bins;
  int log2_all_bins;  ///< Shared out among the slots in use.

  SearchScratch(WorkspaceLayout& layout, const int max_slots, const int log2_bins)
      : slots(layout.add<Slot<Key>>(max_slots)),
        bins(layout.add<std::uint32_t>((1 << log2_bins) + 1)),
        log2_all_bins(log2_bins) {}
};

template <class Team, class Key>
class TeamSearch {
 public:
  using Lanes = LaneGroup<typename Team::Warp>;

  KOGRAD_FUNCTION TeamSearch(const Team& team, const SearchScratch<Key>& scratch,
                             const int log2_across)
      : team_(team),
        layout_(Layout::of(team, log2_across)),
        slots_(scratch.slots.in(team.scratch())),
        bins_(scratch.bins.in(team.scratch())),
        log2_bins_(scratch.log2_all_bins - log2_across) {}

  KOGRAD_FUNCTION const Layout& layout() const { return layout_; }
  KOGRAD_FUNCTION int log2_bins() const { return log2_bins_; }
  KOGRAD_FUNCTION Slot<Key>& slot(const int number) const { return slots_[number]; }
  KOGRAD_FUNCTION Slot<Key>& mine() const { return slots_[layout_.slot]; }
  KOGRAD_FUNCTION std::uint32_t* bins(const int slot) const { return bins_ + (slot << log2_bins_); }

  /// Collected keys take the place of the histogram.
  KOGRAD_FUNCTION Key* candidates(const int slot) const {
    return reinterpret_cast<Key*>(bins(slot));
  }
  KOGRAD_FUNCTION int capacity() const { return (4 << log2_bins_) / static_cast<int>(sizeof(Key)); }

  /// The threads of this warp that share a row.
  KOGRAD_FUNCTION Lanes row_lanes() const { return Lanes(team_.rank(), layout_.across); }

  /// Calls `visit(lanes, slot)` once for each slot, with a whole warp.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_slot(const Visit& visit) const {
    const Lanes lanes(team_.rank());
    for (int slot = team_.rank() / Lanes::width; slot < layout_.across;
         slot += team_.size() / Lanes::width) {
      visit(lanes, slot);
    }
  }

  /// Clears the histograms. They must not be in use, and a barrier must follow.
  KOGRAD_FUNCTION void clear_bins() const {
    for (int bin = team_.rank(); bin < (layout_.across << log2_bins_); bin += team_.size()) {
      bins_[bin] = 0;
    }
  }

  /// Starts each slot on the `search` that its threads pass.
  KOGRAD_FUNCTION void start(const Search<Key>& search) const {
    team_.barrier();
    if (layout_.place == 0) {
      mine().search = search;
      mine().tally = {};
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
          after_collecting(lanes, search, slot(number).tally, candidates(number));
        } else {
          after_histogram(search, slot(number).tally, find(lanes, number, search.rank), log2_bins_);
        }
        resume(lanes, number, search);
      });
      team_.barrier();
    }
  }

  /// Adds this thread's share of `source` to the histogram or the candidates of its slot.
  template <class Source>
  KOGRAD_FUNCTION void pass(const Source& source) const {
    const Search<Key> search = mine().search;
    const Unsigned<Key> width = distance(search.low, search.high);
    const bool collects = search.collects(capacity());
    const int shift = search.shift(log2_bins_);
    Tally<Key, std::uint32_t> tally;
    if (!search.is_done) {
      layout_.stream(source, [&](const Batch& /*batch*/, const auto& keys) {
        if (collects) {
          collect(keys, search.low, width, tally);
        } else {
          add_to_histogram(keys, search.low, width, shift, tally);
        }
      });
    }
    merge(tally);
  }

  template <int Size>
  KOGRAD_FUNCTION void add_to_histogram(const Key (&keys)[Size], const Key low,
                                        const Unsigned<Key> width, const int shift,
                                        Tally<Key, std::uint32_t>& tally) const {
    std::uint32_t* const counts = bins(layout_.slot);
    const int spare = (layout_.across - layout_.slot) << log2_bins_;
    Unsigned<Key> farthest = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      // Other keys go to a spare bin, which is cheaper than a branch.
      const Unsigned<Key> offset = distance(low, key);
      fetch_add(counts + (offset <= width ? static_cast<int>(offset >> shift) : spare), 1);
      tally.least = min(tally.least, offset);
      // Seen from `high + 1`, the candidates wrap around to the greatest distances.
      farthest = max<Unsigned<Key>>(farthest, offset + ~width);
    }
    if (farthest >= ~width) {
      tally.greatest = max<Unsigned<Key>>(tally.greatest, farthest - ~width);
    }
  }

  /// Adds this thread's tally to that of its slot.
  KOGRAD_FUNCTION void merge(const Tally<Key, std::uint32_t>& tally) const {
    const Lanes lanes = row_lanes();
    const Unsigned<Key> least = lanes.min(tally.least);
    const Unsigned<Key> greatest = lanes.max(tally.greatest);
    const Unsigned<Key> beyond = lanes.min(tally.beyond);
    if (lanes.leads() && least != ~Unsigned<Key>{0}) {
      fetch_min(&mine().tally.least, least);
    }
    if (lanes.leads() && greatest != 0) {
      fetch_max(&mine().tally.greatest, greatest);
    }
    if (lanes.leads() && beyond != ~Unsigned<Key>{0}) {
      fetch_min(&mine().tally.beyond, beyond);
    }
  }

  KOGRAD_FUNCTION Bin find(const Lanes& lanes, const int slot, const std::int64_t rank) const {
    const std::uint32_t* const counts = bins(slot);
    return find_bin<std::uint32_t>(lanes, 1 << log2_bins_, rank,
                                   [&](const int bin) { return counts[bin]; });
  }

  /// Readies a slot, which this warp has advanced to `search`, for the next pass.
  KOGRAD_FUNCTION void resume(const Lanes& lanes, const int number,
                              const Search<Key>& search) const {
    lanes.sync();
    if (lanes.leads()) {
      slot(number).search = search;
      slot(number).tally = {};
    }
    if (!search.is_done && !search.collects(capacity())) {
      for (int bin = lanes.lane(); bin < (1 << log2_bins_); bin += Lanes::width) {
        bins(number)[bin] = 0;
      }
    }
  }

 private:
  KOGRAD_FUNCTION bool all_done() const {
    bool done = true;
    for (int number = 0; number < layout_.across; ++number) {
      done = done && slot(number).search.is_done;
    }
    return done;
  }

  /// A range of one key is not collected: that pass only looks for the next key.
  template <int Size>
  KOGRAD_FUNCTION void collect(const Key (&keys)[Size], const Key low, const Unsigned<Key> width,
                               Tally<Key, std::uint32_t>& tally) const {
    const Key above = step_up(low, width + 1);
    Unsigned<Key> farthest = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      tally.beyond = min(tally.beyond, distance(above, key));
      farthest = max(farthest, distance(above, key));
    }
    if (farthest >= ~width && width != 0) {
      std::uint32_t marks = 0;
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        count_if(distance(above, keys[i]) >= ~width, marks, 1U << i);
      }
      Key* const first =
          candidates(layout_.slot) + fetch_add(&mine().tally.collected, popcount(marks));
      for_each_marked<Size>(marks, first, [&](Key* place, const int i) { *place = keys[i]; });
    }
  }

  const Team& team_;
  Layout layout_;
  Slot<Key>* slots_;
  std::uint32_t* bins_;
  int log2_bins_;
};

}  // namespace kograd::impl
