#include "scatter/gpu/segment_params.hpp"

namespace kograd::impl::scatter::gpu {
namespace {

/// Sets the strips, and returns how many of them go to neighbouring threads.
std::int64_t cut_slice(SegmentParams& params, const ScatterProblem& problem, const RuleSizes& rule,
                       const LaunchSetup& setup) {
  const std::int64_t size = size_of(problem.type);
  const auto cut = [&](const std::int64_t length, const std::int64_t spacing) {
    params.strips = Strips(params.slice.size, params.slice.run_length(), static_cast<int>(length),
                           static_cast<int>(spacing));
  };
  // Loads of part of a sector meet in the cache, but stores do not.
  const std::int64_t min_lanes =
      problem.result
          ? clamp<std::int64_t>(setup.tuning.min_stored_bytes / size, 1, setup.warp_width)
          : 1;
  const std::int64_t length =
      min<std::int64_t>(strip_length(rule), has_wide_points(problem, 2 * size)
                                                ? ceil_div(params.slice.run_length(), min_lanes)
                                                : batch_length);
  if (has_wide_points(problem, sector_bytes) && !has_wide_slices(problem, sector_bytes)) {
    // A few lanes read whole cache lines of a point, and a warp whole sectors of the targets.
    const std::int64_t lanes = min<std::int64_t>(
        1 << ceil_log2(max(ceil_div(setup.tuning.min_wide_slice_bytes, length * size), min_lanes)),
        setup.warp_width);
    cut(length, lanes);
    return params.strips.count() <= 2 * lanes ? params.strips.count() : lanes;
  }
  if (has_wide_slices(problem, 2 * size)) {
    cut(length, setup.warp_width);
    return params.strips.count();
  }
  // Each element of a strip lies in a plane of its own, and those planes must share the cache.
  const std::int64_t cached_planes = setup.tuning.cache_bytes / (params.size * size);
  cut(min(max<std::int64_t>(cached_planes, 2), length), 1);
  return 1;
}

}  // namespace

SegmentedReduceParams segmented_reduce_params(const ScatterProblem& problem, const RuleSizes& rule,
                                              const LaunchSetup& setup) {
  const Numbering numbering(problem, false);
  WorkspaceLayout layout;
  const bool are_keys_wide =
      setup.tuning.has_wide_keys || max(numbering.points.size, numbering.targets.size) > INT32_MAX;
  const DType key_type = are_keys_wide ? DType::i64 : DType::i32;
  const SortBuilder sorter({numbering.points.size, numbering.targets.size, 0, key_type, {}},
                           setup.tuning.sort, layout);

  SegmentParams params{};
  params.tensors = Tensors(problem, setup.guard);
  params.targets = numbering.targets;
  params.points = numbering.points;
  params.size = numbering.points.size;
  params.slice =
      indexer_along<5>(problem, AxisOrder(problem, {Role::slice}).follow(target_leader(problem)),
                       {problem.x, problem.out_grad, problem.out, problem.value, problem.result});
  const std::int64_t lanes = cut_slice(params, problem, rule, setup);
  const int team_size = setup.elementwise_team_size();
  const auto items = [&](const std::int64_t count) {
    return Items{
        Divisor(count), Divisor(lanes),
        League::for_each_of(count * ceil_div(params.strips.count(), lanes) * lanes, team_size)};
  };
  params.grads_by_target =
      problem.result && problem.reduce != Reduce::assign && problem.reduce != Reduce::add;
  const bool is_dense = params.targets.size <= 2 * params.size;
  const bool has_ends =
      problem.out ? !problem.hits_only || is_dense : params.grads_by_target && is_dense;
  params.of_targets = items(has_ends ? params.targets.size : params.size);
  params.of_points = items(params.size);
  params.for_each_key = League::for_each_of(params.targets.size, team_size);
  params.for_each_point = League::for_each_of(params.size, team_size);
  const auto ends = layout.add<std::byte>(has_ends ? params.targets.size * size_of(key_type) : 0);

  params.block_bits = setup.tuning.block_bits;
  params.of_blocks = items(ceil_div(params.size, 1 << params.block_bits));
  params.may_have_long_segments = problem.count(Role::entry) > params.max_short_segment();
  Placed<std::byte> partial_totals[SegmentParams::max_levels] = {};
  while (folds(rule.needs) && params.levels < SegmentParams::max_levels &&
         problem.count(Role::entry) >> (params.levels * params.block_bits) >
             params.max_short_segment()) {
    const std::int64_t blocks = params.size >> ((params.levels + 1) * params.block_bits);
    partial_totals[params.levels] = layout.add<std::byte>(
        blocks * params.slice.size * static_cast<std::int64_t>(rule.total_bytes));
    params.of_partial_totals[params.levels++] = items(blocks);
  }

  std::byte* const workspace = setup.workspace(layout.bytes());
  const SortParams sort = sorter.in(workspace);
  params.keys = sort.sorted_keys();
  params.ordinals = sort.sorted_payloads();
  params.ends = TypedData::of(has_ends ? ends.in(workspace) : nullptr, key_type);
  for (int level = 0; level < params.levels; ++level) {
    params.partial_totals[level] = partial_totals[level].in(workspace);
  }
  return {{strip_launch(numbering.keys, setup), {}, sort.keys[0]}, sort, params};
}

}  // namespace kograd::impl::scatter::gpu
