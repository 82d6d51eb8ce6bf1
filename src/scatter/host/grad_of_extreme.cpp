/// \file
/// The gradients of Reduce::amin and Reduce::amax. Operands become integer keys that are equal for
/// equivalent operands and greatest for the result, so one pass without a branch finds it and its
/// ties.
#include "scatter/host/grad_kernel.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>

namespace kograd::impl::scatter::host {
namespace {

template <class Key>
struct MaxWithCount {
  Key best;
  Key ties;  ///< After `finalize`, this holds the bits of the gradient that each tie gets.

  void enter(const Key key, const Key count) {
    ties = (ties & -Key{key <= best}) + (count & -Key{key >= best});
    best = max(best, key);
  }
};

/// \pre A Key holds a Number, and the count of a target's operands.
template <class Number, class Key>
class ExtremeGradKernel final : public GradKernel<Number, MaxWithCount<Key>> {
  using Cell = MaxWithCount<Key>;
  using Word = decltype(Bits<sizeof(Number)>::value);

 public:
  explicit ExtremeGradKernel(const ScatterProblem& problem)
      : GradKernel<Number, Cell>(problem, false) {}

  void accumulate(const Tile& tile, const States states, const std::int64_t piece,
                  const PointSource& points) const override {
    Cell* const maxima = this->cells_of(tile, states[piece]);
    std::int64_t* const hits = this->clear_hits(tile, states[piece]);
    Key keys[block_size];
    if (piece == 0 && this->problem_.include_self) {
      Table table;
      tile.for_each_block(tile.all_rows(), [&](const Range rows, const Range cells) {
        for_each_key(tile.places(part::x, rows, table),
                     [first = maxima + cells.first](const auto i, const Key key) {
                       first[i].best = key;
                       first[i].ties = 1;
                     });
      });
    } else {
      std::fill_n(maxima, tile.cells(), Cell{std::numeric_limits<Key>::min(), 0});
    }
    points.for_each_block([&](const Points& block) {
      load_keys(block.value, keys);
      for_each_point(
          block, Cells<Cell>{maxima, block.width},
          [maxima, &keys](const auto cell, const auto i) { maxima[cell].enter(keys[i], 1); });
      count_hits(block, hits);
    });
  }

  void write_value_grad(const Tile& tile, const States states, std::int64_t /*piece*/,
                        const PointSource& points) const override {
    const Cell* const maxima = this->cells_of(tile, states[0]);
    points.for_each_block([&](const Points& block) {
      Key keys[block_size];
      load_keys(block.value, keys);
      BlockBuffer<Number> staged;
      Number* const results = staged.write_buffer(block.result);
      for_each_point(
          block, Cells<const Cell>{maxima, block.width},
          [maxima, results, &keys](const auto cell, const auto i) {
            const Cell own = maxima[cell];
            results[i] = bit_cast<Number>(static_cast<Word>(own.ties & -Key{keys[i] == own.best}));
          });
      staged.store(results, block.result);
    });
  }

 private:
  Word flip() const { return this->problem_.reduce == Reduce::amax ? 0 : -1; }

  static Key key_of(const Number number, const Word flip) {
    if constexpr (std::is_integral_v<Number>) {
      return number ^ flip;
    } else {
      constexpr Word greatest = std::numeric_limits<Word>::max();
      const auto bits = bit_cast<Word>(number);
      const Word sign = (bits >> (8 * sizeof(Word) - 1)) ^ flip;
      return choose<Word>(is_nan(number), greatest, ((bits & greatest) ^ sign) - sign);
    }
  }

  template <class Visit>
  void for_each_key(const StridedBlock& from, const Visit visit) const {
    BlockBuffer<Number> block;
    for_each_ahead<Number>(from.count(), {Lookahead(from)},
                           [visit, numbers = block.read(from), flip = flip()](const auto i) {
                             visit(i, key_of(numbers[i], flip));
                           });
  }

  void load_keys(const StridedBlock& from, Key* const keys) const {
    for_each_key(from, [keys](const auto i, const Key key) { keys[i] = key; });
  }

  void grad_at_targets(const TargetBlock<Number>& block) const override {
    Cell* const maxima = this->cells_of(block, 0);
    for (std::int64_t piece = 1; piece < block.states.count; ++piece) {
      const Cell* const later = this->cells_of(block, piece);
      for (std::int64_t i = 0; i < block.cells.count; ++i) {
        maxima[i].enter(later[i].best, later[i].ties);
      }
    }
    divide_each(
        block.out_grad, block.cells.count, block.streams,
        [maxima](const auto i) { return maxima[i].ties; },
        [maxima, x = block.x, x_grad = block.x_grad, flip = flip()](const auto i,
                                                                    const Number share) {
          const Key best = maxima[i].best;
          x_grad[i] = choose(key_of(x[i], flip) == best, share, Number());
          maxima[i] = {best, bit_cast<Word>(share)};
        });
  }
};

}  // namespace

void grad_of_extreme(const Step& step, const ScatterProblem& problem) {
  with_number(problem.type, [&](auto number) {
    using Number = decltype(number);
    if constexpr (std::is_same_v<Number, float>) {
      if (problem.count(Role::entry) < step.tuning.narrow_count) {
        run_kernel(step, problem, ExtremeGradKernel<float, std::int32_t>(problem));
        return;
      }
    }
    if constexpr (!is_complex_number<Number>) {
      run_kernel(step, problem, ExtremeGradKernel<Number, std::int64_t>(problem));
    }
  });
}

}  // namespace kograd::impl::scatter::host
