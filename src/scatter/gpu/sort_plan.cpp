#include "scatter/gpu/sort_plan.hpp"

namespace kograd::impl::gpu {

Tensors::Tensors(const ScatterProblem& problem, const Guard& call_guard)
    : x(data_of(problem.x)),
      out_grad(data_of(problem.out_grad)),
      out(data_of(problem.out)),
      value(data_of(problem.value)),
      result(data_of(problem.result)),
      include_self(problem.include_self && problem.reduce != Reduce::assign),
      hits_only(problem.hits_only),
      guard(call_guard) {}

Numbering::Numbering(const ScatterProblem& problem, const bool with_slices)
    : keys{}, targets{}, points{} {
  const Role other = with_slices ? Role::slice : Role::line;
  AxisOrder of_targets(problem, {Role::line, other});
  of_targets.append_indices(problem);
  of_targets.follow(target_leader(problem));
  targets = walk_along<3>(problem, of_targets, {problem.x, problem.out_grad, problem.out});

  Operand key{this, DType::u8};  // Only its strides are used.
  std::int64_t stride = 1;
  for (const int axis : of_targets) {
    (axis < max_axes ? key.strides[axis] : key.slot_strides[axis - max_axes]) = stride;
    stride *= extent_along(problem, axis);
  }

  AxisOrder of_points(problem, {Role::entry, Role::line, other});
  of_points.follow(operand_of(problem.indices[0]))
      .follow(point_leader(problem))
      .keep_entries_in_order(problem);
  keys = points_along(problem, of_points, {key});
  points = walk_along<2>(problem, of_points, {problem.value, problem.result});
}

Data SortPlan::sorted_keys() const {
  return {passes.keys[passes.count % 2], passes.has_wide_keys ? DType::i64 : DType::i32};
}

Data SortPlan::sorted_payloads() const {
  return {passes.payloads[passes.count % 2], passes.payload_type};
}

SortPlanner::SortPlanner(const Numbering& numbering, const int low_bit, const Operand& source,
                         const Setting& setting, WorkspaceLayout& layout) {
  const Tuning& tuning = setting.tuning;
  plan_.stream = stream_of(numbering.keys, setting);
  SortPlan::Passes& passes = plan_.passes;
  passes.size = numbering.points.size;
  // A partition has been refused such sizes, so wide keys always carry wide ordinals.
  passes.has_wide_keys =
      low_bit == 0 && !source &&
      (tuning.has_wide_keys || max(passes.size, numbering.targets.size) > INT32_MAX);
  const int bits = max(ceil_log2(numbering.targets.size) - low_bit, low_bit == 0 ? 1 : 0);
  const int max_team_size = tuning.sort_warps * setting.warp_width;
  passes.are_few = low_bit == 0 && passes.size <= max_team_size;
  passes.count = passes.are_few ? 1 : ceil_div(bits, tuning.sort_bits);
  passes.low_bit = low_bit;
  passes.payload_type = source ? source.type : key_type();
  passes.source = data_of(source);
  passes.source_stride = numbering.points.run_stride(at_value);
  keys_[0] = layout.add<std::byte>(passes.size * size_of(key_type()));
  if (passes.count == 0) {
    return;
  }

  passes.digit_bits = passes.are_few ? 0 : ceil_div(bits, passes.count);
  const std::int64_t warp_batch = std::int64_t{setting.warp_width} * batch_length;
  const std::int64_t wanted_warps = ceil_div(passes.size, passes.are_few ? setting.warp_width : warp_batch);
  const int warps = 1 << ceil_log2(min<std::int64_t>(wanted_warps, tuning.sort_warps));
  passes.batches = {ceil_div(passes.size, warps * warp_batch), warps * setting.warp_width};
  keys_[1] = layout.add<std::byte>(passes.size * size_of(key_type()));
  payloads_[1] = layout.add<std::byte>(passes.size * size_of(passes.payload_type));
  payloads_[0] =
      layout.add<std::byte>(passes.count > 1 ? passes.size * size_of(passes.payload_type) : 0);
  if (passes.batches.teams > 1) {
    passes.group_batches = ceil_div(passes.batches.teams, tuning.counting_teams);
    passes.groups = {nullptr, ceil_div(passes.batches.teams, passes.group_batches), passes.bins(),
                     setting.stream_team_size()};
    counts_in_group_ = layout.add<std::uint32_t>(passes.batches.teams * passes.bins());
    groups_ = layout.add<std::uint64_t>((passes.groups.rows + 1) * passes.bins());
  }
}

SortPlan SortPlanner::in(std::byte* const workspace) const {
  SortPlan plan = plan_;
  for (int side = 0; side < 2; ++side) {
    plan.passes.keys[side] = keys_[side].in(workspace);
    plan.passes.payloads[side] = payloads_[side].in(workspace);
  }
  plan.passes.counts_in_group = counts_in_group_.in(workspace);
  plan.passes.groups.counts = groups_.in(workspace);
  return plan;
}

}  // namespace kograd::impl::gpu
