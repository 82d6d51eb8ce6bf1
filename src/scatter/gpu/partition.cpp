/// \file
/// The route of the radix partition. A stable radix sort on the high bits of the keys brings the
/// points of each tile together, and the tile kernels then reduce them.
#include "scatter/gpu/tile_builder.hpp"

namespace kograd::impl::scatter::gpu {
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
Grouping cut_for_lists(TileBuilder& tiler, Lines lines, const std::int64_t side_by_side,
                       const int group_bits) {
  constexpr int least_tiles = 4;  // Each way, so that few keys are wasted on padding.
  if (side_by_side < least_tiles << group_bits || lines.slots > INT32_MAX / 2 ||
      lines.slots / side_by_side < least_tiles << (tiler.cell_bits() - group_bits)) {
    tiler.cut_for_lists(lines, 0);
    return {};
  }
  lay_side_by_side(lines, side_by_side);
  tiler.cut_for_lists(lines, group_bits);
  return {group_bits, Divisor(side_by_side),
          tiler.params().parts.value() * tiler.params().part_slots};
}

/// If the points gather their targets' gradients, the tiles need not write all over the points.
bool pays_to_gather_grads(const ScatterProblem& problem, const RuleSizes& rule,
                          const Tuning& tuning) {
  const std::int64_t points = problem.point_count();
  const bool is_dense = problem.target_count() * tuning.min_points_to_gather_grads <= points;
  if (rule.needs == Needs::order_keys) {
    // The tiles would fetch each value three times, and then write to its point.
    return problem.target_count() * tuning.min_points_to_gather_grads <= 4 * points;
  }
  // Winners fetch twice, which is too slow from beyond the cache.
  const bool are_targets_near =
      problem.slot_count() * problem.count(Role::slice) * size_of(key_type) <= tuning.cache_bytes;
  return rule.needs == Needs::positions && is_dense &&
         (problem.reduce != Reduce::assign || are_targets_near);
}

/// The last step of sorting back, which writes each gradient to the point with its ordinal.
DirectParams unsort_params(const SortParams& sort, const Operand& result, const std::int64_t stride,
                           const LaunchSetup& setup) {
  ScatterProblem unsort;
  unsort.shape = {1, {sort.size}};
  unsort.index_count = 1;
  unsort.indices[0] = {sort.sorted_keys().bytes, key_type, sort.size, {1}};
  unsort.type = result.type;
  unsort.out = {result.data, result.type, false, {}, {stride / size_of(result.type)}};
  unsort.value = {sort.sorted_payloads().bytes, result.type, false, {1}};
  return direct_params(
      unsort, result.add ? DirectParams::Action::add : DirectParams::Action::assign, setup);
}

}  // namespace

