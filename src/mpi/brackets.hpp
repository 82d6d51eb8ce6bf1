#pragma once

#include "mpi/job.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// Selects the edges of the brackets in the samples of `rows` rows, which are the job's message,
/// and leaves them in the plan's `edges`. Returns the ends that are open. See AimBySample.
Pair<std::uint32_t> select_edges(SelectJob& job, const RankRule& rule, std::int64_t rows);

}  // namespace kograd::impl::distributed
