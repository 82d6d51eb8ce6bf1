/// \file
/// The gradient of Reduce::assign. The points come backwards, and each takes what its cell holds
/// and leaves 0.
#include "scatter/host/grad_kernel.hpp"
#include "scatter/host/wide_rows.hpp"

#include <algorithm>

namespace kograd::impl::scatter::host {
namespace {

template <class T>
class AssignGradKernel final : public GradKernel<T, T> {
 public:
  explicit AssignGradKernel(const ScatterProblem& problem)
      : GradKernel<T, T>(problem, true), is_plain_(!problem.out || may_rewrite_unhit(problem)) {
    if (is_plain_) {
      this->needs_.whole_cell_bytes = sizeof(T);
      this->needs_.works_in_out = problem.out && !problem.out.add && is_stored_as<T>(problem.type);
    }
  }

  void run(const Tile& tile, std::byte* const state, const PointSource& points) const override {
    if (!is_plain_ || tile.keys != nullptr) {
      Kernel::run(tile, state, points);
      return;
    }
    if (has_wide_rows_to_move(this->problem_, tile)) {
      grad_of_wide_rows(tile, points);
      return;
    }
    this->template update_cells<T>(tile, state, part::out_grad,
                                   [&](const Cells<T> cells) { take(points, cells); });
  }

  void write_value_grad(const Tile& tile, const States states, const std::int64_t piece,
                        const PointSource& points) const override {
    take(points, {this->cells_of(tile, states[piece]), tile.width()});
  }

 private:
  void grad_at_targets(const TargetBlock<T>& block) const override {
    const Range cells = block.cells;
    std::copy_n(block.out_grad, cells.count, this->cells_of(block, block.states.count - 1));
    for (std::int64_t piece = block.states.count - 1; piece > 0; --piece) {
      const std::int64_t* const hits = hits_in(block.states[piece]) + cells.first;
      const T* const offered = this->cells_of(block, piece);
      T* const left = this->cells_of(block, piece - 1);
      for (std::int64_t i = 0; i < cells.count; ++i) {
        left[i] = choose(is_hit(hits[i]), T(), offered[i]);
      }
    }
  }

  void take(const PointSource& points, const Cells<T> cells) const {
    constexpr Direction backwards = Direction::backwards;
    T* const shares = cells.data;
    points.for_each_block<backwards>([&](const Points& block) {
      if (!this->problem_.result) {
        for_each_point(block, cells, [shares](const auto cell, auto /*i*/) { shares[cell] = T(); });
        return;
      }
      BlockBuffer<T> staged;
      T* const results = staged.write_buffer(block.result);
      for_each_point<backwards>(block, cells, [shares, results](const auto cell, const auto i) {
        results[i] = shares[cell];
        shares[cell] = T();
      });
      staged.store(results, block.result);
    });
  }

  bool is_plain_;  ///< It does not matter which targets are hit.
};

}  // namespace

void grad_of_assign(const Step& step, const ScatterProblem& problem) {
  with_word_or_number(problem.type, converts_grads(problem), [&](auto carrier) {
    run_kernel(step, problem, AssignGradKernel<decltype(carrier)>(problem));
  });
}

}  // namespace kograd::impl::scatter::host
