/// \file
/// The parameters of sample select, and the layout of its workspace.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "select/host/job.hpp"

#include <atomic>
#include <cstdint>

namespace kograd::impl::select::host {

/// The most rows that are read together.
template <class Key>
inline constexpr std::int64_t max_width = long_tile_bytes / sizeof(Key);

/// Collects the candidates of one query from all threads: the keys strictly inside its bracket.
template <class Key>
struct alignas(cache_line_bytes) CandidateBuffer {
  Pair<Key> bracket;
  Key* keys;
  /// The segment that each candidate came from. Null if no positions are wanted.
  std::uint8_t* sources;
  BracketCounts* segment_counts;  ///< One for each segment.
  std::int64_t room;
  /// Their number, which keeps growing after `room` is full.
  std::atomic<std::int64_t> candidates{0};
  bool is_done = false;  ///< Whether the result of its query has been written.
};

/// Each row in progress has one *slot* of the workspace. Its queries are taken in ascending order,
/// `queries_per_read` at a time. Each read of the row fills one CandidateBuffer for each of those.
template <class Key>
struct SampleSelectParams {
  SampleSelectParams(const SelectJob<Key>& job, const Grid& grid);

  int queries_per_read;
  std::int64_t sample_size;
  std::int64_t rooms[RankRule::max_queries];  ///< The capacity of each query's buffer, in keys.
  bool filters_twice;  ///< Whether the candidates are filtered into second buffers.
  std::int64_t segment_length;
  std::int64_t segments;
  std::int64_t width;  ///< Rows that are read together.
  std::int64_t slots;
  bool shares_rows;  ///< Whether the threads work on the same rows, or each on its own.

  Placed<Pair<Key>> brackets;  ///< One for each query.
  /// One for each query of a read, then as many for the second filter.
  Placed<CandidateBuffer<Key>> buffers;
  Placed<BracketCounts> segment_counts;
  Placed<Key> keys;  ///< First the sample, and then the candidates of each read.
  Placed<std::uint8_t> sources;
  Placed<Key> second_keys;
  std::int64_t slot_bytes;

 private:
  void cut_segments(const SelectJob<Key>& job);

  /// Sets the sample size and the capacities for a slot of `limit` bytes. Returns whether the
  /// candidates get all the room that they need.
  bool size_rooms(const SelectJob<Key>& job, std::int64_t limit);

  /// The largest total capacity of the buffers of one read.
  std::int64_t most_candidates_per_read(int queries) const;

  void lay_out(const SelectJob<Key>& job, std::int64_t capacity);
};

}  // namespace kograd::impl::select::host
