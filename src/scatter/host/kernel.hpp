/// \file
/// The interface between the regimes and the arithmetic. A regime decides which points reach which
/// tile, and a Kernel reduces them into its *state*, which has a cell for each target of the tile.
#pragma once

#include "scatter/host/tile.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// The states of the pieces of one tile, in the order of their points.
struct States {
  std::byte* first;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  std::byte* operator[](const std::int64_t piece) const { return first + piece * stride; }
};

class Kernel {
 public:
  struct Needs {
    /// The bytes of state for each cell. The second holds for `run` on a tile without keys.
    std::int64_t cell_bytes = 0;
    std::int64_t whole_cell_bytes = 0;

    std::int64_t point_state_bytes = 0;  ///< For each point.

    /// The type in which the results are computed.
    DType result_type = DType::unsupported;

    /// Given a pitch of `out`, `run` needs no state, and in place it touches only what is hit.
    bool works_in_out = false;

    bool can_fold = false;

    /// Whether `float` elements have totals of `double`. Their tiles may be twice as large, which
    /// costs less than sorting points that would fit as `float`.
    bool has_wide_totals = false;
  };

  const Needs& needs() const { return needs_; }

  /// Does a tile whose points come in one piece.
  virtual void run(const Tile& tile, std::byte* state, const PointSource& points) const {
    accumulate(tile, {state}, 0, points);
    finalize(tile, {state}, tile.all_rows());
    if (problem_.result) {
      write_value_grad(tile, {state}, 0, points);
    }
  }

  /// These three serve points that come in several pieces. Each piece is accumulated into a state
  /// of its own. Then all rows are finalised, which merges the states and writes `out`. Last, each
  /// piece writes the gradients of its points, if there is a `result`.
  virtual void accumulate(const Tile& tile, States states, std::int64_t piece,
                          const PointSource& points) const = 0;
  virtual void finalize(const Tile& tile, States states, Range rows) const = 0;
  virtual void write_value_grad(const Tile& /*tile*/, States /*states*/, std::int64_t /*piece*/,
                                const PointSource& /*points*/) const {}

  /// If `can_fold`, this merges the second of two states into the first, as `finalize` would.
  virtual void fold(const Tile& /*tile*/, States /*states*/) const {}

 protected:
  explicit Kernel(const ScatterProblem& problem) : problem_(problem) {}
  ~Kernel() = default;

  /// Calls `update(cells)` with cells that start as operand `source` and end as `out`, if any.
  template <class T, class Update>
  void update_cells(const Tile& tile, std::byte* const state, const int source,
                    const Update& update) const {
    const Cells<T> cells = cells_in_out_or<T>(tile, state);
    const bool is_in_out = static_cast<void*>(cells.data) != state;
    if (is_in_out) {
      tile.copy_to_out(source);
    } else {
      load_tile(tile, source, cells.data);
    }
    if (is_in_out && problem_.hits_only && !cells.is_far) {
      request_range(cells.data, 0, tile.cells() * std::int64_t{sizeof(T)});
    }
    update(cells);
    if (!is_in_out && problem_.out) {
      store_tile(cells.data, tile);
    }
  }

  const ScatterProblem& problem_;
  Needs needs_;

 private:
  /// The rows of `out` as cells, if they can be; or else `state`.
  template <class T>
  Cells<T> cells_in_out_or(const Tile& tile, std::byte* const state) const {
    const std::int64_t pitch =
        needs_.works_in_out ? tile.origin.space().pitch_of_out(tile.width()) : 0;
    if (pitch == 0) {
      return {reinterpret_cast<T*>(state), tile.width(),
              tile.cells() * std::int64_t{sizeof(T)} > near_bytes};
    }
    // Where no copy has brought them, the cells of a crowded tile are requested all at once.
    const IterationSpace& space = tile.origin.space();
    const bool is_crowded = pitch == 1 && 2 * space.point_rows() >= space.target_rows();
    return {
        reinterpret_cast<T*>(tile.origin.origin_of(part::out).data) + tile.rows.first * pitch,
        pitch,
        (problem_.hits_only && !is_crowded) || tile.cells() * std::int64_t{sizeof(T)} > near_bytes};
  }
};

}  // namespace kograd::impl::scatter::host
