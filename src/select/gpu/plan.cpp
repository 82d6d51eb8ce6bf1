#include "select/gpu/plan.hpp"

#include "select/gpu/filter_state.hpp"
#include "select/gpu/tuning.hpp"

#include <cmath>

namespace kograd::impl {
namespace {

namespace tuning = gpu_tuning;

int key_size(const DType type) { return max(size_of(type), 4); }

int floor_log2(const std::int64_t value) { return bit_width(value) - 1; }

bool interleaves(const SelectProblem& problem) {
  return rows_interleave(problem.rows, problem.by_address);
}

std::int64_t row_bytes(const SelectProblem& problem) {
  return problem.row_length() * size_of(problem.type);
}

/// log2 of the neighbouring rows for a team: up to `most`, and no more than there are.
template <class Rows>
int log2_neighbours(const Rows& rows, const std::int64_t most) {
  return min(floor_log2(most), ceil_log2(rows.run_length()));
}

/// The survivors of a row for which there must be room.
double survivors_to_hold(const std::int64_t length, const Sampling& sampling) {
  // The bracket spans this many gaps between samples, whose sizes are independent.
  const int samples = 1 << sampling.log2_samples;
  const double gaps = sampling.deviations * std::sqrt(samples);
  return (gaps + tuning::survivor_deviations * std::sqrt(gaps)) * static_cast<double>(length) /
         samples;
}

/// The keys that a team of `threads` loads at once.
int team_batch(const int threads, const DType type) {
  return threads * tuning::batch_bytes / key_size(type);
}

/// At most `wanted` bytes of the scratch of a team that streams: what its searches leave free.
int scratch_for(const int wanted, const int team_size, const Device& device,
                const int search_bytes = tuning::search_scratch_bytes) {
  const auto scratch = static_cast<int>(device.scratch_bytes(team_size, tuning::stream_registers));
  return min(wanted, scratch - search_bytes);
}

/// Gives a team several interleaved rows, and more threads if such teams are few.
void spread_across(TeamPlan& plan, const SelectProblem& problem, const Device& device) {
  const std::int64_t least_teams =
      ceil_div(device.resident_threads, tuning::threads_per_least_team);
  const bool halves =
      problem.rule.targets > 1 && problem.row_length() > tuning::max_whole_line_length;
  const int line =
      min(tuning::team_across_bytes / (halves ? 2 : 1) / key_size(problem.type), plan.team_size);
  plan.log2_across = log2_neighbours(
      problem.rows, clamp<std::int64_t>(problem.row_count() / least_teams, 1, line));
  const std::int64_t threads = (problem.row_count() >> plan.log2_across) * plan.team_size;
  if (plan.log2_across > 0 && 4 * threads <= device.resident_threads) {
    plan.team_size = min(2 * plan.team_size, device.max_team_size);
  }
}

/// Takes the least sample whose survivors fit scratch, if there is one.
void keep_survivors(TeamPlan& plan, const SelectProblem& problem, const Device& device) {
  const int entry = key_size(problem.type) + (problem.index != nullptr ? 4 : 0);
  const int capacity = scratch_for(tuning::team_survivor_bytes, plan.team_size, device) / entry;
  for (int log2 = floor_log2(tuning::min_team_samples); (1 << log2) <= capacity; ++log2) {
    const Sampling sampling{log2, tuning::team_deviations};
    if (const double room = survivors_to_hold(problem.row_length(), sampling); room <= capacity) {
      plan.sampling = sampling;
      plan.capacity = max(static_cast<int>(room), 1 << log2);
      return;
    }
  }
}

/// The keys that a team of the filter may read.
int longest_tile(const FilterPlan& plan, const int key) {
  const int tile = tuning::filter_tile_bytes / key;
  const double survivors =
      2.0 * tile * plan.sampling.deviations / std::sqrt(1 << plan.sampling.log2_samples);
  const bool doubles =
      plan.log2_across == 0 && survivors <= tuning::max_filter_load * plan.scratch_capacity;
  return doubles ? 2 * tile : tile;
}

}  // namespace

int max_network_length(const DType type) { return tuning::max_lane_key_bytes / key_size(type) * 2; }

int max_lanes_length(const DType type) {
  return tuning::max_lane_key_bytes / key_size(type) * Device::warp_width;
}

int max_guided_length(const DType type, const Device& device) {
  const int key = key_size(type);
  const int threads = min(tuning::max_team_probe_threads(key), device.max_team_size);
  return threads * tuning::team_probe_keys(key);
}

bool can_stage(const SelectProblem& problem) {
  const ElementIndexer& indexer = problem.elements();
  // The offsets within a warp's rows are ints.
  return indexer.rank == 1 && indexer.run_stride(element_x) == 1 && problem.rows.rank == 1 &&
         problem.rows.run_stride(row_x) < (1 << 24);
}

bool should_stage(const SelectProblem& problem) {
  const std::int64_t stride = problem.rows.run_stride(row_x) * size_of(problem.type);
  return can_stage(problem) && stride % tuning::staged_stride_bytes == 0;
}

GpuRegime choose_regime(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const bool is_plain = problem.is_plain_median();
  const bool fits_lanes = length <= max_lanes_length(problem.type);
  if (is_plain && length <= max_network_length(problem.type)) {
    return GpuRegime::network;
  }
  const bool loads_well =
      length <= tuning::max_interleaved_register_length || !interleaves(problem);
  // For several targets, even slow loads beat a streaming team.
  if (fits_lanes && (loads_well || problem.rule.targets > 1)) {
    return is_plain ? GpuRegime::probing : GpuRegime::sorting;
  }
  if (loads_well && length <= max_guided_length(problem.type, device)) {
    return GpuRegime::guided_probing;
  }
  const bool are_few =
      problem.row_count() <= device.resident_threads / tuning::threads_per_few_rows;
  const std::int64_t least_filtered = interleaves(problem) || are_few
                                          ? tuning::min_early_filtered_row_bytes
                                          : tuning::min_filtered_row_bytes;
  return row_bytes(problem) < least_filtered ? GpuRegime::team : GpuRegime::filter;
}

TeamPlan plan_team(const SelectProblem& problem, const Device& device) {
  TeamPlan plan{};
  plan.team_size = min(tuning::stream_team_size, device.max_team_size);
  plan.sampling.deviations = tuning::small_sample_deviations;
  if (interleaves(problem)) {
    spread_across(plan, problem, device);
  }
  const int targets = problem.rule.targets;
  const int most = min(tuning::max_team_searches(key_size(problem.type)) >> plan.log2_across,
                       tuning::max_team_targets);
  plan.targets = ceil_div(targets, ceil_div(targets, most));
  const std::int64_t bins = ceil_div(problem.row_length(), tuning::keys_per_bin) * plan.targets;
  const int bin_bytes = scratch_for(4 << tuning::log2_max_team_bins, plan.team_size, device,
                                    tuning::max_search_scratch_bytes);
  plan.log2_bins = clamp(ceil_log2(bins), 6,
                         min(tuning::log2_team_bins + ceil_log2(plan.targets),
                             floor_log2(bin_bytes / 4) - plan.log2_across));
  if (targets == 1 && plan.log2_across == 0 && problem.row_length() > tuning::max_reread_length) {
    keep_survivors(plan, problem, device);
  }
  return plan;
}

FilterPlan plan_filter(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const std::int64_t rows = problem.row_count();
  const int key = key_size(problem.type);
  FilterPlan plan{};
  const int targets = problem.rule.targets;
  plan.targets = ceil_div(targets, ceil_div(targets, tuning::max_filter_targets));
  const std::int64_t tasks = rows * plan.targets;
  plan.team_size = min(tuning::stream_team_size, device.max_team_size);
  plan.round_team_size = min(tuning::round_team_size, device.max_team_size);
  const int widest = min(tuning::max_sample_team_size, device.max_team_size);
  plan.sample_team_size = tasks * widest <= device.resident_threads ? widest : plan.team_size;

  const int sample_bytes = row_bytes(problem) >= tuning::min_large_sample_row_bytes
                               ? tuning::max_filter_sample_bytes
                               : tuning::min_filter_samples * key;
  const int samples = scratch_for(sample_bytes, plan.sample_team_size, device) / key;
  plan.sampling = {floor_log2(samples), tuning::filter_deviations(rows * targets)};
  if (row_bytes(problem) >= tuning::min_many_draws_row_bytes &&
      (tasks * widest) << tuning::log2_many_draws <= device.resident_threads) {
    plan.log2_draws = tuning::log2_many_draws;
    plan.sampling.deviations *= tuning::deviation_of_many_draws;
  }
  // A multiple of 32 keeps the survivors of every row aligned to a sector.
  plan.capacity = (static_cast<std::int64_t>(survivors_to_hold(length, plan.sampling)) | 31) + 1;

  if (interleaves(problem)) {
    plan.log2_across =
        log2_neighbours(problem.rows, min(tuning::team_across_bytes / key, plan.team_size));
  }
  const int survivor_bytes = plan.targets == 1
                                 ? tuning::filter_survivor_bytes
                                 : plan.targets * tuning::shared_filter_survivor_bytes;
  plan.scratch_capacity =
      (scratch_for(survivor_bytes, plan.team_size, device) / plan.targets / key) >>
      plan.log2_across;
  // Shorter segments, down to one batch, if there would be too few teams.
  const std::int64_t teams_wanted = ceil_div(device.resident_threads, plan.team_size);
  const auto tile =
      clamp<std::int64_t>(length / teams_wanted * rows, team_batch(plan.team_size, problem.type),
                          longest_tile(plan, key));
  const int least_segment =
      problem.index != nullptr ? tuning::min_noted_segment_bytes / size_of(problem.type) : 1;
  plan.log2_segment = max(floor_log2(tile) - plan.log2_across, floor_log2(least_segment));
  plan.segments = ceil_div(length, std::int64_t{1} << plan.log2_segment);

  // Every part adds a histogram to the row's, so they fill only half the GPU. A part's length is
  // an int.
  const std::int64_t by_work =
      ceil_div(plan.capacity, team_batch(plan.round_team_size, problem.type));
  const std::int64_t by_device = device.resident_threads / 2 / plan.round_team_size / tasks;
  plan.log2_parts =
      max(floor_log2(clamp<std::int64_t>(by_device, 1, by_work)), ceil_log2(length) - 30);
  // Each bin takes 8 bytes, and a row's histogram under 1% of the row.
  plan.log2_bins = clamp(floor_log2(row_bytes(problem)) - 10, 7, 11);
  return plan;
}

std::size_t workspace_bytes(const SelectProblem& problem, const FilterPlan& plan) {
  std::size_t bytes = 0;
  with_key_type(problem.type,
                [&](auto key) { bytes = FilterWorkspace<decltype(key)>(problem, plan).bytes; });
  return bytes;
}

bool fills_range(const GradProblem& problem) {
  // They are known not to overlap, and both walks move up through them.
  const auto reach = [](const auto& indexer, const int operand) {
    return indexer(indexer.size - 1)[operand] - indexer.origin[operand];
  };
  return reach(problem.rows, grad_row_x_grad) + reach(problem.by_address, grad_x_grad) + 1 ==
         problem.row_count() * problem.row_length();
}

GradPlan plan_gradient(const GradProblem& problem, const Device& device, const int tile) {
  const std::int64_t length = problem.row_length();
  GradPlan plan{};
  plan.team_size = min(tuning::stream_team_size, device.max_team_size);
  plan.interleaved = rows_interleave(problem.rows, problem.by_address);
  const bool packed_rows = problem.by_address.rank == 1 &&
                           (problem.by_address.run_stride(grad_x_grad) == 1 || length == 1);
  const bool packed_tiles =
      packed_rows && problem.rows.rank == 1 && problem.rows.run_stride(grad_row_x_grad) == length;

  // Threads take fewer elements where it takes several to make their accesses whole sectors.
  const bool is_coalesced = plan.interleaved || (packed_tiles && !problem.evenly) ||
                            length > Device::warp_width * tuning::grad_thread_elements / 2;
  const int per_thread = tuning::grad_thread_elements / (is_coalesced ? 1 : 2);
  plan.log2_across = max(floor_log2(plan.team_size) - ceil_log2(ceil_div(length, per_thread)), 0);
  if (plan.interleaved) {
    plan.log2_across = max(plan.log2_across, log2_neighbours(problem.rows, Device::warp_width));
  }

  const std::int64_t segment = max(tile >> plan.log2_across, 1);
  const bool splits = length > 2 * segment;
  plan.segment = splits ? segment : length;
  plan.packed = plan.log2_across == 0 ? packed_rows : packed_tiles && !splits;
  const std::int64_t bytes = length * problem.x_grad.size;
  plan.zeroes_at_once =
      !plan.packed && !problem.evenly && bytes >= tuning::min_flat_zero_row_bytes &&
      bytes * problem.row_count() >= tuning::min_flat_zero_bytes && fills_range(problem);
  const bool counts = splits && problem.evenly;
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << plan.log2_across);
  WorkspaceLayout layout;
  plan.row_ties = layout.add<std::uint64_t>(counts ? problem.row_count() : 0);
  plan.tile_has_ties = layout.add<bool>(counts ? tiles * ceil_div(length, segment) : 0);
  plan.workspace_bytes = layout.bytes();
  return plan;
}

}  // namespace kograd::impl
