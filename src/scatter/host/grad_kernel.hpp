/// \file
/// The base of the Kernels of `scatter_grad`. Each reduction has its own in a grad_of_*.cpp. They
/// compute the gradients of rules/gradients.hpp, in loops that can be vectorised.
#pragma once

#include "scatter/host/hits.hpp"
#include "scatter/host/regimes.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::host {

void grad_of_assign(const Step& step, const ScatterProblem& problem);   ///< Under assign.
void grad_of_sum(const Step& step, const ScatterProblem& problem);      ///< Under add and mean.
void grad_of_extreme(const Step& step, const ScatterProblem& problem);  ///< Under amin, amax.
void grad_of_product(const Step& step, const ScatterProblem& problem);  ///< Under mul.

/// Whether a target that is not hit may be given its element of `out_grad`.
inline bool may_rewrite_unhit(const ScatterProblem& problem) {
  return !problem.hits_only || is_in_place(problem, problem.out_grad);
}

/// Whether a gradient is added or widened on its way, so that it cannot be moved as plain bits.
inline bool converts_grads(const ScatterProblem& problem) {
  return problem.out.add || problem.result.add ||
         (problem.result && size_of(problem.result.type) != size_of(problem.type));
}

/// A block of a tile's targets, as `grad_at_targets` gets it.
template <class T>
struct TargetBlock {
  const Tile& tile;
  States states;  ///< The first state has the hits of all.
  Range cells;
  const T* out_grad;
  const T* x;  ///< Its numbers mean nothing unless `x` is read and is an operand.
  T* x_grad;   ///< It may be `out_grad`, and is ignored unless `x` is an operand.
  Lookahead streams[3];
};

/// A state holds the hits of the cells, if they are counted, and then a Cell for each. A target
/// that is not hit passes `out_grad` on.
template <class T, class Cell>
class GradKernel : public Kernel {
 public:
  void accumulate(const Tile& tile, const States states, const std::int64_t piece,
                  const PointSource& points) const override {
    std::int64_t* const hits = clear_hits(tile, states[piece]);
    points.for_each_block([hits](const Points& block) { count_hits(block, hits); });
  }

  void finalize(const Tile& tile, const States states, const Range rows) const final {
    tile.for_each_block(rows, [&](const Range some, const Range cells) {
      if (counts_hits(tile)) {
        total_hits(tile, states, cells);
      }
      finalize_block(tile, states, some, cells);
    });
  }

 protected:
  GradKernel(const ScatterProblem& problem, const bool needs_hits)
      : Kernel(problem),
        is_x_an_operand_(problem.include_self && problem.reduce != Reduce::assign),
        may_rewrite_(may_rewrite_unhit(problem)),
        needs_hits_(needs_hits || !is_x_an_operand_ || !may_rewrite_) {
    needs_.cell_bytes = sizeof(std::int64_t) + sizeof(Cell);
    needs_.whole_cell_bytes = needs_hits_ ? needs_.cell_bytes : std::int64_t{sizeof(Cell)};
    if constexpr (is_complex_number<T>) {
      needs_.result_type = sizeof(T) == 8 ? DType::c64 : DType::c128;
    } else {
      needs_.result_type = dtype_of<T>();
    }
  }
  ~GradKernel() = default;

  Cell* cells_of(const Tile& tile, std::byte* const state) const {
    return counts_hits(tile) ? cells_in<Cell>(tile, state) : reinterpret_cast<Cell*>(state);
  }
  Cell* cells_of(const TargetBlock<T>& block, const std::int64_t piece) const {
    return cells_of(block.tile, block.states[piece]) + block.cells.first;
  }

  /// Null if hits are not counted.
  std::int64_t* clear_hits(const Tile& tile, std::byte* const state) const {
    std::int64_t* const hits = counts_hits(tile) ? hits_in(state) : nullptr;
    std::fill_n(hits, hits != nullptr ? tile.cells() : 0, 0);
    return hits;
  }

  /// Prepares the states for `write_value_grad`, and sets the gradient of `x`. That is all of
  /// `out_grad` where `x` is the only operand.
  virtual void grad_at_targets(const TargetBlock<T>& block) const = 0;

 private:
  bool counts_hits(const Tile& tile) const { return needs_hits_ || tile.keys != nullptr; }

  void finalize_block(const Tile& tile, const States states, const Range rows,
                      const Range cells) const {
    Table table;
    BlockBuffer<T> staged_grad;
    const StridedBlock grad_places = tile.places(part::out_grad, rows, table);
    const T* const out_grad = staged_grad.read(grad_places);

    BlockBuffer<T> staged_x;
    const bool reads_x = problem_.x && is_x_an_operand_;
    const StridedBlock x_places = reads_x ? tile.places(part::x, rows, table) : StridedBlock();
    const T* const x = reads_x ? staged_x.read(x_places) : out_grad;

    BlockBuffer<T> staged;
    const StridedBlock out = problem_.out ? tile.places(part::out, rows, table) : StridedBlock();
    const bool stores_all = problem_.out && may_rewrite_ && tile.keys == nullptr;
    T* const x_grad = stores_all ? staged.write_buffer(out) : staged.room;
    grad_at_targets({tile,
                     states,
                     cells,
                     out_grad,
                     x,
                     is_x_an_operand_ ? x_grad : staged.room,
                     {grad_places, x_places, out}});
    if (!problem_.out) {
      return;
    }
    const std::int64_t* const hits = hits_in(states[0]) + cells.first;
    if (!is_x_an_operand_) {
      for_each_ahead<T>(cells.count, {Lookahead(out)}, [=](const auto i) {
        x_grad[i] = choose(is_hit(hits[i]), T(), out_grad[i]);
      });
    }
    if (stores_all) {
      staged.store(x_grad, out);
    } else {
      staged.store_hits(x_grad, hits, out);
    }
  }

  bool is_x_an_operand_;
  bool may_rewrite_;
  bool needs_hits_;
};

}  // namespace kograd::impl::scatter::host
