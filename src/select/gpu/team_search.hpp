/// \file
/// A team's searches, one for each target in each of its rows, with their histograms in scratch.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "primitives/atomic.hpp"
#include "primitives/lane_group.hpp"
#include "select/gpu/add_up.hpp"
#include "select/gpu/search.hpp"
#include "select/gpu/sources.hpp"

#include <cstdint>

namespace kograd::impl {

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
  Tally<Key, std::uint32_t> tally;
  Census<std::uint32_t> census;
};

/// The scratch of a TeamSearch.
template <class Key>
struct SearchScratch {
  Placed<Slot<Key>> slots;
  Placed<std::uint32_t> bins;
  int log2_all_bins;  ///< Shared out among the slots in use.

  /// After the bins of a slot, or the same bin of all rows would lie in one bank. It is spare.
  static constexpr int padding = 2;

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
                             const int log2_across, const int targets = 1)
      : team_(team),
        layout_(Layout::of(team, log2_across)),
        targets_(targets),
        slots_(scratch.slots.in(team.scratch())),
        bins_(scratch.bins.in(team.scratch())),
        all_bins_((1 << scratch.log2_all_bins) + (padding * targets << log2_across)),
        slot_bins_((1 << (scratch.log2_all_bins - log2_across)) / targets & -2) {}

  KOGRAD_FUNCTION const Layout& layout() const { return layout_; }
  KOGRAD_FUNCTION int targets() const { return targets_; }
  KOGRAD_FUNCTION int log2_bins() const { return highest_bit(slot_bins_); }
  KOGRAD_FUNCTION Slot<Key>& slot(const int number) const { return slots_[number]; }
  KOGRAD_FUNCTION Slot<Key>& mine(const int target = 0) const { return slots_[my_slot(target)]; }
  KOGRAD_FUNCTION std::uint32_t* bins(const int slot) const {
    return bins_ + slot * (slot_bins_ + padding);
  }

  /// Collected keys take the place of the histogram.
  KOGRAD_FUNCTION Key* candidates(const int slot) const {
    return reinterpret_cast<Key*>(bins(slot));
  }
  KOGRAD_FUNCTION int capacity() const { return 4 * slot_bins_ / static_cast<int>(sizeof(Key)); }

  /// The threads of this warp that share a row.
  KOGRAD_FUNCTION Lanes row_lanes() const { return Lanes(team_.rank(), layout_.across); }

  /// Calls `visit(lanes, slot)` once for each slot, with a whole warp. Those of a target follow
  /// each other, in the order of the rows.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_slot(const Visit& visit) const {
    const Lanes lanes(team_.rank());
    for (int slot = team_.rank() / Lanes::width; slot < targets_ * layout_.across;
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
    slot(number).tally = {};
  }

  /// Starts each slot of a target on the `search` that its threads pass. All others must be done.
  KOGRAD_FUNCTION void start(const Search<Key>& search, const int target = 0) const {
    team_.barrier();
    if (layout_.place == 0) {
      assign(my_slot(target), search);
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
          const std::uint32_t* const counts = bins(number);
          const Bin bin = find_bin<std::uint32_t>(lanes, 1 << log2_bins(), search.rank,
                                                  [&](const int i) { return counts[i]; });
          after_histogram(search, slot(number).tally, bin, log2_bins());
        }
        resume(lanes, number, search);
      });
      team_.barrier();
    }
  }

  /// Adds this thread's share of `source` to the histograms or the candidates of its slots.
  template <class Source>
  KOGRAD_FUNCTION void pass(const Source& source) const {
    layout_.stream(source, [&](const Batch& /*batch*/, const auto& keys) {
      KOGRAD_NO_UNROLL
      for (int target = 0; target < targets_; ++target) {
        take(keys, my_slot(target));
      }
    });
  }

 private:
  static constexpr int padding = SearchScratch<Key>::padding;

  KOGRAD_FUNCTION int my_slot(const int target) const {
    return target * layout_.across + layout_.slot;
  }

  KOGRAD_FUNCTION bool all_done() const {
    const Lanes lanes(team_.rank());
    bool is_open = false;
    for (int number = lanes.lane(); number < targets_ * layout_.across; number += Lanes::width) {
      is_open = is_open || slot(number).pass.kind != Pass<Key>::idle;
    }
    return !lanes.any(is_open);
  }

  template <int Size>
  KOGRAD_FUNCTION void take(const Key (&keys)[Size], const int number) const {
    const Pass<Key> pass = slot(number).pass;
    Tally<Key, std::uint32_t>& shared = slot(number).tally;
    const Lanes lanes = row_lanes();
    if (lanes.any(pass.kind == Pass<Key>::histogram)) {
      Tally<Key, std::uint32_t> tally;
      if (pass.kind == Pass<Key>::histogram) {
        tally = add_to_histogram(keys, pass, number);
      }
      const Unsigned<Key> least = lanes.min(tally.least);
      const Unsigned<Key> greatest = lanes.max(tally.greatest);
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
  KOGRAD_FUNCTION Tally<Key, std::uint32_t> add_to_histogram(const Key (&keys)[Size],
                                                             const Pass<Key>& pass,
                                                             const int number) const {
    std::uint32_t* const counts = bins(number);
    Tally<Key, std::uint32_t> tally;
    Unsigned<Key> farthest = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      // Other keys go to a spare bin, which is cheaper than a branch.
      const Unsigned<Key> offset = distance(pass.low, key);
      fetch_add(
          counts + (offset <= pass.width ? static_cast<int>(offset >> pass.shift) : slot_bins_), 1);
      tally.least = min(tally.least, offset);
      // Seen from `high + 1`, the candidates wrap around to the greatest distances.
      farthest = max<Unsigned<Key>>(farthest, offset + ~pass.width);
    }
    tally.greatest = farthest >= ~pass.width ? farthest - ~pass.width : 0;
    return tally;
  }

  /// Readies a slot, which this warp has advanced to `search`, for the next pass.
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
  Layout layout_;
  int targets_;
  Slot<Key>* slots_;
  std::uint32_t* bins_;
  int all_bins_;
  int slot_bins_;  // Even, to hold keys. A histogram uses a power of two of them.
};

}  // namespace kograd::impl
