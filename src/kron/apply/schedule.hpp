/// \file
/// The schedule of `kron_apply`, which all backends share. It groups the factors into passes,
/// orders the passes, cuts the batch into chunks, and hands the resulting steps to an Engine or a
/// BLAS.
#pragma once

#include "kron/apply/blas.hpp"
#include "kron/apply/problem.hpp"
#include "kron/apply/steps.hpp"

namespace kograd::impl::kron::apply {

/// Where the batch is the contiguous axis, a chunk takes a multiple of this many bytes of it, so
/// that it uses whole cache lines.
inline constexpr std::int64_t min_chunk_run_bytes = 128;

void solve(const Problem& problem, Engine& engine, const Blas& blas);

}  // namespace kograd::impl::kron::apply
