#include "select/gpu/params.hpp"

#include "select/gpu/sample_select_state.hpp"
#include "select/gpu/tuning.hpp"

#include <cmath>

namespace kograd::impl::select::gpu {
namespace {

int floor_log2(const std::int64_t value) { return bit_width(value) - 1; }

bool interleaves(const SelectProblem& problem) {
  return rows_interleave(problem.rows, problem.by_address);
}

std::int64_t row_bytes(const SelectProblem& problem) {
  return problem.row_length() * size_of(problem.type);
}

/// The log2 of the number of neighbouring rows that one team takes: up to `most`, and no more than
/// there are.
template <class Rows>
int log2_neighbours(const Rows& rows, const std::int64_t most) {
  return min(floor_log2(most), ceil_log2(rows.run_length()));
}

/// The number of candidates in a row that the buffer must be able to hold.
double candidates_to_hold(const std::int64_t length, const Sampling& sampling) {
  // The bracket spans this many gaps between samples, whose sizes are independent.
  const int samples = 1 << sampling.log2_samples;
  const double gaps = sampling.deviations * std::sqrt(samples);
  return (gaps + tuning::candidate_deviations * std::sqrt(gaps)) * static_cast<double>(length) /
         samples;
}

/// The keys that a team of `threads` loads at once.
int team_batch(const int threads, const DType type) {
  return threads * tuning::batch_bytes / key_size(type);
}

/// The shared memory for a streaming team's data: `wanted` bytes, or what its searches leave free
/// if that is less.
int scratch_for(const int wanted, const int team_size, const Device& device,
                const int search_bytes = tuning::search_scratch_bytes) {
  const auto scratch = static_cast<int>(device.scratch_bytes(team_size, tuning::stream_registers));
  return min(wanted, scratch - search_bytes);
}

/// Gives a team several interleaved rows, and more threads if such teams are few.
void widen_tile(RadixSelectParams& params, const SelectProblem& problem, const Device& device) {
  const std::int64_t least_teams =
      ceil_div(device.resident_threads, tuning::threads_per_least_team);
  const bool halves =
      problem.rule.queries > 1 && problem.row_length() > tuning::max_whole_line_length;
  const int line =
      min(tuning::tile_width_bytes / (halves ? 2 : 1) / key_size(problem.type), params.team_size);
  params.log2_tile_rows = log2_neighbours(
      problem.rows, clamp<std::int64_t>(problem.row_count() / least_teams, 1, line));
  const std::int64_t threads = (problem.row_count() >> params.log2_tile_rows) * params.team_size;
  if (params.log2_tile_rows > 0 && 4 * threads <= device.resident_threads) {
    params.team_size = min(2 * params.team_size, device.max_team_size);
  }
}

/// Chooses the smallest sample whose candidates fit shared memory. If there is none, the team does
/// not filter.
void keep_candidates(RadixSelectParams& params, const SelectProblem& problem,
                     const Device& device) {
  const int entry = key_size(problem.type) + (problem.index != nullptr ? 4 : 0);
  const int capacity = scratch_for(tuning::team_candidate_bytes, params.team_size, device) / entry;
  for (int log2 = floor_log2(tuning::min_team_samples); (1 << log2) <= capacity; ++log2) {
    const Sampling sampling{log2, tuning::team_deviations};
    if (const double room = candidates_to_hold(problem.row_length(), sampling); room <= capacity) {
      params.sampling = sampling;
      params.capacity = max(static_cast<int>(room), 1 << log2);
      return;
    }
  }
}

/// The most keys that one team of the filter reads.
int longest_tile(const SampleSelectParams& params, const int key) {
  const int tile = tuning::filter_tile_bytes / key;
  const double candidates =
      2.0 * tile * params.sampling.deviations / std::sqrt(1 << params.sampling.log2_samples);
  const bool doubles =
      params.log2_tile_rows == 0 && candidates <= tuning::max_filter_load * params.scratch_capacity;
  return doubles ? 2 * tile : tile;
}

}  // namespace

int max_network_length(const DType type) { return tuning::max_lane_key_bytes / key_size(type) * 2; }

int max_lanes_length(const DType type) {
  return tuning::max_lane_key_bytes / key_size(type) * Device::warp_width;
}

int max_bucket_length(const DType type, const Device& device) {
  const int key = key_size(type);
  const int threads = min(tuning::max_bucket_team_size(key), device.max_team_size);
  return threads * tuning::bucket_keys_per_thread(key);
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

Regime choose_regime(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const bool is_plain = problem.is_plain_median();
  const bool fits_lanes = length <= max_lanes_length(problem.type);
  if (is_plain && length <= max_network_length(problem.type)) {
    return Regime::network;
  }
  const bool loads_well =
      length <= tuning::max_interleaved_register_length || !interleaves(problem);
  // For several queries, even slow loads into registers beat radix select.
  if (fits_lanes && (loads_well || problem.rule.queries > 1)) {
    return is_plain ? Regime::pivot : Regime::sort;
  }
  if (loads_well && length <= max_bucket_length(problem.type, device)) {
    return Regime::bucket;
  }
  const bool are_few =
      problem.row_count() <= device.resident_threads / tuning::threads_per_few_rows;
  const std::int64_t least_filtered = interleaves(problem) || are_few
                                          ? tuning::min_early_filtered_row_bytes
                                          : tuning::min_filtered_row_bytes;
  return row_bytes(problem) < least_filtered ? Regime::radix : Regime::sample;
}

RadixSelectParams radix_select_params(const SelectProblem& problem, const Device& device) {
  RadixSelectParams params{};
  params.team_size = min(tuning::stream_team_size, device.max_team_size);
  params.sampling.deviations = tuning::small_sample_deviations;
  if (interleaves(problem)) {
    widen_tile(params, problem, device);
  }
  const int queries = problem.rule.queries;
  const int most = min(tuning::max_team_searches(key_size(problem.type)) >> params.log2_tile_rows,
                       tuning::max_team_queries);
  params.queries = ceil_div(queries, ceil_div(queries, most));
  const std::int64_t bins = ceil_div(problem.row_length(), tuning::keys_per_bin) * params.queries;
  const int bin_bytes = scratch_for(4 << tuning::log2_max_team_bins, params.team_size, device,
                                    tuning::max_search_scratch_bytes);
  params.log2_bins = clamp(ceil_log2(bins), 6,
                           min(tuning::log2_team_bins + ceil_log2(params.queries),
                               floor_log2(bin_bytes / 4) - params.log2_tile_rows));
  if (queries == 1 && params.log2_tile_rows == 0 &&
      problem.row_length() > tuning::max_reread_length) {
    keep_candidates(params, problem, device);
  }
  return params;
}

SampleSelectParams sample_select_params(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const std::int64_t rows = problem.row_count();
  const int key = key_size(problem.type);
  SampleSelectParams params{};
  const int queries = problem.rule.queries;
  params.queries = ceil_div(queries, ceil_div(queries, tuning::max_filter_queries));
  const std::int64_t tasks = rows * params.queries;
  params.team_size = min(tuning::stream_team_size, device.max_team_size);
  params.round_team_size = min(tuning::round_team_size, device.max_team_size);
  const int widest = min(tuning::max_sample_team_size, device.max_team_size);
  params.sample_team_size = tasks * widest <= device.resident_threads ? widest : params.team_size;

  const int sample_bytes = row_bytes(problem) >= tuning::min_large_sample_row_bytes
                               ? tuning::max_filter_sample_bytes
                               : tuning::min_filter_samples * key;
  const int samples = scratch_for(sample_bytes, params.sample_team_size, device) / key;
  params.sampling = {floor_log2(samples), tuning::filter_deviations(rows * queries)};
  if (row_bytes(problem) >= tuning::min_many_draws_row_bytes &&
      (tasks * widest) << tuning::log2_many_draws <= device.resident_threads) {
    params.log2_draws = tuning::log2_many_draws;
    params.sampling.deviations *= tuning::deviation_of_many_draws;
  }
  // A multiple of 32 keeps the candidates of every row aligned to a sector.
  params.capacity =
      (static_cast<std::int64_t>(candidates_to_hold(length, params.sampling)) | 31) + 1;

  if (interleaves(problem)) {
    params.log2_tile_rows =
        log2_neighbours(problem.rows, min(tuning::max_tile_rows(key), params.team_size));
  }
  const int candidate_bytes = params.queries == 1
                                  ? tuning::filter_candidate_bytes
                                  : params.queries * tuning::shared_filter_candidate_bytes;
  params.scratch_capacity =
      (scratch_for(candidate_bytes, params.team_size, device) / params.queries / key) >>
      params.log2_tile_rows;
  // If there would be too few teams, the segments get shorter, down to one batch.
  const std::int64_t teams_wanted = ceil_div(device.resident_threads, params.team_size);
  const auto tile =
      clamp<std::int64_t>(length / teams_wanted * rows, team_batch(params.team_size, problem.type),
                          longest_tile(params, key));
  const int least_segment =
      problem.index != nullptr ? tuning::min_counted_segment_bytes / size_of(problem.type) : 1;
  params.log2_segment = max(floor_log2(tile) - params.log2_tile_rows, floor_log2(least_segment));
  params.segments = ceil_div(length, std::int64_t{1} << params.log2_segment);

  // Every part adds its histogram to the task's, so the parts fill only half the GPU. There must be
  // enough of them for a part's length to fit an int.
  const std::int64_t by_work =
      ceil_div(params.capacity, team_batch(params.round_team_size, problem.type));
  const std::int64_t by_device = device.resident_threads / 2 / params.round_team_size / tasks;
  params.log2_parts =
      max(floor_log2(clamp<std::int64_t>(by_device, 1, by_work)), ceil_log2(length) - 30);
  // A bin takes 8 bytes, so this keeps a row's histogram under 1% of the row's size.
  params.log2_bins = clamp(floor_log2(row_bytes(problem)) - 10, 7, 11);
  return params;
}

std::size_t workspace_bytes(const SelectProblem& problem, const SampleSelectParams& params) {
  std::size_t bytes = 0;
  with_key_type(problem.type, [&](auto key) {
    bytes = SampleSelectWorkspace<decltype(key)>(problem, params).bytes;
  });
  return bytes;
}

bool fills_range(const GradProblem& problem) {
  // The elements are known not to overlap, and both indexers move upward in memory.
  const auto reach = [](const auto& indexer, const int operand) {
    return indexer(indexer.size - 1)[operand] - indexer.origin[operand];
  };
  return reach(problem.rows, grad_row_x_grad) + reach(problem.by_address, grad_x_grad) + 1 ==
         problem.row_count() * problem.row_length();
}

GradParams grad_params(const GradProblem& problem, const Device& device, const int tile) {
  const std::int64_t length = problem.row_length();
  GradParams params{};
  params.team_size = min(tuning::stream_team_size, device.max_team_size);
  params.interleaved = rows_interleave(problem.rows, problem.by_address);
  const bool packed_rows = problem.by_address.rank == 1 &&
                           (problem.by_address.run_stride(grad_x_grad) == 1 || length == 1);
  const bool packed_tiles =
      packed_rows && problem.rows.rank == 1 && problem.rows.run_stride(grad_row_x_grad) == length;

  // A thread takes fewer elements where several threads are needed to cover whole sectors.
  const bool is_coalesced = params.interleaved || (packed_tiles && !problem.evenly) ||
                            length > Device::warp_width * tuning::grad_thread_elements / 2;
  const int per_thread = tuning::grad_thread_elements / (is_coalesced ? 1 : 2);
  params.log2_tile_rows =
      max(floor_log2(params.team_size) - ceil_log2(ceil_div(length, per_thread)), 0);
  if (params.interleaved) {
    params.log2_tile_rows =
        max(params.log2_tile_rows, log2_neighbours(problem.rows, Device::warp_width));
  }

  const std::int64_t segment = max(tile >> params.log2_tile_rows, 1);
  const bool splits = length > 2 * segment;
  params.segment = splits ? segment : length;
  params.packed = params.log2_tile_rows == 0 ? packed_rows : packed_tiles && !splits;
  const std::int64_t bytes = length * problem.x_grad.size;
  params.zeroes_at_once =
      !params.packed && !problem.evenly && bytes >= tuning::min_flat_zero_row_bytes &&
      bytes * problem.row_count() >= tuning::min_flat_zero_bytes && fills_range(problem);
  const bool counts = splits && problem.evenly;
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << params.log2_tile_rows);
  WorkspaceLayout layout;
  params.row_ties = layout.add<std::uint64_t>(counts ? problem.row_count() : 0);
  params.tile_has_ties = layout.add<bool>(counts ? tiles * ceil_div(length, segment) : 0);
  params.workspace_bytes = layout.bytes();
  return params;
}

}  // namespace kograd::impl::select::gpu
