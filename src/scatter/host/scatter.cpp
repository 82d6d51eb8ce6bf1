/// \file
/// The Kernel of `scatter`.
#include "primitives/simd/avx2.hpp"
#include "scatter/host/accumulate_rows.hpp"
#include "scatter/host/crowding.hpp"
#include "scatter/host/hits.hpp"
#include "scatter/host/regimes.hpp"
#include "scatter/host/steps.hpp"
#include "scatter/host/wide_rows.hpp"
#include "scatter/rules/rules.hpp"

#include <algorithm>

namespace kograd::impl::scatter::host {
namespace {

/// Extreme without a branch, for the loops along rows and through states.
template <class Number>
struct BranchlessExtreme : Extreme<Number> {
  Number combine(const Number a, const Number b) const {
    if constexpr (std::is_integral_v<Number>) {
      return choose(this->beats(b, a), b, a);
    } else {
      const Number sign = this->is_max ? 1 : -1;
      return choose((int{!is_nan(a)} & int{!(sign * b <= sign * a)}) != 0, b, a);
    }
  }
};

/// Returns all of a tile in one operand if that is a single run, and otherwise nothing. \pre The
/// tile has no keys.
StridedBlock as_array(const Tile& tile, const int part) {
  Table unused;
  return tile.origin.space().indexer(part).rank == 1 ? tile.places(part, tile.all_rows(), unused)
                                                     : StridedBlock();
}

template <class Reduction>
class ScatterKernel final : public Kernel {
  using Number = typename Reduction::Number;
  using Total = typename Reduction::Total;

  static constexpr bool is_assign = std::is_same_v<Reduction, Last<Number>>;
  static constexpr bool is_floating_sum =
      std::is_floating_point_v<Number> && std::is_base_of_v<Sum<Number, Total>, Reduction>;

  /// A BlockBuffer converts between such totals and elements, and keeps the bits of those not hit.
  static constexpr bool totals_are_numbers = std::is_same_v<Total, Number> || is_floating_sum;

 public:
  ScatterKernel(const ScatterProblem& problem, const Reduction& reduction)
      : Kernel(problem),
        reduction_(reduction),
        includes_self_(problem.include_self || is_assign),
        is_plain_(totals_are_numbers && includes_self_ && problem.reduce != Reduce::mean) {
    constexpr std::int64_t counted_bytes = sizeof(std::int64_t) + sizeof(Total);
    needs_.cell_bytes = counted_bytes;
    needs_.can_fold = true;
    needs_.has_wide_totals = is_floating_sum && sizeof(Total) > sizeof(Number);
    needs_.whole_cell_bytes = is_plain_ ? sizeof(Total) : counted_bytes;
    needs_.works_in_out = is_plain_ && is_stored_as<Total>(problem.type);
  }

  void run(const Tile& tile, std::byte* const state, const PointSource& points) const override {
    if constexpr (totals_are_numbers) {
      if (is_plain_ && tile.keys == nullptr) {
        run_plainly(tile, state, points);
        return;
      }
    }
    Kernel::run(tile, state, points);
  }

  void accumulate(const Tile& tile, const States states, const std::int64_t piece,
                  const PointSource& points) const override {
    std::int64_t* const hits = hits_in(states[piece]);
    Total* const totals = cells_in<Total>(tile, states[piece]);
    if (piece == 0 && includes_self_) {
      Table table;
      BlockBuffer<Number> block;
      tile.for_each_block(tile.all_rows(), [&](const Range rows, const Range cells) {
        const StridedBlock places = tile.places(part::x, rows, table);
        if constexpr (totals_are_numbers && !std::is_same_v<Total, Number>) {
          BlockBuffer<Total>::load(places, totals + cells.first);
          return;
        }
        for_each_ahead<Number>(cells.count, {Lookahead(places)},
                               [x = block.read(places), lifted = totals + cells.first](
                                   const auto i) { lifted[i] = Reduction::lift(x[i]); });
      });
    } else {
      std::fill_n(totals, tile.cells(), reduction_.identity());
    }
    const bool is_counted = counts_hits(tile);
    std::fill_n(hits, is_counted ? tile.cells() : 0, 0);
    points.for_each_block([&](const Points& block) {
      accumulate_block(block, {totals, tile.width(), tile.cells() * sizeof(Total) > near_bytes});
      if (is_counted) {
        count_hits(block, hits);
      }
    });
  }

