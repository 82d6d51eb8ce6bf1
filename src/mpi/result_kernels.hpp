/// \file
/// The kernels that find the positions of the selected keys, and write the results.
///
/// A position is that of the j-th tie of a key. Each search has two *lookups*, one for each of its
/// ranks. Each process counts its ties, and learns from an exclusive scan how many the processes
/// before it have. The one that holds the j-th tie then reports its position.
#pragma once

#include "mpi/row_batch.hpp"
#include "mpi/tie_tree.hpp"
#include "select/quantile_gradient.hpp"
#include "select/result.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// An undefined search has the key of NaN and the rank 0, which finds the first NaN.
template <class Key>
KOGRAD_FUNCTION bool has_position(const Search<Key>& search, const bool skip_nan) {
  return !(search.is_undefined && skip_nan);
}

/// The tie that a lookup is for: the one of `key` that follows `skip` others in the whole row.
template <class Key>
struct SoughtTie {
  Key key;
  Word skip;

  KOGRAD_FUNCTION SoughtTie(const Search<Key>& search, const std::int64_t lookup)
      : key(search.low), skip(search.rank) {
    if (lookup % 2 == 1 && search.upper != UpperRank::absent) {
      key = search.upper_limit;
      skip = search.upper == UpperRank::within ? skip + 1 : 0;
    }
  }
};

/// Adds ties to the leaves of one tree, with one atomic for consecutive ties in the same leaf.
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
  RowBatch<Key> batch;
  bool skip_nan;
  TieTrees trees;
  Word* nodes;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.row >= batch.work_map.rows) {
      return;
    }
    const Search<Key> search = batch.searches[work.search];
    if (!has_position(search, skip_nan) || !may_have_ties(search, batch.lists.of(item))) {
      return;
    }
    LeafCounter<Atomics> lower{nodes + trees.start(0, 2 * work.search)};
    LeafCounter<Atomics> upper{nodes + trees.start(0, 2 * work.search + 1)};
    batch.for_each_element(work, [&](const Element<Key>& element) {
      const bool ties_lower = batch.reader.is_tie(element, search.low);
      const bool ties_upper = batch.reader.is_tie(element, search.upper_limit);
      if (ties_lower || ties_upper) {
        const std::int64_t leaf =
            batch.reader.indexer.offset(element.step, element_position) >> trees.leaf_bits;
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
  KOGRAD_FUNCTION static bool may_have_ties(const Search<Key>& search, const List<Key>& list) {
    bool may = search.coverage != ListCoverage::all || !list.is_complete();
    for (int i = 0; !may && i < list.size; ++i) {
      may = list.keys[i * list.stride] == search.low ||
            list.keys[i * list.stride] == search.upper_limit;
    }
    return may;
  }
};

/// On entry, the word of a lookup is the number of ties on earlier ranks. It is replaced by 1 plus
/// the position if that lies on this rank, and by 0 otherwise.
template <class Key>
struct Locate {
  RowBatch<Key> batch;  ///< Its reader follows the order of positions.
  Window window;
  TieTrees trees;
  const Word* nodes;
  Word* words;

  KOGRAD_FUNCTION void operator()(const std::int64_t lookup) const {
    const SoughtTie<Key> sought(batch.searches[lookup / 2], lookup);
    Word skip = sought.skip - words[lookup];  // Wraps if an earlier rank has the tie.
    Word found = 0;
    if (skip < nodes[trees.start(trees.root_level(), lookup)]) {
      const std::int64_t first = find_leaf(trees, nodes, lookup, skip) << trees.leaf_bits;
      const auto count =
          static_cast<int>(min<std::int64_t>(trees.length - first, 1 << trees.leaf_bits));
      const WorkItem work{lookup / 2 % batch.work_map.rows, 0, 0, {first, 1, count}};
      batch.for_each_element(work, [&](const Element<Key>& element) {
        if (batch.reader.is_tie(element, sought.key) && skip-- == 0) {
          found = 1 + window.first + element.step;
        }
      });
    }
    words[lookup] = found;
  }
};

template <class Key>
struct WriteResults {
  ResultWriter<Key> result;
  RankRule rule;
  RowIndexer rows;
  std::int64_t first_row;
  Divisor row_count;
  const Search<Key>* searches;
  const Word* positions;  ///< As Locate leaves them, if they are wanted.

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    const Search<Key> search = searches[number];
    const auto query = static_cast<int>(row_count.quotient(number));
    const RowOffsets row =
        result.of_query(rows(first_row + number - query * row_count.value()), query);
    if (query == 0) {
      result.write_count(row, search.values);
    }
    if (search.is_undefined) {
      result.write_undefined(row);
    } else {
      result.write_value(row, {search.low, search.upper_limit},
                         rule.weighted_ranks(query, search.values).weight);
    }
    if (result.wants_positions()) {
      result.write_positions(row, {static_cast<std::int64_t>(positions[2 * number] - 1),
                                   static_cast<std::int64_t>(positions[2 * number + 1] - 1)});
    }
  }
};

}  // namespace kograd::impl::mpi
