/// \file
/// A counting sort of the points by *bucket*, which is a range of 2^shift rows of targets. Each
/// *chunk* of consecutive points is sorted by itself, so the indices are read once, and a bucket
/// has one *segment* in every chunk.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "scatter/host/hash_table.hpp"
#include "scatter/host/kernel.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::host {

class SortedPoints {
 public:
  class Segments;

  /// Adds its arrays to `layout`. \pre `whole` spans the problem, and its columns are no line axis.
  SortedPoints(const Tuning& tuning, const ScatterProblem& problem, const IterationSpace& whole,
               const Kernel::Needs& needs, int shift, std::int64_t bucket_count,
               WorkspaceLayout& layout);

  /// Gives the arrays their memory. It comes before all that follows.
  void place_in(std::byte* memory);

  std::int64_t chunk_count() const { return points_.parts(chunk_length_); }

  /// What `sort_chunk` needs for itself.
  std::int64_t scratch_bytes() const;

  /// If `table` has keys, its places stand for the rows of the targets.
  void sort_chunk(std::int64_t chunk, const HashTable& table, std::byte* scratch) const;

  /// Whether the results lie in sorted order until `unsort_results` has had every chunk.
  bool holds_results() const { return is_carried_ && problem_.result; }
  void unsort_results(std::int64_t chunk) const;

  /// In the order of the sorted points.
  Range segment(const std::int64_t chunk, const std::int64_t bucket) const {
    const std::uint32_t* const starts = starts_of(chunk) + bucket;
    return {chunk * chunk_length_ + starts[0], starts[1] - starts[0]};
  }

 private:
  struct Ranked;

  std::uint32_t* starts_of(const std::int64_t chunk) const {
    return starts_ + chunk * (bucket_count_ + 1);
  }

  void rank_points(const TileOrigin& origin, Range rows, const HashTable& table, Ranked ranked,
                   std::uint32_t* counts) const;
  void move_points(const TileOrigin& origin, std::int64_t chunk, Range block, Ranked ranked) const;

  const ScatterProblem& problem_;
  const IterationSpace& whole_;
  Range points_;  ///< Their rows.
  std::int64_t width_;
  int shift_;
  std::int64_t bucket_count_;
  std::int64_t chunk_length_;
  bool is_carried_;  ///< Values and results are sorted along with the cells.
  bool has_notes_;

  struct Layout {
    Placed<std::uint32_t> starts, cells, links;
    Placed<std::byte> values, results;
  } layout_;

  std::uint32_t* starts_ = nullptr;  ///< Of each segment within its chunk.
  std::uint32_t* cells_ = nullptr;   ///< Sorted, and counted from the start of their bucket.

  /// The permutation within each chunk. It says where each point went if `is_carried_`, and
  /// otherwise where it came from.
  std::uint32_t* links_ = nullptr;
  StridedBlock values_;
  StridedBlock results_;
};

/// The points of a tile's bucket in some chunks.
class SortedPoints::Segments final : public PointSource {
 public:
  Segments(const SortedPoints& sorted, const Tile& tile, const Range chunks)
      : sorted_(sorted),
        origin_(tile.origin),
        bucket_(tile.rows.first >> sorted.shift_),
        chunks_(chunks) {}

 private:
  void emit(Direction direction, Receiver receiver) const override;
  void request_segment(Range places) const;

  /// Enters some sorted points of a chunk in the tables, from `entry` on.
  void list(std::int64_t chunk, Range places, std::int64_t entry, PointTables& tables) const;

  Points points(Range places, const PointTables& tables) const;

  const SortedPoints& sorted_;
  const TileOrigin& origin_;
  std::int64_t bucket_;
  Range chunks_;
};

}  // namespace kograd::impl::scatter::host
