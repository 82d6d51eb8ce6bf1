/// \file
/// Kernels that find the positions of settled probes, and write the results.
///
/// A position is that of the j-th tie of a key. Each rank counts its ties and learns how many the
/// ranks before it have; the one that then holds the j-th says where.
#pragma once

#include "mpi/scan.hpp"
#include "mpi/tie_tree.hpp"
#include "select/quantile_shares.hpp"
#include "select/result.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// An undefined probe has the key of the NaNs, and the rank 0 among them.
template <class Key>
KOGRAD_FUNCTION bool has_position(const Probe<Key>& probe, const bool skip_nan) {
  return !(probe.is_undefined && skip_nan);
}

/// The tie that a seeker looks for: that of `key` which follows `skip` others in the whole row.
template <class Key>
struct SoughtTie {
  Key key;
  Word skip;

  KOGRAD_FUNCTION SoughtTie(const Probe<Key>& probe, const std::int64_t seeker)
      : key(probe.low), skip(probe.rank) {
    if (seeker % 2 == 1 && probe.upper != Upper::absent) {
      key = probe.reach;
      skip = probe.upper == Upper::within ? skip + 1 : 0;
    }
  }
};

/// Adds the ties of a key to the leaves of one tree, with one atomic for those that share a leaf.
template <class Atomics>
struct LeafCounter {
  Word* leaves;
  std::int64_t leaf = 0;
  Word ties = 0;

  KOGRAD_FUNCTION void add(const std::int64_t next_leaf) {
    if (next_leaf != leaf) {
      flush();
      leaf = next_leaf;
    }
    ++ties;
  }

  KOGRAD_FUNCTION void flush() {
    if (ties != 0) {
      Atomics::add(leaves + leaf, ties);
    }
    ties = 0;
  }
};

template <class Key, class Atomics>
struct CountTies {
  Scan<Key> scan;
  bool skip_nan;
  TieTrees trees;
  Word* nodes;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.row >= scan.lanes.rows) {
      return;
    }
    const Probe<Key> probe = scan.probes[lane.probe];
    if (!has_position(probe, skip_nan) || !may_have_ties(probe, scan.lists.of(item))) {
      return;
    }
    LeafCounter<Atomics> lower{nodes + trees.start(0, 2 * lane.probe)};
    LeafCounter<Atomics> upper{nodes + trees.start(0, 2 * lane.probe + 1)};
    scan.for_each_element(lane, [&](const Element<Key>& element) {
      const bool ties_lower = scan.reader.is_tie(element, probe.low);
      const bool ties_upper = scan.reader.is_tie(element, probe.reach);
      if (ties_lower || ties_upper) {
        const std::int64_t leaf =
            scan.reader.indexer.offset(element.step, element_position) >> trees.leaf_bits;
        if (ties_lower) {
          lower.add(leaf);
        }
        if (ties_upper) {
          upper.add(leaf);
        }
      }
    });
    lower.flush();
    upper.flush();
  }

 private:
  KOGRAD_FUNCTION static bool may_have_ties(const Probe<Key>& probe, const List<Key>& list) {
    bool may = probe.cover != Cover::all || !list.is_complete();
    for (int i = 0; !may && i < list.size; ++i) {
      may = list.keys[i * list.stride] == probe.low || list.keys[i * list.stride] == probe.reach;
    }
    return may;
  }
};

/// Replaces a seeker's word, the ties of earlier ranks, by 1 + its position if that is here, or 0.
template <class Key>
struct Locate {
  Scan<Key> scan;  ///< Its reader walks by position.
  Window window;
  TieTrees trees;
  const Word* nodes;
  Word* words;

  KOGRAD_FUNCTION void operator()(const std::int64_t seeker) const {
    const SoughtTie<Key> sought(scan.probes[seeker / 2], seeker);
    Word skip = sought.skip - words[seeker];  // Wraps if an earlier rank has the tie.
    Word found = 0;
    if (skip < nodes[trees.start(trees.root_level(), seeker)]) {
      const std::int64_t first = find_leaf(trees, nodes, seeker, skip) << trees.leaf_bits;
      const auto count =
          static_cast<int>(min<std::int64_t>(trees.length - first, 1 << trees.leaf_bits));
      const Lane lane{seeker / 2 % scan.lanes.rows, 0, 0, {first, 1, count}};
      scan.for_each_element(lane, [&](const Element<Key>& element) {
        if (scan.reader.is_tie(element, sought.key) && skip-- == 0) {
          found = 1 + window.first + element.step;
        }
      });
    }
    words[seeker] = found;
  }
};

template <class Key>
struct WriteResults {
  ResultWriter<Key> result;
  RankRule rule;
  RowIndexer rows;
  std::int64_t first_row;
  Divisor row_count;
  const Probe<Key>* probes;
  const Word* positions;  ///< As Locate leaves them, if they are wanted.

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    const Probe<Key> probe = probes[number];
    const auto target = static_cast<int>(row_count.quotient(number));
    const RowOffsets row =
        result.of_target(rows(first_row + number - target * row_count.value()), target);
    if (target == 0) {
      result.write_count(row, probe.values);
    }
    if (probe.is_undefined) {
      result.write_undefined(row);
    } else {
      result.write_value(row, {probe.low, probe.reach}, rule.place(target, probe.values).weight);
    }
    if (result.wants_positions()) {
      result.write_positions(row, {static_cast<std::int64_t>(positions[2 * number] - 1),
                                   static_cast<std::int64_t>(positions[2 * number + 1] - 1)});
    }
  }
};

}  // namespace kograd::impl::distributed
