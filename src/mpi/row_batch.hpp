/// \file
/// What the work items of a selection operate on: x, the searches, and the lists of candidates.
#pragma once

#include "mpi/search.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// The candidates that one work item has kept.
template <class Key>
struct List {
  Key* keys;
  int stride;
  int room;
  int size;  ///< Exceeds `room` once the list has overflowed.

  KOGRAD_FUNCTION bool is_complete() const { return size <= room; }

  KOGRAD_FUNCTION void append(const Key key) {
    if (size < room) {
      keys[size * stride] = key;
    }
    ++size;
  }
};

/// The lists of `interleave` neighbouring work items alternate in memory, so that a warp's accesses
/// coalesce.
template <class Key>
struct Lists {
  Key* keys;
  int* sizes;
  int room;
  int interleave;  ///< A power of two.

  KOGRAD_FUNCTION List<Key> empty(const std::int64_t item) const {
    const std::int64_t in_group = item & (interleave - 1);
    return {keys + (item - in_group) * room + in_group, interleave, room, 0};
  }

  KOGRAD_FUNCTION List<Key> of(const std::int64_t item) const {
    List<Key> list = empty(item);
    list.size = sizes[item];
    return list;
  }
};

template <class Key>
using SelectReader = Reader<Key, element_x, element_mask>;

/// A batch of rows, from step `first_row` of `rows` on.
template <class Key>
struct RowBatch {
  WorkMap work_map;
  RowIndexer rows;
  std::int64_t first_row;
  SelectReader<Key> reader;
  Search<Key>* searches;
  Lists<Key> lists;
  Packing packing;

  template <class Visit>
  KOGRAD_FUNCTION void for_each_element(const WorkItem& work, const Visit& visit) const {
    const RowOffsets row = rows(first_row + work.row);
    reader.for_each(row[row_x], row[row_mask], work.steps, visit);
  }

  /// Calls `visit(key)` for the work item's candidates. They come from its list if that is usable.
  /// Otherwise it visits all of the work item's values in x.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_candidate(const std::int64_t item, const WorkItem& work,
                                          const ListCoverage coverage, const Visit& visit) const {
    const List<Key> list = lists.of(item);
    if (coverage != ListCoverage::none && list.is_complete()) {
      for (int i = 0; i < list.size; ++i) {
        visit(list.keys[i * list.stride]);
      }
      return;
    }
    for_each_element(work, [&](const Element<Key>& element) {
      if (reader.is_value(element)) {
        visit(element.key);
      }
    });
  }
};

}  // namespace kograd::impl::mpi
