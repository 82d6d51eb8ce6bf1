/// \file
/// `kron` and `kron_grad` on a CPU. Shapes and strides alone decide how sums are cut into tasks, so
/// the number of threads changes no bit.
#pragma once

#include "kron/host/tuning.hpp"
#include "primitives/thread_group.hpp"

namespace kograd::impl::kron::host {

/// Whether `out` is too large for the caches of `threads` threads, and so is written with
/// non-temporal stores.
bool bypasses_caches(const Problem& problem, int threads, const Tuning& tuning);

/// \pre problem.size() > 0
void product(const cpu::Host& host, const Problem& problem, const Tuning& tuning = {});

Blocks make_blocks(const Problem& problem, const Tuning& tuning = {});

void gradient(cpu::Host& host, const Problem& problem, const Tuning& tuning = {});

}  // namespace kograd::impl::kron::host