std::optional<PartitionParams> partition_params(const ScatterProblem& problem,
                                                const RuleSizes& rule, const LaunchSetup& setup,
                                                const std::int64_t most_bytes) {
  const Tuning& tuning = setup.tuning;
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

  TileBuilder tiler(problem, rule, setup);
  const bool has_lists = numbering.targets.size > 1 << tiler.cell_bits();
  const bool has_result = has_lists && problem.result;
  // Writes all over more than the cache holds cost several times a second sort.
  const bool are_points_far =
      has_result && problem.count(Role::entry) * size_of(problem.result.type) > tuning.cache_bytes;
  const bool gathers_grads = has_result && pays_to_gather_grads(problem, rule, tuning);
  const bool sorts_grads = are_points_far && !gathers_grads;
  // Otherwise the keys carry their ordinals.
  const bool carries_values =
      has_lists && rule.needs != Needs::positions && (!has_result || gathers_grads);
  const bool makes_pairs =
      has_lists && !sorts_grads && (!carries_values || size_of(problem.type) == key_size);
  const int pair_bytes = makes_pairs ? 2 * key_size : 0;
  const StridedIndexer<3> one_line = IndexerBuilder<3>().in_order();
  const Lines lines{one_line,
                    one_line,
                    1,
                    {{carries_values ? max(size_of(problem.type), pair_bytes) : strides[at_value],
                      sorts_grads ? size_of(problem.result.type) : strides[at_result],
                      max(key_size, pair_bytes)}},
                    numbering.targets.axes[0].stride,
                    points,
                    numbering.targets.size};
  Grouping grouping;
  if (has_lists) {
    tiler.shrink_for_lists(lines);
    const bool may_group = has_result && !sorts_grads && !gathers_grads && problem.index_count == 1;
    grouping = cut_for_lists(tiler, lines, may_group ? numbering.keys.indices[0].slot_stride : 1,
                             min(ceil_log2(setup.warp_width), tiler.cell_bits() - 1));
    tiler.split_lists();
  } else {
    tiler.cut_lines(lines);
    tiler.split_lines();
  }

  WorkspaceLayout layout;
  const std::int64_t tiles = tiler.params().tiles.teams;
  const SortBuilder sorter(
      {points, tiles << tiler.cell_bits(), tiler.cell_bits(), key_type,
       carries_values ? std::optional(problem.type) : std::nullopt, makes_pairs},
      tuning.sort, layout);
  const auto starts = layout.add<std::uint32_t>(tiles + 1);
  tiler.reserve(layout);
  std::optional<SortBuilder> grad_sorter;
  if (sorts_grads) {
    // One pass, into bins of which a few fit the cache.
    const int low_bit =
        clamp(ceil_log2(tuning.cache_bytes / 8 / size_of(problem.result.type) + 1),
              max(ceil_log2(points) - tuning.sort.digit_bits, 1), max(ceil_log2(points) - 1, 1));
    grad_sorter.emplace(
        SortJob{points, max<std::int64_t>(points, 4), low_bit, key_type, problem.result.type},
        tuning.sort, layout);
  }
  const auto shares =
      layout.add<std::byte>(sorts_grads ? points * size_of(problem.result.type) : 0);
  // A tag and a gradient each take half of a cell.
  const std::int64_t table_bytes =
      gathers_grads ? numbering.targets.size * static_cast<std::int64_t>(rule.cell_bytes / 2) : 0;
  const bool has_tags = rule.needs == Needs::order_keys || problem.reduce == Reduce::assign;
  const auto table_tags = layout.add<std::byte>(has_tags ? table_bytes : 0);
  const auto table_shares = layout.add<std::byte>(table_bytes);

  if (static_cast<std::int64_t>(layout.bytes()) > most_bytes) {
    return {};
  }
  std::byte* const workspace = setup.workspace(layout.bytes());
  PartitionParams params{{}, sorter.in(workspace), tiler.in(workspace), {}, {}};
  params.keys = {strip_launch(numbering.keys, setup), grouping, params.sort.keys[0]};
  params.tiles.index = params.sort.sorted_keys();
  params.tiles.list_starts = has_lists ? starts.in(workspace) : nullptr;
  if (carries_values) {
    params.sort.source = data_of(problem.value);
    params.sort.source_stride = strides[at_value];
    params.tiles.tensors.value = params.sort.sorted_payloads();
  } else if (has_lists) {
    params.tiles.ordinals[at_value] = params.sort.sorted_payloads().bytes;
    params.tiles.ordinals[at_result] = sorts_grads ? nullptr : params.tiles.ordinals[at_value];
    params.tiles.ordinal_strides = strides;
  }
  if (grad_sorter) {
    SortParams sort = grad_sorter->in(workspace);
    sort.keys[0] = params.sort.sorted_payloads();
    sort.source = params.tiles.tensors.result =
        TypedData::of(shares.in(workspace), problem.result.type);
    sort.source_stride = sort.source.size;
    params.unsort = {sort, unsort_params(sort, problem.result, strides[at_result], setup)};
  }
  if (gathers_grads) {
    params.tiles.target_grads = {has_tags ? table_tags.in(workspace) : nullptr,
                                 table_shares.in(workspace)};
    params.tiles.tensors.result = {};
    params.target_grads = {params.keys.grid, params.tiles.target_grads, data_of(problem.value),
                           data_of(problem.result), strides};
  }
  return params;
}

}  // namespace kograd::impl::scatter::gpu
