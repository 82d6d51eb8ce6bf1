#pragma once

#include <cstdint>

namespace kograd::impl {

/// What a plan for team kernels must know of the hardware.
struct Device {
  int warp_width;
  int max_team_size;
  std::int64_t resident_threads;
};

}  // namespace kograd::impl