  void finalize(const Tile& tile, const States states, const Range rows) const override {
    Table table;
    tile.for_each_block(rows, [&](const Range block, const Range cells) {
      merge(tile, states, cells);
      const Total* const totals = cells_in<Total>(tile, states[0]) + cells.first;
      const StridedBlock out = tile.places(part::out, block, table);
      if (counts_hits(tile)) {
        finish(tile, block, totals, hits_in(states[0]) + cells.first, out);
      } else if constexpr (totals_are_numbers) {
        BlockBuffer<Total>::store(totals, out);
      }
    });
  }

  void fold(const Tile& tile, const States states) const override {
    merge(tile, states, {0, tile.cells()});
  }

 private:
  bool counts_hits(const Tile& tile) const {
    return !is_plain_ || is_assign || tile.keys != nullptr;
  }

  /// The cells start as `x` and end as `out`.
  void run_plainly(const Tile& tile, std::byte* const state, const PointSource& points) const {
    if (is_assign && has_wide_rows_to_move(problem_, tile)) {
      assign_wide_rows(tile, points);
      return;
    }
    update_cells<Total>(tile, state, part::x, [&](const Cells<Total> cells) {
      if constexpr (std::is_same_v<Total, Number>) {
        points.for_each_block([&](const Points& block) { accumulate_block(block, cells); });
      } else {
        accumulate_and_prefetch(tile, points, cells);
      }
    });
  }

  /// The conversions of wide totals would wait for memory, and take a third longer than a copy. So
  /// the first points ask for this tile's `out`, and for the `x` of the next.
  void accumulate_and_prefetch(const Tile& tile, const PointSource& points,
                               const Cells<Total> cells) const {
    const StridedBlock x = as_array(tile, part::x);
    const StridedBlock out = as_array(tile, part::out);
    std::int64_t done = 0;
    points.for_each_block([&](const Points& block) {
      if (done < tile.cells()) {
        accumulate_block(block, cells, Lookahead(x).shifted(tile.cells() + done),
                         Lookahead(out).shifted(done));
      } else {
        accumulate_block(block, cells);
      }
      done += block.count();
    });
  }

  template <class... Further>
  void accumulate_block(const Points& points, const Cells<Total> cells,
                        const Further... further) const {
    const Reduction reduction = reduction_;
    if constexpr (is_floating_sum) {
      if (points.is_row_wise && points.width <= narrow_row) {
        add_narrow_rows<Number>(points, cells);
        return;
      }
    }
    if (points.is_row_wise) {
      accumulate_rows(points, cells, reduction);
      return;
    }
    if constexpr (std::is_same_v<Reduction, BranchlessExtreme<Number>>) {
      // Each is one instruction but for a NaN, so points of one target wait less for each other.
      const auto greater = [](const Number a, const Number b) { return b > a ? b : a; };
      const auto lesser = [](const Number a, const Number b) { return b < a ? b : a; };
      const auto accumulate_by = [&](const auto pick) {
        accumulate_points(points, cells, [pick](const Number total, const Number number) {
          return __builtin_expect(is_nan(number), 0) && !is_nan(total) ? number
                                                                       : pick(total, number);
        });
      };
      reduction.is_max ? accumulate_by(greater) : accumulate_by(lesser);
    } else {
      accumulate_points(
          points, cells,
          [reduction](const Total& total, const Number number) {
            return reduction.combine(total, reduction.lift(number));
          },
          further...);
    }
  }

  /// `append(total, number)` gives the next total.
  template <class Append, class... Further>
  static void accumulate_points(const Points& points, const Cells<Total> cells, const Append append,
                                const Further... further) {
    BlockBuffer<Number> block;
    const Number* const values = block.read(points.value);
    Total* const totals = cells.data;
    if (is_assign || !has_long_runs(points)) {
      for_each_point(
          points, cells,
          [=](const auto cell, const auto i) { totals[cell] = append(totals[cell], values[i]); },
          further...);
      return;
    }
    // The total of a run stays in a register: through memory, each step takes three times as long.
    const Lookahead later_indices = points.later_indices();
    const Lookahead later_values(points.value);
    for (std::int64_t i = 0; i < points.rows;) {
      const std::int64_t number = points.cells[i];
      Total& stored = totals[points.cell_at(i) * cells.pitch];
      Total total = stored;
      for (; i < points.rows && points.cells[i] == number; ++i) {
        later_indices(i);
        later_values(i);
        total = append(total, values[i]);
      }
      stored = total;
    }
  }

