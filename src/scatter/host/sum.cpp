/// \file
/// `sum`. A block is added pairwise, the blocks of a chunk in order, and then the chunks; the last
/// two in double or i64. The chunks follow from the shape alone.
#include "scatter/host/steps.hpp"
#include "scatter/reductions.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::host_scatter {
namespace {

bool is_kept(const Axis& axis) { return axis.strides[part::result] != 0; }

/// The rows of one sum are consecutive. The columns are kept: the fastest axis if it is kept, and
/// the longest such axis if the sums are too short to fill a block.
Frame frame_of_sum(const ScatterProblem& problem, std::int64_t& terms) {
  std::int64_t slot_stride = 0;
  for (int index = 0; index < problem.index_count; ++index) {
    slot_stride = max(slot_stride, std::abs(problem.x.slot_strides[index]));
  }
  Axes axes = point_axes(problem);
  axes.sort_by([&](const Axis& axis) {
    return axis.is_lane() ? std::abs(axis.strides[part::x]) : slot_stride;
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
  Frame frame;
  if (longest != nullptr) {
    const bool is_fastest_kept = is_kept(*axes.begin());
    if (terms * (is_fastest_kept ? axes.begin()->extent : 1) < short_sum) {
      frame.columns = axes.take(longest);
    } else if (is_fastest_kept) {
      frame.columns = axes.take(axes.begin());
    }
  }
  axes.sort_by([](const Axis& axis) { return is_kept(axis) ? 2 : 1; });
  frame.rows = axes;
  return frame;
}

/// `Term` is what the elements are read as.
template <class Term, class Reduction>
class Summer {
  using Number = typename Reduction::Number;
  using Total = typename Reduction::Total;

 public:
  Summer(const Step& step, const ScatterProblem& problem)
      : step_(step),
        problem_(problem),
        box_(problem, frame_of_sum(problem, terms_), Box::Numbering::offsets, step),
        columns_{0, box_.columns().extent},
        strip_(even_strip(columns_.count, sum_strip)) {}

  void run() const {
    const Range terms{0, terms_};
    const std::int64_t length = max(4 * step_.tuning.piece_elements / strip_, short_sum);
    const std::int64_t chunks = terms.parts(length);
    const std::int64_t strips = columns_.parts(strip_);
    const std::int64_t groups = box_.point_rows() / terms_ * strips;
    const auto site_of = [&](const std::int64_t group) {
      return Site(box_, {}, columns_.part(group % strips, strip_));
    };
    const auto first_row = [&](const std::int64_t group) { return group / strips * terms_; };
    auto* const partials = chunks == 1 ? nullptr
                                       : reinterpret_cast<Total*>(step_.host.workspace(
                                             groups * chunks * strip_ * sizeof(Total)));

    const auto add_chunk = [&](const std::int64_t item, int /*worker*/) {
      const std::int64_t group = item / chunks;
      const Site site = site_of(group);
      const Range chunk = terms.part(item % chunks, length);
      Total totals[sum_strip];
      std::fill_n(totals, site.width(), Reduction::identity());
      site.for_each_block({first_row(group) + chunk.first, chunk.count}, site.block_rows(),
                          [&](const Range block) { add_block(site, block, totals); });
      if (chunks == 1) {
        store(site, first_row(group), totals);
      } else {
        std::copy_n(totals, site.width(), partials + item * strip_);
      }
    };
    step_.threads(problem_.point_count())
        .for_each("kograd::scatter::sum", groups * chunks, add_chunk);
    if (chunks == 1) {
      return;
    }
    const auto add_partials = [&](const std::int64_t group, int /*worker*/) {
      const Site site = site_of(group);
      Total* const totals = partials + group * chunks * strip_;
      for (std::int64_t chunk = 1; chunk < chunks; ++chunk) {
        std::transform(totals, totals + site.width(), totals + chunk * strip_, totals,
                       Reduction::combine);
      }
      store(site, first_row(group), totals);
    };
    step_.threads(groups * chunks * strip_)
        .for_each("kograd::scatter::total", groups, add_partials);
  }

 private:
  Places places_of_terms(const Site& site, const Range rows, Table& table) const {
    if (problem_.index_count == 0) {
      return site.places(part::x, rows, table);
    }
    const Points points = site.locate(rows, table, true);
    Places x = site.origin_of(part::x);
    x.width = points.is_row_wise ? site.width() : 1;
    return x.listed(points.cells, points.count() / x.width);
  }

  void add_block(const Site& site, const Range rows, Total* const totals) const {
    const std::int64_t width = site.width();
    Table table;
    Block<Term> staged;
    Term* const room = staged.room;
    const Places x = places_of_terms(site, rows, table);
    const Term* terms = staged.read(x);
    Term kept[block_size];
    if (problem_.mask) {
      Block<std::int8_t> staged_mask;
      const Places places = site.places(part::mask, rows, table);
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
      transfer_block(problem_, site, rows);
    }
  }

  void store(const Site& site, const std::int64_t row, const Total* const totals) const {
    Number sums[sum_strip];
    for (std::int64_t i = 0; i < site.width(); ++i) {
      sums[i] = Reduction().finish(totals[i], 1);
    }
    Table table;
    Block<Number>::store(sums, site.places(part::result, {row, 1}, table));
  }

  const Step& step_;
  const ScatterProblem& problem_;
  std::int64_t terms_ = 1;  ///< In each sum.
  Box box_;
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
    Summer<std::int64_t, Sum<std::int64_t>>(step, problem).run();
  } else if (problem.summation == Summation::portable) {
    Summer<double, SumPortably>(step, problem).run();
  } else if (problem.type == DType::f64) {
    Summer<double, Sum<double>>(step, problem).run();
  } else {
    Summer<float, Sum<double>>(step, problem).run();
  }
}

}  // namespace kograd::impl::host_scatter
