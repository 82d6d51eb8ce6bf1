/// \file
/// The limits of a GPU, from which the host sizes its launches. It needs no Kokkos header.
#pragma once

#include "primitives/scalar.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// No GPU has larger teams.
inline constexpr int max_threads_of_any_team = 1024;

inline constexpr std::size_t scratch_alignment = 16;

/// The arguments of `Kokkos::LaunchBounds`. They are no hint: Kokkos refuses a launch unless
/// `teams` of its teams fit a multiprocessor together, with their scratch.
struct LaunchBounds {
  int threads;
  int teams;
};

/// A multiprocessor of the architecture that the kernels are compiled for, which may be older than
/// that of the device. Both numbers are 0 where launch bounds are not used to limit registers.
struct Architecture {
  int registers = 0;
  int threads = 0;

  /// Launch bounds that hold a kernel to `thread_registers`. The compiler looks only at the product
  /// of the two numbers, so they name as few teams as can be: one, or below 64 registers two.
  constexpr LaunchBounds bounds(const int team_size, const int thread_registers) const {
    constexpr int step = 128;  // The register file has four parts, each of whole warps.
    const int resident = max(min(registers / thread_registers, threads) / step * step, team_size);
    const int teams = ceil_div(resident, max_threads_of_any_team);
    return {resident / teams, teams};
  }
};

struct Device {
  /// The same on every GPU (see warp.hpp), so that a set of lanes fits 32 bits.
  static constexpr int warp_width = 32;

  int max_team_size;
  std::int64_t resident_threads;
  std::size_t team_shared_bytes;            ///< The shared memory that one team may have.
  std::size_t multiprocessor_shared_bytes;  ///< That of all teams of a multiprocessor.
  Architecture compiled_for;

  /// The scratch that a kernel may ask for, given its registers and the size of its teams.
  constexpr std::size_t scratch_bytes(const int team_size, const int registers) const {
    const std::size_t shared = min(
        team_shared_bytes, multiprocessor_shared_bytes / compiled_for.bounds(1, registers).teams);
    // Kokkos keeps a double for each thread and four more, and the start has to be aligned.
    const std::size_t reserved = sizeof(double) * (team_size + 4) + scratch_alignment;
    return shared - min(reserved, shared);
  }

  /// Halves `wanted` until the device allows such a team, with this scratch for each thread.
  constexpr int team_size(int wanted, const std::size_t bytes_per_thread,
                          const int registers) const {
    while (wanted > warp_width && (wanted > max_team_size ||
                                   wanted * bytes_per_thread > scratch_bytes(wanted, registers))) {
      wanted /= 2;
    }
    return wanted;
  }
};

}  // namespace kograd::impl
