/// \file
/// The kernels of sample select: they give each search a bracket, and count its row against that.
#pragma once

#include "mpi/row_batch.hpp"
#include "select/quantile_gradient.hpp"
#include "select/sampling.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// Writes the keys of each row's sample that lie in this process's part, and zeros for the others.
/// A sum over the processes then gives the whole sample.
template <class Key>
struct DrawSample {
  RowBatch<Key> batch;
  Window window;
  StratifiedSampler sampler;  ///< It samples the whole rows.
  int log2_size;
  Key* sample;

  KOGRAD_FUNCTION void operator()(const std::int64_t place) const {
    const std::int64_t row = place >> log2_size;
    const std::int64_t step = sampler.step(place - (row << log2_size));
    Key key = 0;
    if (window.holds(step)) {
      batch.for_each_element(
          {row, 0, 0, {step - window.first, 1, 1}}, [&](const Element<Key>& element) {
            key = batch.reader.is_value(element) ? element.key : missing_key<Key>();
          });
    }
    sample[place] = key;
  }
};

template <class Key>
KOGRAD_FUNCTION Search<Key> search_in(const Key low, const Key high) {
  return {0, 0, low, max(low, high), max(low, high), UpperRank::absent, ListCoverage::none, false};
}

template <class Key>
struct BracketFromSample {
  Search<Key>* searches;
  KeyCodec<Key> codec;
  std::int64_t rows;
  std::int64_t search_count;
  const Key* edges;             ///< The low edge of each search, then the high edge of each.
  Pair<std::uint32_t> is_open;  ///< One bit for each query whose bracket is open at that end.

  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    const std::int64_t query = search / rows;
    const auto edge = [&](const std::uint32_t open, const std::int64_t place, const Key end) {
      return (open >> query & 1) != 0 ? end : clamp(edges[place], codec.least, codec.greatest);
    };
    searches[search] = search_in(edge(is_open.lower, search, codec.least),
                                 edge(is_open.upper, search_count + search, codec.greatest));
  }
};

/// Without a sample, the bracket runs from the least value of a row to the greatest. Each row has
/// two words, the distances of these from the opposite ends of the keys, so that a maximum finds
/// both.
template <class Key, class Atomics>
struct FindExtremes {
  RowBatch<Key> batch;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.search >= batch.work_map.rows) {  // Only the first query looks.
      return;
    }
    const KeyCodec<Key>& codec = batch.reader.codec;
    Pair<Key> ends{codec.greatest, codec.least};
    batch.for_each_element(work, [&](const Element<Key>& element) {
      if (batch.reader.is_value(element)) {
        ends = {min(ends.lower, element.key), max(ends.upper, element.key)};
      }
    });
    message.maximize<Atomics>(work, 2 * work.row, distance(ends.lower, codec.greatest));
    message.maximize<Atomics>(work, 2 * work.row + 1, distance(codec.least, ends.upper));
  }
};

template <class Key>
struct BracketFromExtremes {
  Search<Key>* searches;
  KeyCodec<Key> codec;
  std::int64_t rows;
  int queries;
  const Word* ends;

  KOGRAD_FUNCTION void operator()(const std::int64_t row) const {
    const Search<Key> search =
        search_in(step_up(codec.greatest, static_cast<Unsigned<Key>>(0 - ends[2 * row])),
                  step_up(codec.least, static_cast<Unsigned<Key>>(ends[2 * row + 1])));
    for (int query = 0; query < queries; ++query) {
      searches[query * rows + row] = search;
    }
  }
};

/// How many values of a work item lie below each end of its bracket.
struct ItemCounts {
  int below_low = 0;
  int up_to_low = 0;
  int up_to_high = 0;
  int values = 0;
};

/// Counts a work item's values into the bins of BracketBin, and stores the keys inside the bracket
/// in its list.
template <class Key, class Atomics>
struct CountBracket {
  RowBatch<Key> batch;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.row >= batch.work_map.rows) {
      return;
    }
    const Key low = batch.searches[work.search].low;
    const Key high = batch.searches[work.search].high;
    List<Key> list = batch.lists.empty(item);
    ItemCounts counts;
    batch.for_each_element(work, [&](const Element<Key>& element) {
      const bool is_value = batch.reader.is_value(element);
      const Key key = element.key;
      count_if(is_value, counts.values);
      count_if(is_value && key < low, counts.below_low);
      if (distance(low, key) <= distance(low, high) && is_value) {
        ++counts.up_to_high;
        if (key == low) {
          ++counts.up_to_low;
        } else if (key != high) {
          list.append(key);
        }
      }
    });
    counts.up_to_low += counts.below_low;
    counts.up_to_high += counts.below_low;
    report(item, work, counts, list.size);
  }

  KOGRAD_FUNCTION void report(const std::int64_t item, const WorkItem& work,
                              const ItemCounts& counts, const int inside) const {
    batch.lists.sizes[item] = inside;
    Word words[bracket_bins] = {};
    batch.packing.add(words, below_bracket, counts.below_low);
    batch.packing.add(words, on_low_edge, counts.up_to_low - counts.below_low);
    batch.packing.add(words, in_bracket, inside);
    batch.packing.add(words, on_high_edge, counts.up_to_high - counts.up_to_low - inside);
    batch.packing.add(words, above_bracket, counts.values - counts.up_to_high);
    const int size = batch.packing.words(bracket_bins);
    for (int i = 0; i < size; ++i) {
      message.add<Atomics>(work, work.search * size + i, words[i]);
    }
  }
};

template <class Key>
struct EnterBracket {
  Search<Key>* searches;
  KeyCodec<Key> codec;
  RankRule rule;
  Divisor rows;
  std::int64_t whole_length;
  Packing packing;
  const Word* counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    searches[search].enter(codec, rule, static_cast<int>(rows.quotient(search)), whole_length,
                           packing, counts + search * packing.words(bracket_bins));
  }
};

}  // namespace kograd::impl::mpi
