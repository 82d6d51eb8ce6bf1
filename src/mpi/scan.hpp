/// \file
/// What the lanes of a selection work on: x, the probes, and their lists of candidates.
#pragma once

#include "mpi/probe.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// The keys that one lane has kept.
template <class Key>
struct List {
  Key* keys;
  int stride;
  int room;
  int size;  ///< Above `room` once it has overflowed.

  KOGRAD_FUNCTION bool is_complete() const { return size <= room; }

  KOGRAD_FUNCTION void append(const Key key) {
    if (size < room) {
      keys[size * stride] = key;
    }
    ++size;
  }
};

/// The lists of `weave` neighbouring work items alternate in memory, so a warp reads them together.
template <class Key>
struct Lists {
  Key* keys;
  int* sizes;
  int room;
  int weave;  ///< A power of two.

  KOGRAD_FUNCTION List<Key> empty(const std::int64_t item) const {
    const std::int64_t in_weave = item & (weave - 1);
    return {keys + (item - in_weave) * room + in_weave, weave, room, 0};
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
struct Scan {
  Lanes lanes;
  RowIndexer rows;
  std::int64_t first_row;
  SelectReader<Key> reader;
  Probe<Key>* probes;
  Lists<Key> lists;
  Packing packing;

  template <class Visit>
  KOGRAD_FUNCTION void for_each_element(const Lane& lane, const Visit& visit) const {
    const RowOffsets row = rows(first_row + lane.row);
    reader.for_each(row[row_x], row[row_mask], lane.steps, visit);
  }

  /// Calls `visit(key)` for values of the lane, among them those that the probe's lists cover:
  /// from its list if that will do, and else from x.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_candidate(const std::int64_t item, const Lane& lane,
                                          const Cover cover, const Visit& visit) const {
    const List<Key> list = lists.of(item);
    if (cover != Cover::none && list.is_complete()) {
      for (int i = 0; i < list.size; ++i) {
        visit(list.keys[i * list.stride]);
      }
      return;
    }
    for_each_element(lane, [&](const Element<Key>& element) {
      if (reader.is_value(element)) {
        visit(element.key);
      }
    });
  }
};

}  // namespace kograd::impl::distributed
