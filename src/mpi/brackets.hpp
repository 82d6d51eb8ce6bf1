#pragma once

#include "mpi/job.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// Selects the ends of the brackets in the samples of `rows` rows, which are in the job's message,
/// and stores them in `params.edges`. Returns which ends are open: see BracketFromSample.
Pair<std::uint32_t> select_edges(SelectJob& job, const RankRule& rule, std::int64_t rows);

}  // namespace kograd::impl::mpi
