/// \file
/// The limits of GPUs that users have, from their makers' specifications.
#pragma once

#include "primitives/device.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::test {

struct GpuModel {
  const char* name;
  int multiprocessors;
  int threads;    ///< Of a multiprocessor, like the next two.
  int registers;  ///< 0 where the compiler is not told how many to use.
  std::size_t shared_kib;
  std::size_t team_shared_kib = 48;
  int max_team_size = 1024;

  /// What the library is told, if it was compiled for the architecture of `target`.
  constexpr impl::Device device(const GpuModel& target) const {
    return {max_team_size,
            std::int64_t{multiprocessors} * threads,
            team_shared_kib << 10,
            shared_kib << 10,
            {target.registers, target.registers == 0 ? 0 : target.threads}};
  }
  constexpr impl::Device device() const { return device(*this); }
};

inline constexpr GpuModel v100{"V100", 80, 2048, 65536, 96};
inline constexpr GpuModel t4{"T4", 40, 1024, 65536, 64};
inline constexpr GpuModel a100{"A100", 108, 2048, 65536, 164};
inline constexpr GpuModel l4{"L4", 58, 1536, 65536, 100};
inline constexpr GpuModel h100{"H100", 132, 2048, 65536, 228};
inline constexpr GpuModel b200{"B200", 148, 2048, 65536, 228};
inline constexpr GpuModel mi250x{"one die of an MI250X", 110, 2048, 0, 64, 64};

/// This model has the smallest teams and shared memory that the library supports.
inline constexpr GpuModel minimal_gpu{"a minimal GPU", 32, 256, 0, 42, 42, 256};

}  // namespace kograd::test
