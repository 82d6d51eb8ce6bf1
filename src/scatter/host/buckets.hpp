/// \file
/// A counting sort by bucket, followed by a cached reduction of each bucket. A bucket is a range of
/// targets, and becomes one tile. sorted_points.hpp has the sort.
#pragma once

#include "scatter/host/kernel.hpp"

#include <cstdint>

namespace kograd::impl::scatter::host {

enum class Bucketing : std::uint8_t {
  ranges,  ///< A bucket is a range of targets that fits the cache.
  skewed,  ///< The same, and a bucket with many points is done in pieces.
  in_out,  ///< A range of any size, for a Kernel that works in `out`.
  hashed,  ///< A range of a hash table of the targets that are hit.
};

/// Whether a sample finds many of the points in one bucket.
bool are_indices_skewed(const Step& step, const IterationSpace& whole, const Kernel& kernel);

/// \pre `whole` spans the problem, and its columns are no line axis.
void run_in_buckets(const Step& step, const ThreadGroup& threads, const ScatterProblem& problem,
                    const IterationSpace& whole, const Kernel& kernel, Bucketing bucketing);

}  // namespace kograd::impl::scatter::host
