/// \file
/// What the kernels that stream points are told. Plans are made on the host, without Kokkos.
#pragma once

#include "primitives/device.hpp"
#include "scatter/engine.hpp"
#include "scatter/gpu/points.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>

namespace kograd::impl::gpu {

/// What every plan is made from, besides its problem.
struct Setting {
  int warp_width;
  Tuning tuning;
  Guard guard;
  std::function<std::byte*(std::size_t)> workspace;  ///< A plan asks at most once.

  int stream_team_size() const { return tuning.stream_warps * warp_width; }
};

/// One thread for each strip of the points.
struct Stream {
  Points points;
  Strips strips;
  Threads threads;
  Guard guard;
};

Stream stream_of(const Points& points, const Setting& setting);

struct TransferPlan {
  enum : std::uint8_t { at_x, at_out, at_value, at_mask };

  Stream stream;
  Data x, out, value, mask;
  bool accumulates;
  bool hits_only;
};

TransferPlan plan_transfer(const ScatterProblem& problem, const Setting& setting);

/// The transfer that copies the region of `x` to `out`.
ScatterProblem region_copy(const ScatterProblem& problem);

/// Each point meets its target by itself.
struct DirectPlan {
  enum : std::uint8_t { at_target, at_point };
  enum class Action : std::uint8_t { gather, assign, add, add_atomically };

  Stream stream;
  Data target, point;
  Action action;
};

DirectPlan plan_direct(const ScatterProblem& problem, DirectPlan::Action action,
                       const Setting& setting);

/// Integers are added by atomics. Each team takes `rounds` batches of the stream.
struct TallyPlan {
  DirectPlan direct;
  Threads threads;
  int rounds;
};

TallyPlan plan_tally(const ScatterProblem& problem, const Setting& setting);

/// Finds the first bad element of an index tensor.
struct CheckPlan {
  StridedIndexer<2> indexer;  ///< The tensor, and row-major positions.
  Strips strips;
  Threads threads;
  Data index;
  Guard guard;
  bool only_if_noticed;
};

CheckPlan plan_check(const Tensor& index, bool only_if_noticed, const Setting& setting);

/// Turns counts, a row of `columns` for each team that counted, into the sums of the rows above.
/// The last of `rows` + 1 rows gets the totals.
struct ScanPlan {
  std::uint64_t* counts;
  std::int64_t rows;
  int columns;
  int team_size;

  KOGRAD_FUNCTION std::uint64_t* row(const std::int64_t number) const {
    return counts + number * columns;
  }
};

/// Each team takes a stretch of the mask, to count its true elements and then to list them.
struct MaskPlan {
  StridedIndexer<1> indexer;  ///< In row-major order, unless there is nothing to list.
  Data mask;
  Threads threads;
  std::int64_t stretch;
  bool is_packed;  ///< And aligned to 8 bytes.
  ScanPlan scan;
  Guard guard;

  std::int64_t count;
  bool may_stretch;
  int part_count;
  Divisor parts[max_axes];
  std::int64_t* lists;
};

MaskPlan plan_mask(const MaskList& list, const Setting& setting);

/// A team sums one chunk of the terms of some results. Its threads are `results` times `workers`,
/// two powers of two. A second kernel adds the chunks, if there are several.
struct SumPlan {
  enum : std::uint8_t { at_x, at_mask, at_out, at_result };

  struct Shape {
    int result_bits;
    int worker_bits;
    bool are_results_adjacent;  ///< Neighbouring threads have different results.
    Divisor groups;             ///< Of results.
    Threads threads;
  };

  Points points;  ///< The terms of one result, then the results.
  Strips strips;  ///< Of the terms of one result.
  std::int64_t term_count;
  std::int64_t result_count;
  std::int64_t chunk_strips;
  std::int64_t chunks;
  Shape of_terms, of_chunks;
  std::byte* totals;  ///< Of each chunk and result.
  Data x, mask, out, result;
  bool hits_only;
  Guard guard;
};

SumPlan plan_sum(const ScatterProblem& problem, std::size_t total_bytes, const Setting& setting);

}  // namespace kograd::impl::gpu
