/// \file
/// Passes over one long row that need no workspace: radix select, which is the fallback of sample
/// select, and the search for positions.
#pragma once

#include "select/host/job.hpp"

#include <cstdint>

namespace kograd::impl::select::host {

/// The ties of a key in each segment of a row.
using SegmentTies = std::int64_t[max_segments];

template <class Key>
class RowScanner {
 public:
  /// `reader` follows `by_address`, and segments are `segment_length` of its steps.
  RowScanner(const SelectJob<Key>& job, const TileMover<Key>& reader, const ThreadGroup& threads,
             const std::int64_t row, const std::int64_t segment_length)
      : job_(job), reader_(reader), threads_(threads), row_(row), segment_length_(segment_length) {}

  /// Radix select, most significant digit first. On any data it reads the row 3 times for each rank
  /// with 32-bit keys, and 6 times with 64-bit keys.
  Selected<Key> select(Pair<std::int64_t> ranks) const;

  void count_ties(Key key, SegmentTies& ties) const;

  /// The position of the tie of `key` that follows `skip` others in the order of positions.
  std::int64_t find_tie(Key key, std::int64_t skip, const SegmentTies& ties) const;

 private:
  struct Bin;

  template <class Visit>
  void scan(const Range steps, const Visit& visit) const {
    scan_row(reader_, job_.problem.x, row_, steps, visit);
  }

  template <class Count>
  Bin find_bin(const char* label, std::int64_t rank, const Count& count) const;

  const SelectJob<Key>& job_;
  const TileMover<Key>& reader_;
  ThreadGroup threads_;
  std::int64_t row_;
  std::int64_t segment_length_;
};

}  // namespace kograd::impl::select::host
