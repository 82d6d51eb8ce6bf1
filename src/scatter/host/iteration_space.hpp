/// \file
/// Finds the elements of every operand, and the targets of the points, in a part of a problem.
#pragma once

#include "scatter/host/loop_nest.hpp"
#include "scatter/host/points.hpp"

#include <cstdint>

namespace kograd::impl::scatter::host {

/// Each operand's strides over one block of the problem. The block may span only part of the batch
/// axes, and is then reused at several origins.
class IterationSpace {
 public:
  enum class Numbering : std::uint8_t {
    /// Cells count the targets, and the operands at the targets are indexed by cell.
    cells,
    /// A cell is an offset in `x`, and all operands are indexed by point.
    offsets,
  };

  IterationSpace(const ScatterProblem& problem, const LoopNest& nest, Numbering numbering,
                 const Step& step);

  std::int64_t point_rows() const { return point_rows_; }
  std::int64_t target_rows() const { return target_rows_; }
  const Axis& columns() const { return columns_; }
  const StridedIndexer<1>& indexer(const int part) const { return indexers_[part]; }
  bool is_row_wise() const { return columns_.extent > 1 && columns_.role == Role::slice; }

  /// Whether whole rows should be written past the caches.
  bool is_streamed() const { return is_streamed_; }

  /// The pitch at which strips of `out` of this width can serve as the cells, or 0 if they cannot.
  std::int64_t pitch_of_out(std::int64_t width) const;

 private:
  friend class TileOrigin;

  const ScatterProblem& problem_;
  BadIndexFlag& bad_index_;
  Numbering numbering_;
  bool is_streamed_;
  Axis columns_;
  std::int64_t point_rows_;
  std::int64_t target_rows_ = 0;
  std::int64_t run_length_;  ///< No indexer of the points has a shorter run.
  /// The indices, the values and the results each have one axis, or two with equal runs.
  bool are_runs_even_;
  std::int64_t slot_strides_[max_rank];
  StridedIndexer<1> indexers_[part::count];
};

/// What the Points of a block refer to.
struct PointTables {
  Table cells;
  Table value;
  Table result;
};

/// An IterationSpace placed at an origin, and narrowed to a strip of its columns.
class TileOrigin {
 public:
  TileOrigin(const IterationSpace& space, const Strides& origin, Range columns);

  const IterationSpace& space() const { return space_; }
  std::int64_t width() const { return width_; }

  /// Where the offsets of the indexer of `part` count from.
  StridedBlock origin_of(int part) const;

  /// Where some rows of an operand lie. \pre There are at most `block_size`, unless they lie in one
  /// run.
  StridedBlock places(int part, Range rows, Table& table) const;

  /// The same elements in the same order, for a BlockBuffer. Short runs become rows, and need no
  /// table.
  StridedBlock elements(int part, Range rows, Table& table) const;

  /// Finds the cells of a block of points. Unless `is_decoded`, they may be the user's raw indices.
  Points locate(Range rows, Table& table, bool is_decoded) const;

  /// The cells of a block, and its places in `value` and `result` if these are there.
  Points points(Range rows, PointTables& tables) const;

  /// Asks for a block of points that lie in strips of lines. Loads look ahead through such strips
  /// by themselves, but only forwards.
  void request_strips(Range rows) const;

  /// The rows whose points fit a block, and the rows that `locate` takes at a time.
  std::int64_t block_rows() const { return block_size / width_; }
  std::int64_t located_rows() const { return space_.is_row_wise() ? block_size : block_rows(); }

  /// Cuts some rows of points into blocks of at most `limit`.
  template <class Visit>
  void for_each_block(const Range rows, const std::int64_t limit, const Visit& visit) const {
    cut(rows, limit, long_run, Direction::forwards, visit);
  }

  /// The same for blocks that go to `points`.
  template <class Visit>
  void for_each_located_block(const Range rows, const Direction direction,
                              const Visit& visit) const {
    cut(rows, located_rows(), space_.are_runs_even_ ? shared_run + 1 : long_run, direction, visit);
  }

  /// The same for `elements` of any number. \pre No indexer has more than two axes.
  template <class Visit>
  void for_each_sheet(const Range rows, const std::int64_t limit, const Visit& visit) const {
    cut(rows, limit, limit, Direction::forwards, visit);
  }

 private:
  /// The first or the last block of some rows. Runs of under `lone_run` elements share a block.
  Range next_block(Range rows, std::int64_t limit, std::int64_t lone_run,
                   Direction direction) const;

  template <class Visit>
  void cut(Range rows, const std::int64_t limit, const std::int64_t lone_run,
           const Direction direction, const Visit& visit) const {
    while (rows.count > 0) {
      const Range block = next_block(rows, limit, lone_run, direction);
      visit(block);
      rows.first += direction == Direction::forwards ? block.count : 0;
      rows.count -= block.count;
    }
  }

  const IterationSpace& space_;
  Strides origin_;
  std::int64_t width_;
};

/// The width of the fewest strips of at most `limit` columns, made about equal.
inline std::int64_t even_strip(const std::int64_t columns, const std::int64_t limit) {
  constexpr std::int64_t unit = 16;
  return min(round_up(ceil_div(columns, ceil_div(columns, limit)), unit), min(limit, columns));
}

/// Shares the points of an IterationSpace among threads, as calls of `visit(origin, rows)`.
template <class Visit>
void for_each_strip(const Step& step, const char* const label, const IterationSpace& space,
                    const std::int64_t strip, const Visit& visit) {
  const Range rows{0, space.point_rows()};
  const Range columns{0, space.columns().extent};
  const std::int64_t length = ceil_div(step.tuning.piece_elements, strip);
  const std::int64_t strips = columns.parts(strip);
  step.threads(rows.count * columns.count)
      .for_each(label, rows.parts(length) * strips, [&](const std::int64_t item, int /*worker*/) {
        visit(TileOrigin(space, {}, columns.part(item % strips, strip)),
              rows.part(item / strips, length));
      });
}

}  // namespace kograd::impl::scatter::host
