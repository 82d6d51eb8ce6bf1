#include "scatter/host/regimes.hpp"

#include "scatter/host/buckets.hpp"
#include "scatter/host/panels.hpp"
#include "scatter/host/steps.hpp"

namespace kograd::impl::host_scatter {
namespace {

/// Whether the bits of the results depend on how the points of a target are grouped.
bool rounds(const ScatterProblem& problem) {
  const bool is_sum = problem.reduce == Reduce::add || problem.reduce == Reduce::mean;
  return is_floating(component_of(problem.type)) &&
         (problem.reduce == Reduce::mul ||
          (is_sum && !problem.out_grad && problem.summation != Summation::portable));
}

/// A backend without threads keeps the pieces that cost little, and those of crowded targets: they
/// make long sums more accurate.
bool are_pieces_wanted(const Step& step, const ScatterProblem& problem, const Kernel& kernel,
                       const Panels& panels) {
  return !step.tuning.is_serial || panels.are_pieces_cheap() ||
         are_indices_skewed(
             step,
             Box(problem, ordered_frame(problem, Columns::slices), Box::Numbering::cells, step),
             kernel);
}

/// Points without conflicts need no owner: after the copy, any thread applies any of them.
void run_unordered(const Step& step, const ScatterProblem& problem, const Kernel& kernel) {
  ScatterProblem in_place = problem;
  Operand& source = problem.out_grad ? in_place.out_grad : in_place.x;
  if (!problem.hits_only) {
    transfer_region(step, problem, source);
  }
  source = problem.out;
  const Frame frame = ordered_frame(in_place, Columns::slices);
  const Box whole(in_place, frame, Box::Numbering::cells, step);
  for_each_stretch(step, "kograd::scatter::unordered", whole,
                   even_strip(frame.columns.extent, block_size),
                   [&](const Site& site, const Range rows) {
                     kernel.run({site, {0, whole.target_rows()}}, nullptr, SiteStream(site, rows));
                   });
}

/// If the points outweigh the targets, one thread does best to read them in the order of memory.
void run_alone(const ThreadGroup& threads, const Box& whole, const Kernel& kernel) {
  const Range columns{0, whole.columns().extent};
  const std::int64_t strip = even_strip(columns.count, block_size);
  threads.for_each("kograd::scatter::alone", columns.parts(strip),
                   [&](const auto item, int /*worker*/) {
                     const Site site(whole, {}, columns.part(item, strip));
                     kernel.run({site, {0, whole.target_rows()}}, nullptr,
                                SiteStream(site, {0, whole.point_rows()}));
                   });
}

}  // namespace

void run_kernel(const Step& step, const ScatterProblem& problem, const Kernel& kernel) {
  const std::int64_t points = problem.point_count();
  const bool is_sparse =
      problem.hits_only &&
      problem.slot_count() > step.tuning.sparse_targets_per_point * problem.count(Role::entry);
  const ThreadGroup threads =
      step.threads(is_sparse ? points : max(points, problem.target_count()));

  const Panels panels(step, problem, kernel);
  const bool may_cut = !is_sparse && (threads.size() > 1 || rounds(problem));
  if (may_cut && panels.pieces() > 1) {
    if (are_pieces_wanted(step, problem, kernel, panels)) {
      panels.run_in_pieces(threads);
    } else {
      panels.run(threads);
    }
    return;
  }
  const bool may_be_skewed =
      may_cut && !problem.is_conflict_free && points >= enough_items * step.tuning.piece_elements &&
      problem.count(Role::line) < enough_items && (panels.count() < enough_items || !panels.fit());
  const bool are_panels_possible = panels.are_in_out() || (panels.fit() && !is_sparse);
  if (!may_be_skewed && are_panels_possible && (panels.fit() || is_sparse) &&
      threads.is_filled_by(panels.count())) {
    panels.run(threads);
    return;
  }

  const Frame frame = ordered_frame(problem, Columns::slices);
  const Box whole(problem, frame, Box::Numbering::cells, step);
  const bool is_in_out = kernel.needs().works_in_out && whole.pitch_of_out(1) != 0;
  // Sorting about doubles the work on single elements, and costs nothing beside wide rows.
  const bool has_wide_rows = frame.columns.extent * size_of(problem.type) >= cache_line_bytes;
  const bool are_panels_enough =
      are_panels_possible &&
      (has_wide_rows ? panels.fit() && threads.size() == 1 : 2 * panels.count() >= threads.size());
  // So one thread on a large panel still beats two that sort.
  const bool is_alone_with_panels =
      threads.size() <= 2 && !is_sparse && !has_wide_rows && panels.fit_one_thread();
  const auto sort_into = [&](const Bucketing bucketing) {
    run_in_buckets(step, threads, problem, whole, kernel, bucketing);
  };
  if (may_be_skewed && are_indices_skewed(step, whole, kernel)) {
    sort_into(Bucketing::skewed);
  } else if (are_panels_enough || is_alone_with_panels) {
    panels.run(threads);
  } else if (threads.size() == 1 && is_in_out && problem.reduce != Reduce::assign &&
             whole.point_rows() >= 2 * whole.target_rows()) {
    run_alone(threads, whole, kernel);
  } else if (problem.is_conflict_free && is_in_out && (problem.hits_only || !has_wide_rows)) {
    run_unordered(step, problem, kernel);
  } else if (!is_sparse) {
    sort_into(Bucketing::ranges);
  } else {
    sort_into(is_in_out ? Bucketing::in_out : Bucketing::hashed);
  }
}

}  // namespace kograd::impl::host_scatter