  void merge(const Tile& tile, const States states, const Range cells) const {
    const Reduction reduction = reduction_;
    const auto totals_of = [&](const std::int64_t piece) {
      return cells_in<Total>(tile, states[piece]) + cells.first;
    };
    if (counts_hits(tile)) {
      total_hits(tile, states, cells);
    }
    Total* const totals = totals_of(0);
    for (std::int64_t piece = 1; piece < states.count; ++piece) {
      const Total* const later = totals_of(piece);
      const std::int64_t* const hits = hits_in(states[piece]) + cells.first;
      const Lookahead next(totals_of(min(piece + 1, states.count - 1)));
      cpu::with_widest_vectors([=] {
        for_each_ahead<Number>(cells.count, {next}, [=](const auto i) {
          const Total both = reduction.combine(totals[i], later[i]);
          if constexpr (is_assign) {
            totals[i] = choose(is_hit(hits[i]), both, totals[i]);
          } else if constexpr (std::is_floating_point_v<Total>) {
            // Even the identity would change a -0 or a signalling NaN that no point hits.
            totals[i] = choose(later[i] == reduction.identity(), totals[i], both);
          } else {
            totals[i] = both;
          }
        });
      });
    }
  }

  /// Calls `visit(i, result)` for some cells, as `for_each_ahead` would.
  template <class Visit>
  void for_each_result(const Total* const totals, const std::int64_t* const hits,
                       const StridedBlock& out, const Visit visit) const {
    const auto count_at = [hits, self = std::int64_t{includes_self_}](const auto i) {
      return hits[i] + self;
    };
    if constexpr (is_mean_rule<Reduction> && std::is_floating_point_v<Number>) {
      cpu::with_widest_vectors([=, &out] {
        for_each_ahead<Number>(out.count(), {Lookahead(out)}, [=](const auto i) {
          visit(i, Reduction::quotient(totals[i], as_divisor(count_at(i))));
        });
      });
    } else {
      for_each_ahead<Number>(out.count(), {Lookahead(out)}, [=, own = reduction_](const auto i) {
        visit(i, own.finish(totals[i], max<std::int64_t>(count_at(i), 1)));
      });
    }
  }

  void finish(const Tile& tile, const Range rows, const Total* const totals,
              const std::int64_t* const hits, const StridedBlock& out) const {
    // A float that passes through a double would lose the bits of a signalling NaN.
    const bool stores_only_hits = tile.keys != nullptr || std::is_same_v<Reduction, SumPortably>;
    Table table;
    BlockBuffer<Number> staged;
    const StridedBlock x = tile.places(part::x, rows, table);
    Number* const results = stores_only_hits ? staged.room : staged.write_buffer(out);
    const Number* const unhit = stores_only_hits ? results : staged.read(x);
    std::fill_n(results, stores_only_hits ? out.count() : 0, Number());
    for_each_result(totals, hits, out, [=](const auto i, const Number result) {
      results[i] = choose(is_hit(hits[i]), result, unhit[i]);
    });
    if (!stores_only_hits) {
      staged.store(results, out);
      return;
    }
    if (!problem_.hits_only) {
      move(x, out);
    }
    staged.store_hits(results, hits, out);
  }

  Reduction reduction_;
  bool includes_self_;
  bool is_plain_;  ///< It does not matter which targets are hit.
};

template <class Reduction>
void run_reduction(const Step& step, const ScatterProblem& problem, const Reduction& reduction) {
  using Number = typename Reduction::Number;
  if constexpr (std::is_same_v<Reduction, Extreme<Number>>) {
    run_kernel(step, problem, ScatterKernel(problem, BranchlessExtreme<Number>{reduction}));
  } else if (std::is_same_v<Reduction, Sum<float>> && wants_wide_totals(step, problem)) {
    run_kernel(step, problem, ScatterKernel(problem, for_long_chains(reduction)));
  } else {
    run_kernel(step, problem, ScatterKernel(problem, reduction));
  }
}

}  // namespace

void scatter(const Step& step, const ScatterProblem& problem) {
  const auto run = [&](const auto reduction) { run_reduction(step, problem, reduction); };
  const Reduce reduce = problem.reduce;
  // Integers keep their own width where they can, so that their totals can lie in `out`.
  if (reduce == Reduce::assign) {
    with_word(problem.type, [&](auto word) { run(Last<decltype(word)>()); });
  } else if (reduce == Reduce::add && adds_as_word(problem.type)) {
    with_word(problem.type, [&](auto word) { run(Sum<decltype(word)>()); });
  } else if (problem.type == DType::i32 && reduce == Reduce::mul) {
    run(Product<std::int32_t>());
  } else if (problem.type == DType::i32 && reduce != Reduce::mean) {
    run(Extreme<std::int32_t>{reduce == Reduce::amax});
  } else {
    with_scatter_rule(problem, run);
  }
}

}  // namespace kograd::impl::scatter::host
