/// \file
/// Which GPU regime takes a problem, and in what shape. Tests change plans to force rare paths.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "primitives/device.hpp"
#include "select/problem.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

enum class GpuRegime : std::uint8_t { network, probing, sorting, guided_probing, team, filter };

GpuRegime choose_regime(const SelectProblem& problem, const Device& device);

/// The longest rows that fit the registers of the regime.
int max_network_length(DType type);
int max_lanes_length(DType type);
int max_guided_length(DType type, const Device& device);

/// Whether short rows can load through scratch, and whether that pays.
bool can_stage(const SelectProblem& problem);
bool should_stage(const SelectProblem& problem);

struct Sampling {
  int log2_samples;
  float deviations;  ///< Half the width of the bracket.
};

struct TeamPlan {
  int team_size;
  int log2_across;  ///< Rows in a team.
  int log2_bins;    ///< For each of them.
  int capacity;     ///< Survivors in scratch, at least the sample; 0 to read the row twice.
  Sampling sampling;
  int targets = 1;  ///< Of each row in a team; 1 if it keeps survivors.
};

TeamPlan plan_team(const SelectProblem& problem, const Device& device);

struct FilterPlan {
  int targets;  ///< In one turn.
  int team_size;
  int sample_team_size;
  int round_team_size;
  Sampling sampling;
  int log2_draws;         ///< Samples of each task. Its bracket has the medians of their ends.
  std::int64_t capacity;  ///< Survivors of a task in the workspace.
  int log2_across;        ///< Rows in a team of the filter.
  int scratch_capacity;   ///< Survivors of each of their tasks in scratch.
  int log2_segment;       ///< Steps of each row that the team reads.
  std::int64_t segments;
  int log2_parts;  ///< Teams for each task in a round.
  int log2_bins;
};

FilterPlan plan_filter(const SelectProblem& problem, const Device& device);
std::size_t workspace_bytes(const SelectProblem& problem, const FilterPlan& plan);

/// The passes that settle any row: histograms down to one key, and one more for the next key.
inline int narrowing_rounds(const DType type, const int log2_bins) {
  return ceil_div(8 * size_of(type), log2_bins) + 1;
}

/// Whether the elements of x_grad fill a range of memory.
bool fills_range(const GradProblem& problem);

struct GradPlan {
  int team_size;
  int log2_across;       ///< Rows in a team.
  bool interleaved;      ///< Whether neighbouring threads take neighbouring rows.
  bool packed;           ///< Whether each tile of x_grad is one range of memory.
  bool zeroes_at_once;   ///< Whether all of it is one, and is zeroed without tiles.
  std::int64_t segment;  ///< Steps of each row that a team takes.
  Placed<std::uint64_t> row_ties;
  Placed<bool> tile_has_ties;
  std::size_t workspace_bytes;
};

/// `tile` is the number of elements in a team if rows are split.
GradPlan plan_gradient(const GradProblem& problem, const Device& device, int tile);

}  // namespace kograd::impl
