/// \file
/// The route of line tiles. Each team keeps the targets of one or a few lines in shared memory, and
/// reads their entries where they lie, so nothing is sorted.
#include "scatter/gpu/tile_builder.hpp"

namespace kograd::impl::scatter::gpu {
namespace {

/// Returns nothing unless a single index moves along a single entry axis.
std::optional<Lines> lines_of(const ScatterProblem& problem, const Tuning& tuning) {
  if (problem.index_count != 1 || problem.slot_count() > INT32_MAX ||
      problem.count(Role::entry) >= UINT32_MAX) {
    return {};
  }
  const std::array<Operand, 3> of_points{problem.value, problem.result,
                                         operand_of(problem.indices[0])};
  const std::array<Operand, 3> of_targets{problem.x, problem.out_grad, problem.out};
  const StridedIndexer<3> entries =
      indexer_along(problem, AxisOrder(problem, {Role::entry}), of_points);
  if (entries.rank > 1) {
    return {};
  }
  const auto lines_along = [&](const AxisOrder& order) {
    Lines lines{indexer_along(problem, order, of_points),
                indexer_along(problem, order, of_targets),
                0,
                entries.axes[0].stride,
                {},
                entries.size,
                problem.slot_count()};
    lines.run_length = min(lines.of_entries.run_length(), lines.of_slots.run_length());
    return lines;
  };
  AxisOrder order(problem, {Role::line, Role::slice});
  Lines lines = lines_along(order.follow(target_leader(problem)));

  // A tile takes lines of one run. If that would leave it nearly empty, a longer axis goes first.
  const std::int64_t wanted = ceil_div(tuning.min_tile_items, max(lines.entries, lines.slots));
  std::int64_t faster_lines = 1;
  for (const int axis : order) {
    const std::int64_t extent = extent_along(problem, axis);
    // So does an axis that continues a run of two, such as the parts of a complex number.
    const auto is_next_pair = [&](const Operand& operand) {
      return stride_along(operand, axis) == 2 * size_of(problem.type);
    };
    const bool continues = lines.run_length == 2 && faster_lines == 2 &&
                           lines.slots <= tuning.max_slots_of_interleaved_pairs &&
                           is_next_pair(target_leader(problem)) &&
                           is_next_pair(point_leader(problem));
    if ((lines.run_length < wanted || continues) && extent >= 2 * lines.run_length) {
      lines = lines_along(AxisOrder(order).begin_with(axis));
      lines.interleaved_runs = lines.run_length == extent ? faster_lines : 1;
    }
    faster_lines *= extent;
  }
  for (int operand = 0; operand < 3; ++operand) {
    lines.slot_strides[operand] = stride_along(of_targets[operand], max_axes);
  }
  return lines;
}

/// Each part of a line reads all its entries again. That costs more where warps take turns, and
/// much more with large totals.
int max_parts_of(const TileParams& params, const RuleSizes& rule, const Tuning& tuning) {
  if (is_unordered(rule.needs)) {
    return tuning.max_parts;
  }
  if (rule.needs == Needs::other_values) {
    return tuning.max_product_parts;
  }
  const int cost =
      (params.group_bits > 0 ? 2 : 1) * ceil_div(static_cast<int>(rule.total_bytes), 8);
  return max(tuning.max_parts / cost, 1);
}

}  // namespace

std::int64_t parts_of_lines(const ScatterProblem& problem, const RuleSizes& rule,
                            const LaunchSetup& setup) {
  const std::optional<Lines> lines = lines_of(problem, setup.tuning);
  if (!lines) {
    return 0;
  }
  TileBuilder tiler(problem, rule, setup);
  tiler.cut_lines(*lines);
  return tiler.params().parts.value();
}

std::optional<TileParams> line_tile_params(const ScatterProblem& problem, const RuleSizes& rule,
                                           const LaunchSetup& setup) {
  const Tuning& tuning = setup.tuning;
  const bool is_forced = tuning.route == Route::line_tiles;
  const std::optional<Lines> lines = lines_of(problem, setup.tuning);
  if (!lines || (!is_forced && is_too_sparse(problem, tuning))) {
    return {};
  }
  TileBuilder tiler(problem, rule, setup);
  tiler.cut_lines(*lines);
  TileParams& params = tiler.params();
  if (!is_forced && params.parts.value() > max_parts_of(params, rule, tuning)) {
    return {};
  }
  params.index = data_of(operand_of(problem.indices[0]));
  tiler.split_lines();
  WorkspaceLayout layout;
  tiler.reserve(layout);
  return tiler.in(setup.workspace(layout.bytes()));
}

}  // namespace kograd::impl::scatter::gpu
