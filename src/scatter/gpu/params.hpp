/// \file
/// The parameters of the kernels that need no sorting. The host computes them, without Kokkos.
#pragma once

#include "primitives/device.hpp"
#include "scatter/axes.hpp"
#include "scatter/engine.hpp"
#include "scatter/gpu/points.hpp"
#include "scatter/gpu/tuning.hpp"
#include "scatter/rules/rules.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace kograd::impl::scatter::gpu {

/// What the parameters of every launch are computed from, besides the problem.
struct LaunchSetup {
  int warp_width;
  Tuning tuning;
  IndexGuard guard;
  /// A step asks for its workspace at most once.
  std::function<std::byte*(std::size_t)> workspace;

  int elementwise_team_size() const { return tuning.elementwise_warps * warp_width; }
};

/// The points in the given order of their axes, with their offsets in `operands`.
Points points_along(const ScatterProblem& problem, const AxisOrder& order,
                    const std::array<Operand, Points::operands>& operands);

/// A launch with one thread for each strip of the points.
struct StripLaunch {
  Points points;
  Strips strips;
  League threads;
  IndexGuard guard;
};

StripLaunch strip_launch(const Points& points, const LaunchSetup& setup);

struct TransferParams {
  enum : std::uint8_t { at_x, at_out, at_value, at_mask };

  StripLaunch grid;
  TypedData x, out, value, mask;
  bool accumulates;
  bool hits_only;
};

TransferParams transfer_params(const ScatterProblem& problem, const LaunchSetup& setup);

/// The transfer that copies the region of `x` to `out`.
ScatterProblem region_copy(const ScatterProblem& problem);

/// Each point reads or writes its target by itself.
struct DirectParams {
  enum : std::uint8_t { at_target, at_point };
  enum class Action : std::uint8_t { gather, assign, add, add_atomically };

  StripLaunch grid;
  TypedData target, point;
  Action action;
};

DirectParams direct_params(const ScatterProblem& problem, DirectParams::Action action,
                           const LaunchSetup& setup);

/// Integers are added by atomics. Each team takes `rounds` batches of the points.
struct AtomicAddParams {
  DirectParams direct;
  League threads;
  int rounds;
};

AtomicAddParams atomic_add_params(const ScatterProblem& problem, const LaunchSetup& setup);

/// Finds the first bad element of an index tensor.
struct CheckParams {
  StridedIndexer<2> indexer;  ///< The tensor, and row-major positions.
  Strips strips;
  League threads;
  TypedData index;
  IndexGuard guard;
  bool only_if_noticed;
};

CheckParams check_params(const Tensor& index, bool only_if_noticed, const LaunchSetup& setup);

/// Each team takes a span of the mask, to count its true elements and then to list them.
struct MaskParams {
  StridedIndexer<1> indexer;  ///< In row-major order, unless there is nothing to list.
  TypedData mask;
  League threads;
  std::int64_t span;
  bool is_packed;  ///< And aligned to 8 bytes.
  ScanParams scan;
  IndexGuard guard;

  std::int64_t count;
  bool may_stretch;
  int part_count;
  Divisor parts[max_axes];
  std::int64_t* lists;
};

MaskParams mask_params(const MaskList& list, const LaunchSetup& setup);

/// A team sums one chunk of the terms of some results. Its threads are `results` times `workers`,
/// two powers of two. A second kernel adds the chunks, if there are several.
struct SumParams {
  enum : std::uint8_t { at_x, at_mask, at_out, at_result };

  struct Shape {
    int result_bits;
    int worker_bits;
    bool are_results_adjacent;  ///< Neighbouring threads have different results.
    Divisor groups;             ///< Of results.
    League threads;
  };

  Points points;  ///< The terms of one result, then the results.
  Strips strips;  ///< Of the terms of one result.
  std::int64_t term_count;
  std::int64_t result_count;
  std::int64_t chunk_strips;
  std::int64_t chunks;
  Shape of_terms, of_chunks;
  std::byte* totals;  ///< Of each chunk and result.
  TypedData x, mask, out, result;
  bool hits_only;
  IndexGuard guard;
};

SumParams sum_params(const ScatterProblem& problem, std::size_t total_bytes,
                     const LaunchSetup& setup);

}  // namespace kograd::impl::scatter::gpu
