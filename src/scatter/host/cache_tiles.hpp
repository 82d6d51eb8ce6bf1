/// \file
/// Cache blocking. A *cache tile* has all the targets of some lines or slices, so its points can be
/// read where they lie, without sorting. If there are too few tiles for the threads, their points
/// are cut into pieces with private totals, which are merged in order.
#pragma once

#include "scatter/host/kernel.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::scatter::host {

/// Some rows of points, read where they lie in the user's tensors.
class DirectPoints final : public PointSource {
 public:
  DirectPoints(const TileOrigin& origin, const Range rows) : origin_(origin), rows_(rows) {}

 private:
  void emit(Direction direction, Receiver receiver) const override;

  const TileOrigin& origin_;
  Range rows_;
};

/// A division of a problem into cache tiles, which does not depend on the number of threads.
class CacheTiles {
 public:
  CacheTiles(const Step& step, const ScatterProblem& problem, const Kernel& kernel);

  std::int64_t count() const { return outer_.size() * cuts() * columns_.parts(strip_); }

  /// Whether the state of a tile fits the cache, and whether `out` serves as that state.
  bool fit() const;
  bool are_in_out() const;

  /// Whether that state is small enough for a thread that has the last-level cache to itself.
  bool fit_one_thread() const;

  /// The number of pieces that the points of each tile should be cut into. It is 1 unless the tiles
  /// are few and small, with many points for each cell.
  std::int64_t pieces() const;

  /// Whether clearing and merging their states is little work beside their points.
  bool are_pieces_cheap() const;

  /// Each thread does whole tiles.
  void run(const ThreadGroup& threads) const;

  /// Each piece has a state of its own.
  void run_in_pieces(const ThreadGroup& threads) const;

 private:
  std::int64_t cuts() const { return ceil_div(cut_.extent, batches_per_cut_); }
  std::int64_t cells() const { return space_->target_rows() * strip_; }
  std::int64_t point_state_bytes() const;
  Tile tile(std::int64_t number, std::byte* point_state) const;

  const Step& step_;
  const ScatterProblem& problem_;
  const Kernel& kernel_;
  Range columns_;
  std::int64_t strip_;
  Axis cut_;  ///< The batch axis of which a tile has a part.
  std::int64_t batches_per_cut_ = 1;
  Axes outer_;  ///< The batch axes of which a tile has one step.
  std::optional<IterationSpace> space_;
  std::optional<IterationSpace> last_space_;  ///< For a shorter last cut.
};

}  // namespace kograd::impl::scatter::host
