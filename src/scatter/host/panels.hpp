/// \file
/// The regimes that read the points where they lie. A *panel* is a tile with all slots of some
/// lanes.
#pragma once

#include "scatter/host/kernel.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::host_scatter {

/// Some rows of the points of a Site.
class SiteStream final : public Stream {
 public:
  SiteStream(const Site& site, const Range rows) : site_(site), rows_(rows) {}

 private:
  void emit(Direction direction, Receiver receiver) const override;

  const Site& site_;
  Range rows_;
};

/// A division of a problem into panels, which does not depend on the number of threads.
class Panels {
 public:
  Panels(const Step& step, const ScatterProblem& problem, const Kernel& kernel);

  std::int64_t count() const { return outer_.size() * cuts() * columns_.parts(strip_); }

  /// Whether the state of a panel fits the cache, and whether `out` serves as that state.
  bool fit() const;
  bool are_in_out() const;

  /// Whether that state is small enough for a thread that has the last-level cache to itself.
  bool fit_one_thread() const;

  /// Into how many pieces the points of each panel should be cut. It is 1 unless the panels are few
  /// and small, with many points for each cell.
  std::int64_t pieces() const;

  /// Whether clearing and merging their states is little work beside their points.
  bool are_pieces_cheap() const;

  /// Each thread does whole panels.
  void run(const ThreadGroup& threads) const;

  /// Each piece has a state of its own.
  void run_in_pieces(const ThreadGroup& threads) const;

 private:
  std::int64_t cuts() const { return ceil_div(cut_.extent, lanes_per_cut_); }
  std::int64_t cells() const { return box_->target_rows() * strip_; }
  std::int64_t note_bytes() const;
  Tile tile(std::int64_t panel, std::byte* notes) const;

  const Step& step_;
  const ScatterProblem& problem_;
  const Kernel& kernel_;
  Range columns_;
  std::int64_t strip_;
  Axis cut_;  ///< The lane axis of which a panel has a part.
  std::int64_t lanes_per_cut_ = 1;
  Axes outer_;  ///< The lane axes of which it has one step.
  std::optional<Box> box_;
  std::optional<Box> last_box_;  ///< For a shorter last cut.
};

}  // namespace kograd::impl::host_scatter
