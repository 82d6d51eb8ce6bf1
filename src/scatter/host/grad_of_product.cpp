/// \file
/// The gradient of Reduce::mul, by prefix and suffix products. Going forwards, each point keeps the
/// product of the earlier ones in its piece. Going backwards, it meets that of all other operands.
#include "scatter/host/grad_kernel.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace kograd::impl::scatter::host {
namespace {

/// A Cell is the product of its piece. After `finalize`, it is that of `x` and the other pieces.
template <class Number>
class ProductGradKernel final : public GradKernel<Number, typename Product<Number>::Total> {
  using Rule = Product<Number>;
  using Total = typename Rule::Total;

 public:
  explicit ProductGradKernel(const ScatterProblem& problem)
      : GradKernel<Number, Total>(problem, false) {
    this->needs_.cell_bytes += sizeof(Total);
    this->needs_.whole_cell_bytes += sizeof(Number);
    this->needs_.point_state_bytes = problem.result ? sizeof(Total) : 0;
  }

  void accumulate(const Tile& tile, const States states, const std::int64_t piece,
                  const PointSource& points) const override {
    Total* const products = this->cells_of(tile, states[piece]);
    std::int64_t* const hits = this->clear_hits(tile, states[piece]);
    std::fill_n(products, tile.cells(), Rule::identity());
    points.for_each_block([&](const Points& block) {
      BlockBuffer<Number> staged;
      const Number* const values = staged.read(block.value);
      Total unused[block_size];
      Total* const point_state = this->problem_.result ? point_state_of(tile, block) : unused;
      for_each_point(block, Cells<Total>{products, block.width},
                     [=](const auto cell, const auto i) {
                       const Total earlier = products[cell];
                       products[cell] = Rule::combine(earlier, Rule::lift(values[i]));
                       point_state[i] = earlier;
                     });
      count_hits(block, hits);
    });
  }

  void write_value_grad(const Tile& tile, const States states, const std::int64_t piece,
                        const PointSource& points) const override {
    constexpr Direction backwards = Direction::backwards;
    const Cells<Total> cells{this->cells_of(tile, states[piece]), tile.width()};
    const Number* const out_grad = spare_of<Number>(tile, states[0]);
    points.for_each_block<backwards>([&](const Points& block) {
      BlockBuffer<Number> staged;
      const Number* const values = staged.read(block.value);
      const Total* const point_state = point_state_of(tile, block);
      Number* const results = staged.write_buffer(block.result);
      const auto write_by = [&](const auto value_grad) {
        for_each_point<backwards>(block, cells, [=](const auto cell, const auto i) {
          const Total rest = cells.data[cell];
          cells.data[cell] = Rule::combine(Rule::lift(values[i]), rest);
          results[i] = value_grad(out_grad[cell], Rule::combine(point_state[i], rest));
        });
      };
      if constexpr (!std::is_floating_point_v<Number>) {
        write_by([](const Number grad, const Total others) { return share_of(grad, others); });
      } else if (this->problem_.include_self) {
        write_by([](const Number grad, const Total others) { return grad * others; });
      } else {
        // The gradient of a lone operand is a copy, but a product with 1 would change the bits of a
        // NaN.
        write_by([](const Number grad, const Total others) {
          return __builtin_expect(is_nan(grad), 0) ? share_of(grad, others) : grad * others;
        });
      }
      staged.store(results, block.result);
    });
  }

 private:
  /// The array after the Cells. That of the first piece comes to hold `out_grad`.
  template <class T>
  T* spare_of(const Tile& tile, std::byte* const state) const {
    return reinterpret_cast<T*>(this->cells_of(tile, state) + tile.cells());
  }

  static Total* point_state_of(const Tile& tile, const Points& block) {
    return reinterpret_cast<Total*>(tile.point_state) + block.ordinal * block.width;
  }

  /// `Rule::value_grad`, with no branch for real numbers.
  static Number share_of(const Number out_grad, const Total others) {
    if constexpr (is_complex_number<Number>) {
      return Rule::value_grad(out_grad, others);
    } else {
      return choose(others == 1, out_grad, times(out_grad, others));
    }
  }

  /// Gives the first piece the product of all, and each other piece that of the rest. `later` gets
  /// the product of all but the first.
  void multiply_pieces(const TargetBlock<Number>& block, Total* const later) const {
    const std::int64_t count = block.cells.count;
    const auto spare = [&](const std::int64_t piece) {
      return spare_of<Total>(block.tile, block.states[piece]) + block.cells.first;
    };
    std::fill_n(later, count, Rule::identity());
    for (std::int64_t piece = block.states.count - 1; piece > 0; --piece) {
      std::copy_n(later, count, spare(piece));
      std::transform(later, later + count, this->cells_of(block, piece), later, Rule::combine);
    }
    Total* const earlier = this->cells_of(block, 0);
    for (std::int64_t piece = 1; piece < block.states.count; ++piece) {
      Total* const own = this->cells_of(block, piece);
      const Total* const after = spare(piece);
      for (std::int64_t i = 0; i < count; ++i) {
        const Total factor = std::exchange(own[i], Rule::combine(earlier[i], after[i]));
        earlier[i] = Rule::combine(earlier[i], factor);
      }
    }
  }

  void grad_at_targets(const TargetBlock<Number>& block) const override {
    const std::int64_t count = block.cells.count;
    Total later[block_size];
    if (block.states.count > 1) {
      multiply_pieces(block, later);
    }
    Total* const first = this->cells_of(block, 0);
    Number* const kept = spare_of<Number>(block.tile, block.states[0]) + block.cells.first;
    for_each_ahead<Number>(
        count, block.streams,
        [=, out_grad = block.out_grad, x = block.x, x_grad = block.x_grad](const auto i) {
          const Number grad = out_grad[i];
          const Total self = Rule::lift(x[i]);
          kept[i] = grad;
          x_grad[i] = share_of(grad, std::exchange(first[i], self));
        });
    std::fill_n(first, this->problem_.include_self ? 0 : count, Rule::identity());
    if (block.states.count == 1) {
      return;
    }
    for (std::int64_t piece = 1; piece < block.states.count; ++piece) {
      Total* const own = this->cells_of(block, piece);
      std::transform(first, first + count, own, own, Rule::combine);
    }
    std::transform(first, first + count, later, first, Rule::combine);
  }
};

}  // namespace

void grad_of_product(const Step& step, const ScatterProblem& problem) {
  with_number(problem.type, [&](auto number) {
    run_kernel(step, problem, ProductGradKernel<decltype(number)>(problem));
  });
}

}  // namespace kograd::impl::scatter::host
