/// \file
/// Passes over one long row that need no workspace: the fallback, and the search for positions.
#pragma once

#include "select/host/selection.hpp"

#include <cstdint>

namespace kograd::impl::cpu {

/// The ties of a key in each segment of a row.
using SegmentTies = std::int64_t[max_segments];

template <class Key>
class RowScanner {
 public:
  /// `reader` follows `by_address`, and segments are `segment_length` of its steps.
  RowScanner(const Selection<Key>& selection, const TileMover<Key>& reader,
             const ThreadGroup& threads, const std::int64_t row, const std::int64_t segment_length)
      : selection_(selection),
        reader_(reader),
        threads_(threads),
        row_(row),
        segment_length_(segment_length) {}

  /// Selects by histograms of the leading bits, whatever the data: for each rank, 3 reads of the
  /// row with narrow keys and 6 with wide ones.
  Selected<Key> select(Pair<std::int64_t> ranks) const;

  void count_ties(Key key, SegmentTies& ties) const;

  /// The position of the tie of `key` that follows `skip` others in the order of positions.
  std::int64_t find_tie(Key key, std::int64_t skip, const SegmentTies& ties) const;

 private:
  struct Bin;

  template <class Visit>
  void scan(const Range steps, const Visit& visit) const {
    scan_row(reader_, selection_.problem.x, row_, steps, visit);
  }

  template <class Count>
  Bin find_bin(const char* label, std::int64_t rank, const Count& count) const;

  const Selection<Key>& selection_;
  const TileMover<Key>& reader_;
  ThreadGroup threads_;
  std::int64_t row_;
  std::int64_t segment_length_;
};

}  // namespace kograd::impl::cpu
