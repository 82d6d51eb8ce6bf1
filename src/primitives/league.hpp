/// \file
/// The shape of a launch in which each thread takes one item, and the limits of its kernel.
#pragma once

#include "primitives/device.hpp"
#include "primitives/scalar.hpp"

#include <cstdint>

namespace kograd::impl {

/// The warps of the largest team.
inline constexpr int max_team_warps = 16;

/// The number of teams of a launch, and the threads of each.
struct League {
  std::int64_t teams;
  int team_size;

  static League for_each_of(const std::int64_t count, const int team_size) {
    return {ceil_div(count, team_size), team_size};
  }
};

template <class Team>
KOGRAD_FUNCTION std::int64_t thread_number(const Team& team) {
  return team.number() * team.size() + team.rank();
}

/// The base of a team kernel. It states the registers of a thread, and the warps of the largest
/// team.
template <int Registers, int Warps = 8>
struct KernelLimits {
  static constexpr int max_threads = Device::warp_width * Warps;
  static constexpr int registers = Registers;
};

}  // namespace kograd::impl
