/// \file
/// Chooses the GPU regime for a problem, and its launch parameters. Tests change the parameters to
/// force rare paths.
#pragma once

#include "primitives/device.hpp"
#include "primitives/workspace_layout.hpp"
#include "select/gpu/tuning.hpp"
#include "select/problem.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::select::gpu {

enum class Regime : std::uint8_t { network, pivot, sort, bucket, radix, sample };

Regime choose_regime(const SelectProblem& problem, const Device& device);

/// The longest rows that fit the registers of a network, of one warp, and of a team.
int max_network_length(DType type);
int max_lanes_length(DType type);
int max_bucket_length(DType type, const Device& device);

/// Whether short rows can be loaded through shared memory, and whether that is faster.
bool can_stage(const SelectProblem& problem);
bool should_stage(const SelectProblem& problem);

struct Sampling {
  int log2_samples;
  float deviations;  ///< Half the width of the bracket, in standard deviations.
};

struct RadixSelectParams {
  int team_size;
  int log2_tile_rows;  ///< The rows that one team takes.
  int log2_bins;       ///< The bins for each of those rows.
  /// The candidates that shared memory holds, which is at least the sample size. If it is 0, the
  /// team does not filter, and reads the row twice.
  int capacity;
  Sampling sampling;
  int queries = 1;  ///< The queries that one team takes in each row; 1 if it filters.
};

RadixSelectParams radix_select_params(const SelectProblem& problem, const Device& device);

struct SampleSelectParams {
  int queries;  ///< The queries that one read of x serves.
  int team_size;
  int sample_team_size;
  int round_team_size;
  Sampling sampling;
  int log2_draws;         ///< The samples of each task. Its bracket has the medians of their ends.
  std::int64_t capacity;  ///< The candidates of a task that the workspace holds.
  int log2_tile_rows;     ///< The rows that one team of the filter takes.
  int scratch_capacity;   ///< The candidates of each task that its shared memory holds.
  int log2_segment;       ///< The steps of each row that it reads.
  std::int64_t segments;
  int log2_parts;  ///< The teams that share one radix pass of a task.
  int log2_bins;
};

SampleSelectParams sample_select_params(const SelectProblem& problem, const Device& device);
std::size_t workspace_bytes(const SelectProblem& problem, const SampleSelectParams& params);

/// The passes that finish any row: histograms until one key is left, and one more to find the next
/// key.
inline int max_radix_passes(const DType type, const int log2_bins) {
  return ceil_div(8 * size_of(type), log2_bins) + 1;
}

/// Whether the elements of x_grad fill a range of memory.
bool fills_range(const GradProblem& problem);

struct GradParams {
  int team_size;
  int log2_tile_rows;    ///< The rows that one team takes.
  bool interleaved;      ///< Whether neighbouring threads take neighbouring rows.
  bool packed;           ///< Whether each tile of x_grad is one range of memory.
  bool zeroes_at_once;   ///< Whether all of x_grad is one range, zeroed without tiles.
  std::int64_t segment;  ///< The steps of each row that one team takes.
  Placed<std::uint64_t> row_ties;
  Placed<bool> tile_has_ties;
  std::size_t workspace_bytes;
};

/// `tile` is the number of elements that one team takes if rows are split.
GradParams grad_params(const GradProblem& problem, const Device& device,
                       int tile = tuning::grad_tile);

}  // namespace kograd::impl::select::gpu
