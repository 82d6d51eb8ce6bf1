#include "scatter/host/regimes.hpp"

#include "scatter/host/buckets.hpp"
#include "scatter/host/cache_tiles.hpp"
#include "scatter/host/steps.hpp"

namespace kograd::impl::scatter::host {
namespace {

/// Whether the bits of the results depend on how the points of a target are grouped.
bool rounds(const ScatterProblem& problem) {
  const bool is_sum = problem.reduce == Reduce::add || problem.reduce == Reduce::mean;
  return is_floating(component_of(problem.type)) &&
         (problem.reduce == Reduce::mul ||
          (is_sum && !problem.out_grad && problem.summation != Summation::portable));
}

IterationSpace whole_space(const Step& step, const ScatterProblem& problem) {
  return {problem, ordered_nest(problem, Columns::slices), IterationSpace::Numbering::cells, step};
}

/// A backend without threads keeps the pieces that cost little, and those of crowded targets: they
/// make long sums more accurate.
bool are_pieces_wanted(const Step& step, const ScatterProblem& problem, const Kernel& kernel,
                       const CacheTiles& tiles) {
  return !step.tuning.is_serial || tiles.are_pieces_cheap() ||
         are_indices_skewed(step, whole_space(step, problem), kernel);
}

/// Points that cannot conflict need no tiles. After `x` is copied, any thread applies any of them.
void run_unordered(const Step& step, const ScatterProblem& problem, const Kernel& kernel) {
  ScatterProblem in_place = problem;
  Operand& source = problem.out_grad ? in_place.out_grad : in_place.x;
  if (!problem.hits_only) {
    transfer_region(step, problem, source);
  }
  source = problem.out;
  const IterationSpace whole = whole_space(step, in_place);
  for_each_strip(
      step, "kograd::scatter::unordered", whole, even_strip(whole.columns().extent, block_size),
      [&](const TileOrigin& origin, const Range rows) {
        kernel.run({origin, {0, whole.target_rows()}}, nullptr, DirectPoints(origin, rows));
      });
}

/// If the points outweigh the targets, one thread does best to read them in the order of memory.
void run_sequentially(const ThreadGroup& threads, const IterationSpace& whole,
                      const Kernel& kernel) {
  const Range columns{0, whole.columns().extent};
  const std::int64_t strip = even_strip(columns.count, block_size);
  threads.for_each("kograd::scatter::sequential", columns.parts(strip),
                   [&](const auto item, int /*worker*/) {
                     const TileOrigin origin(whole, {}, columns.part(item, strip));
                     kernel.run({origin, {0, whole.target_rows()}}, nullptr,
                                DirectPoints(origin, {0, whole.point_rows()}));
                   });
}

enum class Regime : std::uint8_t {
  cache_tiles,
  tiles_in_pieces,
  sequential,
  unordered,
  buckets,
  skewed_buckets,
  buckets_in_out,
  hashed_buckets,
};

/// With far more targets than points, only the targets that are hit get a cell.
bool is_sparse(const Tuning& tuning, const ScatterProblem& problem) {
  return problem.hits_only &&
         problem.slot_count() > tuning.sparse_targets_per_point * problem.count(Role::entry);
}

/// The first regime whose condition holds.
Regime choose_regime(const Step& step, const ThreadGroup& threads, const ScatterProblem& problem,
                     const Kernel& kernel, const CacheTiles& tiles) {
  const bool sparse = is_sparse(step.tuning, problem);
  const bool may_cut = !sparse && (threads.size() > 1 || rounds(problem));
  if (may_cut && tiles.pieces() > 1) {
    return are_pieces_wanted(step, problem, kernel, tiles) ? Regime::tiles_in_pieces
                                                           : Regime::cache_tiles;
  }
  const bool may_be_skewed = may_cut && !problem.is_conflict_free &&
                             problem.point_count() >= enough_items * step.tuning.piece_elements &&
                             problem.count(Role::line) < enough_items &&
                             (tiles.count() < enough_items || !tiles.fit());
  const bool are_tiles_possible = tiles.are_in_out() || (tiles.fit() && !sparse);
  if (!may_be_skewed && are_tiles_possible && (tiles.fit() || sparse) &&
      threads.is_filled_by(tiles.count())) {
    return Regime::cache_tiles;
  }

  const IterationSpace whole = whole_space(step, problem);
  if (may_be_skewed && are_indices_skewed(step, whole, kernel)) {
    return Regime::skewed_buckets;
  }
  // Sorting about doubles the work on single elements, and costs nothing beside wide rows.
  const bool has_wide_rows = whole.columns().extent * size_of(problem.type) >= cache_line_bytes;
  if (are_tiles_possible &&
      (has_wide_rows ? tiles.fit() && threads.size() == 1 : 2 * tiles.count() >= threads.size())) {
    return Regime::cache_tiles;
  }
  // For the same reason, one thread on a large tile still beats two that sort.
  if (threads.size() <= 2 && !sparse && !has_wide_rows && tiles.fit_one_thread()) {
    return Regime::cache_tiles;
  }
  const bool is_in_out = kernel.needs().works_in_out && whole.pitch_of_out(1) != 0;
  if (threads.size() == 1 && is_in_out && problem.reduce != Reduce::assign &&
      whole.point_rows() >= 2 * whole.target_rows()) {
    return Regime::sequential;
  }
  if (problem.is_conflict_free && is_in_out && (problem.hits_only || !has_wide_rows)) {
    return Regime::unordered;
  }
  if (!sparse) {
    return Regime::buckets;
  }
  return is_in_out ? Regime::buckets_in_out : Regime::hashed_buckets;
}

}  // namespace

void run_kernel(const Step& step, const ScatterProblem& problem, const Kernel& kernel) {
  const std::int64_t points = problem.point_count();
  const ThreadGroup threads =
      step.threads(is_sparse(step.tuning, problem) ? points : max(points, problem.target_count()));
  const CacheTiles tiles(step, problem, kernel);
  const auto sort_into = [&](const Bucketing bucketing) {
    run_in_buckets(step, threads, problem, whole_space(step, problem), kernel, bucketing);
  };
  switch (choose_regime(step, threads, problem, kernel, tiles)) {
    case Regime::cache_tiles:
      return tiles.run(threads);
    case Regime::tiles_in_pieces:
      return tiles.run_in_pieces(threads);
    case Regime::sequential:
      return run_sequentially(threads, whole_space(step, problem), kernel);
    case Regime::unordered:
      return run_unordered(step, problem, kernel);
    case Regime::buckets:
      return sort_into(Bucketing::ranges);
    case Regime::skewed_buckets:
      return sort_into(Bucketing::skewed);
    case Regime::buckets_in_out:
      return sort_into(Bucketing::in_out);
    case Regime::hashed_buckets:
      return sort_into(Bucketing::hashed);
  }
}

}  // namespace kograd::impl::scatter::host
