#include "scatter/gpu/sort_plan.hpp"

namespace kograd::impl::gpu {

Data SortPlan::sorted_payloads() const {
  Data sorted = payloads[pass_count % 2];
  if (makes_pairs) {
    sorted.bytes = sorted_keys().bytes + sorted_keys().size;
  }
  return sorted;
}

SortPlanner::SortPlanner(const SortJob& job, const Setting& setting, WorkspaceLayout& layout)
    : key_bytes_(ceil_div(job.size * size_of(job.key_type), 64) * 64) {
  const Tuning& tuning = setting.tuning;
  const int bits = max(ceil_log2(job.key_count) - job.low_bit, job.low_bit == 0 ? 1 : 0);
  plan_.size = job.size;
  plan_.are_few = job.low_bit == 0 && !job.payload_type &&
                  job.size <= std::int64_t{tuning.sort_warps} * setting.warp_width;
  plan_.makes_pairs = job.makes_pairs;
  plan_.pass_count = plan_.are_few ? 1 : ceil_div(bits, tuning.sort_bits);
  plan_.low_bit = job.low_bit;
  for (int side = 0; side < 2; ++side) {
    plan_.keys[side] = Data::of(nullptr, job.key_type);
    plan_.payloads[side] = Data::of(nullptr, job.payload_type.value_or(job.key_type));
  }
  const std::int64_t side_bytes = key_bytes_ + job.size * plan_.payloads[0].size;
  sides_[0] = layout.add<std::byte>(plan_.pass_count > 1 ? side_bytes : key_bytes_);
  if (plan_.pass_count == 0) {
    return;
  }

  sides_[1] = layout.add<std::byte>(side_bytes);
  plan_.digit_bits = plan_.are_few ? 0 : ceil_div(bits, plan_.pass_count);
  const std::int64_t warp_batch =
      std::int64_t{setting.warp_width} * (plan_.are_few ? 1 : batch_length);
  const int warps =
      1 << ceil_log2(min<std::int64_t>(ceil_div(job.size, warp_batch), tuning.sort_warps));
  plan_.batches = {ceil_div(job.size, warps * warp_batch), warps * setting.warp_width};
  if (plan_.batches.teams > 1) {
    // With few batches, up to four to a team save the scan more than they cost the count.
    const std::int64_t teams = tuning.sort_counting_teams;
    plan_.group_bits = max(ceil_log2(ceil_div(plan_.batches.teams, teams)),
                           min(ceil_log2(ceil_div(4 * plan_.batches.teams, teams)), 2));
    plan_.groups = {nullptr, ceil_div(plan_.batches.teams, 1 << plan_.group_bits), plan_.bins(),
                    setting.stream_team_size()};
    counts_in_group_ = layout.add<std::uint32_t>(plan_.batches.teams * plan_.bins());
    // The totals of the bins are scanned in turn, which adds one more.
    groups_ = layout.add<std::uint64_t>((plan_.groups.rows + 1) * plan_.bins() + 1);
  }
}

SortPlan SortPlanner::in(std::byte* const workspace) const {
  SortPlan plan = plan_;
  for (int side = 0; side < 2; ++side) {
    plan.keys[side].bytes = sides_[side].in(workspace);
    plan.payloads[side].bytes = sides_[side].in(workspace) + key_bytes_;
  }
  plan.counts_in_group = counts_in_group_.in(workspace);
  plan.groups.counts = groups_.in(workspace);
  return plan;
}

}  // namespace kograd::impl::gpu
