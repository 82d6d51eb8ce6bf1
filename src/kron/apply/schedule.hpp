/// \file
/// Cuts a problem into passes, and its batch into chunks.
#pragma once

#include "kron/apply/blas.hpp"
#include "kron/apply/problem.hpp"
#include "kron/apply/steps.hpp"

namespace kograd::impl::kron::apply {

/// Where the batch is the contiguous axis, a chunk keeps whole cache lines of it together.
inline constexpr std::int64_t min_chunk_run_bytes = 128;

void solve(const Problem& problem, Engine& engine, const Blas& blas);

}  // namespace kograd::impl::kron::apply
