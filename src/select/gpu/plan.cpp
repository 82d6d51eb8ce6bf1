#include "select/gpu/plan.hpp"

#include "select/gpu/filter_state.hpp"
#include "select/gpu/tuning.hpp"

#include <cmath>
#include <cstdlib>

namespace kograd::impl {
namespace {

namespace tuning = gpu_tuning;

int key_size(const DType type) { return max(size_of(type), 4); }

int floor_log2(const std::int64_t value) { return bit_width(value) - 1; }

bool interleaves(const SelectProblem& problem) {
  return rows_interleave(problem.rows, problem.by_address);
}

/// log2 of the neighbouring rows for a team: up to `most`, and no more than there are.
template <class Rows>
int log2_neighbours(const Rows& rows, const int most) {
  return min(floor_log2(most), ceil_log2(rows.run_length()));
}

/// The survivors of a row for which there must be room.
double survivors_to_hold(const std::int64_t length, const Sampling& sampling) {
  return tuning::survivor_margin * sampling.deviations * static_cast<double>(length) /
         std::sqrt(1 << sampling.log2_samples);
}

}  // namespace

int max_network_length(const Device& device) { return 32 * min(device.warp_width, 2); }

int max_probe_length(const DType type, const Device& device) {
  return device.warp_width == 1 ? 64 : 32 * 256 / key_size(type);
}

bool can_stage(const SelectProblem& problem) {
  const ElementWalk& walk = problem.elements();
  // The offsets within a warp's rows are ints.
  return walk.rank == 1 && walk.run_stride(element_x) == 1 && problem.rows.rank == 1 &&
         problem.rows.run_stride(row_x) < (1 << 24);
}

bool should_stage(const SelectProblem& problem) {
  return can_stage(problem) &&
         problem.row_length() * size_of(problem.type) >= tuning::min_staged_row_bytes;
}

GpuRegime choose_regime(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  if (length <= max_network_length(device)) {
    return GpuRegime::network;
  }
  if (length <= max_probe_length(problem.type, device) &&
      (length <= tuning::max_interleaved_probe_length || !interleaves(problem))) {
    return GpuRegime::probing;
  }
  return length < tuning::min_filtered_row_bytes / size_of(problem.type) ? GpuRegime::team
                                                                         : GpuRegime::filter;
}

TeamPlan plan_team(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const int size = size_of(problem.type);
  TeamPlan plan{min(tuning::stream_team_size, device.max_team_size),
                0,
                10,
                0,
                {5, tuning::filter_deviations}};
  if (interleaves(problem)) {
    // Fewer rows in a team, if there would be too few teams.
    const std::int64_t teams_wanted = max<std::int64_t>(device.resident_threads / 2048, 1);
    const int most = static_cast<int>(
        clamp<std::int64_t>(problem.row_count() / teams_wanted, 1,
                            min(min(tuning::team_across_bytes / size, 16), plan.team_size)));
    plan.log2_across = log2_neighbours(problem.rows, most);
    plan.log2_bins = clamp(ceil_log2(length) - 3, 7, min(10, 12 - plan.log2_across));
  }
  if (plan.log2_across > 0) {
    return plan;
  }
  const int entry = key_size(problem.type) + (problem.index != nullptr ? 4 : 0);
  const int capacity = tuning::team_survivor_bytes / entry;
  if (length * size >= tuning::min_kept_row_bytes) {
    for (Sampling sampling{8, tuning::team_deviations}; (1 << sampling.log2_samples) <= capacity;
         ++sampling.log2_samples) {
      if (const double room = survivors_to_hold(length, sampling); room <= capacity) {
        plan.sampling = sampling;
        plan.capacity = max(static_cast<int>(room), 1 << sampling.log2_samples);
        return plan;
      }
    }
  }
  // Each thread should have a few batches.
  const int threads =
      1 << ceil_log2(ceil_div(length * key_size(problem.type), 4 * tuning::batch_bytes));
  plan.team_size = min(max(threads, device.warp_width), plan.team_size);
  return plan;
}

FilterPlan plan_filter(const SelectProblem& problem, const Device& device) {
  const std::int64_t length = problem.row_length();
  const std::int64_t rows = problem.row_count();
  const int key = key_size(problem.type);
  FilterPlan plan{};
  plan.team_size = min(tuning::stream_team_size, device.max_team_size);
  plan.sample_team_size =
      rows * 1024 <= device.resident_threads ? min(1024, device.max_team_size) : plan.team_size;

  // A sample costs a sector, and a survivor three accesses; these are about equal at this length.
  const int samples = length * size_of(problem.type) >= tuning::min_large_sample_row_bytes
                          ? tuning::max_filter_sample_bytes / key
                          : tuning::min_filter_samples;
  plan.sampling = {floor_log2(samples), tuning::filter_deviations};
  plan.capacity =
      static_cast<std::int64_t>(survivors_to_hold(length, plan.sampling)) / 32 * 32 + 32;

  if (interleaves(problem)) {
    plan.log2_across = log2_neighbours(problem.rows, min(128 / key, plan.team_size));
  }
  plan.scratch_capacity = (tuning::filter_survivor_bytes / key) >> plan.log2_across;
  // Shorter segments, down to one batch, if there would be too few teams.
  const std::int64_t teams_wanted = ceil_div(device.resident_threads, plan.team_size);
  const int tile = static_cast<int>(clamp<std::int64_t>(length / teams_wanted * rows,
                                                        plan.team_size * tuning::batch_bytes / key,
                                                        tuning::filter_tile_bytes / key));
  // Notes on segments must stay a small part of the workspace.
  plan.log2_segment = max(floor_log2(tile) - plan.log2_across,
                          problem.index != nullptr ? floor_log2(4096 / size_of(problem.type)) : 0);
  plan.segments = ceil_div(length, std::int64_t{1} << plan.log2_segment);

  const int by_work =
      ceil_log2(ceil_div(plan.capacity, plan.team_size * tuning::batch_bytes / key));
  const int by_device = floor_log2(max<std::int64_t>(teams_wanted / 2 / rows, 1));
  plan.log2_parts = max(min(by_work, by_device), ceil_log2(length) - 30);
  // Each bin takes 8 bytes, and a row's histogram under 1% of it.
  plan.log2_bins = clamp(floor_log2(length * size_of(problem.type)) - 10, 9, 11);
  return plan;
}

std::size_t workspace_bytes(const SelectProblem& problem, const FilterPlan& plan) {
  std::size_t bytes = 0;
  with_key_type(problem.type,
                [&](auto key) { bytes = FilterWorkspace<decltype(key)>(problem, plan).bytes; });
  return bytes;
}

bool steps_are_positions(const ElementWalk& walk) {
  std::int64_t weight = 1;
  for (int axis = 0; axis < walk.rank && walk.size > 1; ++axis) {
    if (walk.axes[axis].stride[element_position] != weight) {
      return false;
    }
    weight *= walk.axes[axis].extent.value();
  }
  return true;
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

  // A thread's elements: many, to spread the cost of finding its row, unless threads that share a
  // row are needed to make its accesses whole sectors.
  const int per_thread =
      plan.interleaved || (packed_tiles && !problem.evenly) || length > 512 ? 32 : 8;
  const int log2_team = floor_log2(plan.team_size);
  plan.log2_across = max(log2_team - ceil_log2(ceil_div(length, per_thread)), 0);
  if (plan.interleaved) {
    plan.log2_across =
        max(plan.log2_across, log2_neighbours(problem.rows, min(32, plan.team_size)));
  }
  plan.packed = plan.log2_across == 0 ? packed_rows : packed_tiles;

  const std::int64_t segment = max(tile >> plan.log2_across, 1);
  const bool splits = length > 2 * segment;
  plan.segment = splits ? segment : length;
  plan.packed = plan.packed && (!splits || plan.log2_across == 0);
  const bool counts = splits && problem.evenly;
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << plan.log2_across);
  WorkspaceLayout layout;
  plan.row_ties = layout.add<std::uint64_t>(counts ? problem.row_count() : 0);
  plan.tile_has_ties = layout.add<bool>(counts ? tiles * ceil_div(length, segment) : 0);
  plan.workspace_bytes = layout.bytes();
  return plan;
}

}  // namespace kograd::impl
