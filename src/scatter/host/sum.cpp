/// \file
/// The sum over axes. A block is added pairwise, then the blocks of a chunk in order, and then the
/// chunks. The last two sums are in double or i64. The chunks follow from the shape alone.
#include "scatter/host/steps.hpp"
#include "scatter/rules/reductions.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

bool is_kept(const Axis& axis) { return axis.strides[part::result] != 0; }

/// The rows of one sum are consecutive. The columns are kept: the fastest axis if it is kept, and
/// the longest such axis if the sums are too short to fill a block.
LoopNest nest_of_sum(const ScatterProblem& problem, std::int64_t& terms) {
  std::int64_t slot_stride = 0;
  for (int index = 0; index < problem.index_count; ++index) {
    slot_stride = max(slot_stride, std::abs(problem.x.slot_strides[index]));
  }
  Axes axes = point_axes(problem);
  axes.sort_by([&](const Axis& axis) {
    return axis.is_batch() ? std::abs(axis.strides[part::x]) : slot_stride;
  });
  axes.merge();

  terms = 1;
  Axis* longest = nullptr;
  for (Axis& axis : axes) {
    if (!is_kept(axis)) {
      terms *= axis.extent;
    } else if (longest == nullptr || axis.extent > longest->extent) {
      longest = &axis;
    }
  }
  LoopNest nest;
  if (longest != nullptr) {
    const bool is_fastest_kept = is_kept(*axes.begin());
    if (terms * (is_fastest_kept ? axes.begin()->extent : 1) < short_sum) {
      nest.columns = axes.take(longest);
    } else if (is_fastest_kept) {
      nest.columns = axes.take(axes.begin());
    }
  }
  axes.sort_by([](const Axis& axis) { return is_kept(axis) ? 2 : 1; });
  nest.rows = axes;
  return nest;
}

/// `Term` is what the elements are read as.
template <class Term, class Reduction>
class AxisSum {
  using Number = typename Reduction::Number;
  using Total = typename Reduction::Total;

 public:
  AxisSum(const Step& step, const ScatterProblem& problem)
      : step_(step),
        problem_(problem),
        space_(problem, nest_of_sum(problem, terms_), IterationSpace::Numbering::offsets, step),
        columns_{0, space_.columns().extent},
        strip_(even_strip(columns_.count, sum_strip)) {}

  void run() const {
    const Range terms{0, terms_};
    const std::int64_t length = max(4 * step_.tuning.piece_elements / strip_, short_sum);
    const std::int64_t chunks = terms.parts(length);
    const std::int64_t strips = columns_.parts(strip_);
    const std::int64_t groups = space_.point_rows() / terms_ * strips;
    const auto site_of = [&](const std::int64_t group) {
      return TileOrigin(space_, {}, columns_.part(group % strips, strip_));
    };
    const auto first_row = [&](const std::int64_t group) { return group / strips * terms_; };
    auto* const partials = chunks == 1 ? nullptr
                                       : reinterpret_cast<Total*>(step_.host.workspace(
                                             groups * chunks * strip_ * sizeof(Total)));

    const auto add_chunk = [&](const std::int64_t item, int /*worker*/) {
      const std::int64_t group = item / chunks;
      const TileOrigin origin = site_of(group);
      const Range chunk = terms.part(item % chunks, length);
      Total totals[sum_strip];
      std::fill_n(totals, origin.width(), Reduction::identity());
      origin.for_each_block({first_row(group) + chunk.first, chunk.count}, origin.block_rows(),
                            [&](const Range block) { add_block(origin, block, totals); });
      if (chunks == 1) {
        store(origin, first_row(group), totals);
      } else {
        std::copy_n(totals, origin.width(), partials + item * strip_);
      }
    };
    step_.threads(problem_.point_count())
        .for_each("kograd::scatter::sum", groups * chunks, add_chunk);
    if (chunks == 1) {
      return;
    }
    const auto add_partials = [&](const std::int64_t group, int /*worker*/) {
      const TileOrigin origin = site_of(group);
      Total* const totals = partials + group * chunks * strip_;
      for (std::int64_t chunk = 1; chunk < chunks; ++chunk) {
        std::transform(totals, totals + origin.width(), totals + chunk * strip_, totals,
                       Reduction::combine);
      }
      store(origin, first_row(group), totals);
    };
    step_.threads(groups * chunks * strip_)
        .for_each("kograd::scatter::total", groups, add_partials);
  }

