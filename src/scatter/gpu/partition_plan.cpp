/// \file
/// The route that sorts the points by tile.
#include "scatter/gpu/tile_planner.hpp"

namespace kograd::impl::gpu {
namespace {

constexpr DType key_type = DType::i32;
constexpr int key_size = 4;

/// Sees the slots of a single line as those of `count` lines that lie side by side.
void lay_side_by_side(Lines& lines, const std::int64_t count) {
  IndexerBuilder<3> builder;
  builder.add(count, lines.slot_strides);
  lines.of_slots = builder.in_order();
  lines.run_length = count;
  lines.slots /= count;
  for (int operand = 0; operand < 3; ++operand) {
    lines.slot_strides[operand] *= count;
  }
}

/// A gradient writes to its points from their tiles. If lines lie side by side, tiles of a few
/// lines each keep those writes close together.
Grouping cut_for_lists(TilePlanner& planner, Lines lines, const std::int64_t side_by_side,
                       const int group_bits) {
  constexpr int least_tiles = 4;  // Each way, so that few keys are wasted on padding.
  if (side_by_side < least_tiles << group_bits || lines.slots > INT32_MAX / 2 ||
      lines.slots / side_by_side < least_tiles << (planner.cell_bits() - group_bits)) {
    planner.cut_for_lists(lines, 0);
    return {};
  }
  lay_side_by_side(lines, side_by_side);
  planner.cut_for_lists(lines, group_bits);
  return {group_bits, Divisor(side_by_side),
          planner.plan().parts.value() * planner.plan().part_slots};
}

/// Points that fetch their targets' verdicts need not be reached from the tiles.
bool pays_to_fetch_verdicts(const ScatterProblem& problem, const RuleSizes& rule,
                            const Tuning& tuning) {
  const std::int64_t points = problem.point_count();
  const bool is_dense = problem.target_count() * tuning.min_points_per_verdict <= points;
  if (rule.needs == Needs::ranks) {
    // The tiles would fetch each value three times, and then write to its point.
    return problem.target_count() * tuning.min_points_per_verdict <= 4 * points;
  }
  // Winners fetch twice, which is too slow from beyond the cache.
  const bool are_targets_near =
      problem.slot_count() * problem.count(Role::slice) * size_of(key_type) <= tuning.cache_bytes;
  return rule.needs == Needs::places && is_dense &&
         (problem.reduce != Reduce::assign || are_targets_near);
}

/// Takes each sorted share to the point with its ordinal.
DirectPlan plan_delivery(const SortPlan& sort, const Operand& result, const std::int64_t stride,
                         const Setting& setting) {
  ScatterProblem delivery;
  delivery.shape = {1, {sort.size}};
  delivery.index_count = 1;
  delivery.indices[0] = {sort.sorted_keys().bytes, key_type, sort.size, {1}};
  delivery.type = result.type;
  delivery.out = {result.data, result.type, false, {}, {stride / size_of(result.type)}};
  delivery.value = {sort.sorted_payloads().bytes, result.type, false, {1}};
  return plan_direct(delivery, result.add ? DirectPlan::Action::add : DirectPlan::Action::assign,
                     setting);
}

}  // namespace

std::optional<PartitionPlan> plan_partition(const ScatterProblem& problem, const RuleSizes& rule,
                                            const Setting& setting, const std::int64_t most_bytes) {
  const Tuning& tuning = setting.tuning;
  if (size_of(problem.type) > 8 || max(problem.point_count(), problem.target_count()) > INT32_MAX ||
      (tuning.route != Route::partition && is_too_sparse(problem, tuning))) {
    return {};
  }
  const Numbering numbering(problem, true);
  if (numbering.targets.rank > 1 || numbering.points.rank > 1) {
    return {};
  }
  const std::int64_t points = numbering.points.size;
  const Offsets<2>& strides = numbering.points.axes[0].stride;

  TilePlanner planner(problem, rule, setting);
  const bool has_lists = numbering.targets.size > 1 << planner.cell_bits();
  const bool has_result = has_lists && problem.result;
  // Writes all over more than the cache holds cost several times a second sort.
  const bool are_points_far =
      has_result && problem.count(Role::entry) * size_of(problem.result.type) > tuning.cache_bytes;
  const bool has_verdicts = has_result && pays_to_fetch_verdicts(problem, rule, tuning);
  const bool sorts_shares = are_points_far && !has_verdicts;
  // Otherwise the keys carry their ordinals.
  const bool carries_values =
      has_lists && rule.needs != Needs::places && (!has_result || has_verdicts);
  const bool makes_pairs =
      has_lists && !sorts_shares && (!carries_values || size_of(problem.type) == key_size);
  const int pair_bytes = makes_pairs ? 2 * key_size : 0;
  const StridedIndexer<3> one_line = IndexerBuilder<3>().in_order();
  const Lines lines{one_line,
                    one_line,
                    1,
                    {{carries_values ? max(size_of(problem.type), pair_bytes) : strides[at_value],
                      sorts_shares ? size_of(problem.result.type) : strides[at_result],
                      max(key_size, pair_bytes)}},
                    numbering.targets.axes[0].stride,
                    points,
                    numbering.targets.size};
  Grouping grouping;
  if (has_lists) {
    planner.shrink_for_lists(lines);
    const bool may_group = has_result && !sorts_shares && !has_verdicts && problem.index_count == 1;
    grouping = cut_for_lists(planner, lines, may_group ? numbering.keys.indices[0].slot_stride : 1,
                             min(ceil_log2(setting.warp_width), planner.cell_bits() - 1));
    planner.split_lists();
  } else {
    planner.cut_lines(lines);
    planner.split_lines();
  }

  WorkspaceLayout layout;
  const std::int64_t tiles = planner.plan().tiles.teams;
  const SortPlanner sorter(
      {points, tiles << planner.cell_bits(), planner.cell_bits(), key_type,
       carries_values ? std::optional(problem.type) : std::nullopt, makes_pairs},
      setting, layout);
  const auto starts = layout.add<std::uint32_t>(tiles + 1);
  planner.reserve(layout);
  std::optional<SortPlanner> share_sorter;
  if (sorts_shares) {
    // One pass, into bins of which a few fit the cache.
    const int low_bit =
        clamp(ceil_log2(tuning.cache_bytes / 8 / size_of(problem.result.type) + 1),
              max(ceil_log2(points) - tuning.sort_bits, 1), max(ceil_log2(points) - 1, 1));
    share_sorter.emplace(
        SortJob{points, max<std::int64_t>(points, 4), low_bit, key_type, problem.result.type},
        setting, layout);
  }
  const auto shares =
      layout.add<std::byte>(sorts_shares ? points * size_of(problem.result.type) : 0);
  // A mark and a share each take half of a cell.
  const std::int64_t table_bytes =
      has_verdicts ? numbering.targets.size * static_cast<std::int64_t>(rule.cell_bytes / 2) : 0;
  const bool has_marks = rule.needs == Needs::ranks || problem.reduce == Reduce::assign;
  const auto table_marks = layout.add<std::byte>(has_marks ? table_bytes : 0);
  const auto table_shares = layout.add<std::byte>(table_bytes);

  if (static_cast<std::int64_t>(layout.bytes()) > most_bytes) {
    return {};
  }
  std::byte* const workspace = setting.workspace(layout.bytes());
  PartitionPlan plan{{}, sorter.in(workspace), planner.in(workspace), {}, {}};
  plan.keys = {stream_of(numbering.keys, setting), grouping, plan.sort.keys[0]};
  plan.tiles.index = plan.sort.sorted_keys();
  plan.tiles.list_starts = has_lists ? starts.in(workspace) : nullptr;
  if (carries_values) {
    plan.sort.source = data_of(problem.value);
    plan.sort.source_stride = strides[at_value];
    plan.tiles.tensors.value = plan.sort.sorted_payloads();
  } else if (has_lists) {
    plan.tiles.ordinals[at_value] = plan.sort.sorted_payloads().bytes;
    plan.tiles.ordinals[at_result] = sorts_shares ? nullptr : plan.tiles.ordinals[at_value];
    plan.tiles.ordinal_strides = strides;
  }
  if (share_sorter) {
    SortPlan sort = share_sorter->in(workspace);
    sort.keys[0] = plan.sort.sorted_payloads();
    sort.source = plan.tiles.tensors.result = Data::of(shares.in(workspace), problem.result.type);
    sort.source_stride = sort.source.size;
    plan.delivery = {sort, plan_delivery(sort, problem.result, strides[at_result], setting)};
  }
  if (has_verdicts) {
    plan.tiles.verdicts = {has_marks ? table_marks.in(workspace) : nullptr,
                           table_shares.in(workspace)};
    plan.tiles.tensors.result = {};
    plan.verdicts = {plan.keys.stream, plan.tiles.verdicts, data_of(problem.value),
                     data_of(problem.result), strides};
  }
  return plan;
}

}  // namespace kograd::impl::gpu
