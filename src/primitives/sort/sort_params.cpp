#include "primitives/sort/sort_params.hpp"

namespace kograd::impl {

TypedData SortParams::sorted_payloads() const {
  TypedData sorted = payloads[pass_count % 2];
  if (makes_pairs) {
    sorted.bytes = sorted_keys().bytes + sorted_keys().size;
  }
  return sorted;
}

SortBuilder::SortBuilder(const SortJob& job, const SortTuning& tuning, WorkspaceLayout& layout)
    : key_bytes_(ceil_div(job.size * size_of(job.key_type), 64) * 64) {
  const int bits = max(ceil_log2(job.key_count) - job.low_bit, job.low_bit == 0 ? 1 : 0);
  params_.size = job.size;
  params_.are_few = job.low_bit == 0 && !job.payload_type &&
                    job.size <= std::int64_t{tuning.warps} * Device::warp_width;
  params_.makes_pairs = job.makes_pairs;
  params_.pass_count = params_.are_few ? 1 : ceil_div(bits, tuning.digit_bits);
  params_.low_bit = job.low_bit;
  for (int side = 0; side < 2; ++side) {
    params_.keys[side] = TypedData::of(nullptr, job.key_type);
    params_.payloads[side] = TypedData::of(nullptr, job.payload_type.value_or(job.key_type));
  }
  const std::int64_t side_bytes = key_bytes_ + job.size * params_.payloads[0].size;
  sides_[0] = layout.add<std::byte>(params_.pass_count > 1 ? side_bytes : key_bytes_);
  if (params_.pass_count == 0) {
    return;
  }

  sides_[1] = layout.add<std::byte>(side_bytes);
  params_.digit_bits = params_.are_few ? 0 : ceil_div(bits, params_.pass_count);
  const std::int64_t warp_batch =
      std::int64_t{Device::warp_width} * (params_.are_few ? 1 : batch_length);
  const int warps = 1 << ceil_log2(min<std::int64_t>(ceil_div(job.size, warp_batch), tuning.warps));
  params_.batches = {ceil_div(job.size, warps * warp_batch), warps * Device::warp_width};
  if (params_.batches.teams > 1) {
    // With few batches, up to four to a team save the scan more than they cost the count.
    const std::int64_t teams = tuning.counting_teams;
    params_.group_bits = max(ceil_log2(ceil_div(params_.batches.teams, teams)),
                             min(ceil_log2(ceil_div(4 * params_.batches.teams, teams)), 2));
    params_.groups = {nullptr, ceil_div(params_.batches.teams, 1 << params_.group_bits),
                      params_.bins(), tuning.scan_warps * Device::warp_width};
    counts_in_group_ = layout.add<std::uint32_t>(params_.batches.teams * params_.bins());
    // The totals of the bins are scanned in turn, which adds one more.
    groups_ = layout.add<std::uint64_t>((params_.groups.rows + 1) * params_.bins() + 1);
  }
}

SortParams SortBuilder::in(std::byte* const workspace) const {
  SortParams params = params_;
  for (int side = 0; side < 2; ++side) {
    params.keys[side].bytes = sides_[side].in(workspace);
    params.payloads[side].bytes = sides_[side].in(workspace) + key_bytes_;
  }
  params.counts_in_group = counts_in_group_.in(workspace);
  params.groups.counts = groups_.in(workspace);
  return params;
}

}  // namespace kograd::impl