 private:
  StridedBlock places_of_terms(const TileOrigin& origin, const Range rows, Table& table) const {
    if (problem_.index_count == 0) {
      return origin.places(part::x, rows, table);
    }
    const Points points = origin.locate(rows, table, true);
    StridedBlock x = origin.origin_of(part::x);
    x.width = points.is_row_wise ? origin.width() : 1;
    return x.listed(points.cells, points.count() / x.width);
  }

  void add_block(const TileOrigin& origin, const Range rows, Total* const totals) const {
    const std::int64_t width = origin.width();
    Table table;
    BlockBuffer<Term> staged;
    Term* const room = staged.room;
    const StridedBlock x = places_of_terms(origin, rows, table);
    const Term* terms = staged.read(x);
    Term kept[block_size];
    if (problem_.mask) {
      BlockBuffer<std::int8_t> staged_mask;
      const StridedBlock places = origin.places(part::mask, rows, table);
      const std::int8_t* const mask = staged_mask.read(places);
      for_each_ahead<Term>(
          places.count(), {Lookahead(x), Lookahead(places)},
          [&kept, mask, terms](const auto i) { kept[i] = choose(mask[i] != 0, terms[i], Term()); });
      terms = kept;
    }
    std::int64_t left = rows.count;
    // Each round adds the second half to the first, from one array into the other.
    while (left > 1 && !std::is_same_v<Reduction, SumPortably>) {
      Term* const halved = terms == room ? kept : room;
      const std::int64_t half = left / 2 * width;
      for (std::int64_t i = 0; i < half; ++i) {
        halved[i] = plus(terms[i], terms[half + i]);
      }
      std::copy(terms + 2 * half, terms + left * width, halved + half);
      terms = halved;
      left -= left / 2;
    }
    for (std::int64_t row = 0; row < left; ++row) {
      for (std::int64_t i = 0; i < width; ++i) {
        totals[i] = Reduction::combine(totals[i], Reduction::lift(terms[row * width + i]));
      }
    }
    if (problem_.out) {
      transfer_block(problem_, origin, rows);
    }
  }

  void store(const TileOrigin& origin, const std::int64_t row, const Total* const totals) const {
    Number sums[sum_strip];
    for (std::int64_t i = 0; i < origin.width(); ++i) {
      sums[i] = Reduction().finish(totals[i], 1);
    }
    Table table;
    BlockBuffer<Number>::store(sums, origin.places(part::result, {row, 1}, table));
  }

  const Step& step_;
  const ScatterProblem& problem_;
  std::int64_t terms_ = 1;  ///< In each sum.
  IterationSpace space_;
  Range columns_;
  std::int64_t strip_;
};

}  // namespace

void sum(const Step& step, const ScatterProblem& given) {
  // `out` is a transfer of zeros, block by block while `x` is in the cache.
  std::int64_t zero = 0;
  ScatterProblem problem = given;
  problem.value = {&zero, problem.type};
  problem.reduce = Reduce::assign;

  if (!is_floating(problem.type)) {
    AxisSum<std::int64_t, Sum<std::int64_t>>(step, problem).run();
  } else if (problem.summation == Summation::portable) {
    AxisSum<double, SumPortably>(step, problem).run();
  } else if (problem.type == DType::f64) {
    AxisSum<double, Sum<double>>(step, problem).run();
  } else {
    AxisSum<float, Sum<double>>(step, problem).run();
  }
}

}  // namespace kograd::impl::scatter::host
