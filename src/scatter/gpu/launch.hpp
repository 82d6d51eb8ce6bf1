#pragma once

#include "primitives/team.hpp"
#include "scatter/gpu/points.hpp"

#include <cstddef>

namespace kograd::impl::gpu {

/// The launch bounds of a kernel that streams: as many teams as leave it `Registers` a thread.
template <int Registers, int Warps = 8>
struct Bounds {
  static constexpr int max_threads = 32 * Warps;
  static constexpr int min_teams = 65536 / (max_threads * Registers);
};

template <class Space, class Kernel>
void launch(const Space& space, const char* label, const Threads& threads, const Kernel& kernel,
            const std::size_t scratch_bytes = 0) {
  Teams<Space>::launch(space, label, {threads.teams, threads.team_size, scratch_bytes}, kernel);
}

}  // namespace kograd::impl::gpu
