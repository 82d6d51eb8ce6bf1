/// \file
/// The constants of the GPU engine, measured on an H100. Tests shrink those of Tuning to reach
/// every path with small tensors.
#pragma once

#include <kograd/impl/base/dtype.hpp>
#include <kograd/impl/base/macros.hpp>

#include <cstdint>
#include <limits>

namespace kograd::impl::kron::apply::gpu {

/// cuBLAS beats the tiled kernel for factors with sides of at least this length, if one GEMM has
/// enough multiplications to fill the device. docs/performance-kron-apply.md has the measurements.
constexpr std::int64_t blas_min_side(const DType type) { return type == DType::f32 ? 256 : 96; }
inline constexpr std::int64_t blas_min_work = std::int64_t{1} << 28;

inline constexpr int max_team_size = 128;
inline constexpr int fused_registers = 128;

/// The fibres of a thread, or its running sums, take this many bytes of registers.
inline constexpr int register_bytes = 256;

/// A fibre is padded to a multiple of 4 elements, and past 16 to one of 8.
KOGRAD_FUNCTION constexpr int padded_length(const int length) {
  return length <= 16 ? (length + 3) / 4 * 4 : (length + 7) / 8 * 8;
}

KOGRAD_FUNCTION constexpr int max_fused_side(const int size) { return size == 16 ? 16 : 32; }

/// The gradient of a longer factor is faster as matrix products: for 32 x 32 in `double`, 2.4
/// times.
constexpr int max_gradient_side(const bool is_double) { return is_double ? 20 : 28; }

/// Each entry of a factor that a thread reads serves this many fibres.
KOGRAD_FUNCTION constexpr int fibres_per_thread(const int width, const int size) {
  const int fitting = register_bytes / size / width;
  return fitting >= 8 && size == 4 ? 8 : (fitting >= 4 ? 4 : (fitting >= 2 ? 2 : 1));
}

/// With one or two fibres a thread, the factor's entries take longer to read than to use.
KOGRAD_FUNCTION constexpr bool suits_matrix_unit(const int width, const int size) {
  return size > 4 && width >= 16;
}

/// The block of running sums of a thread in a gradient. The tiled kernel has these columns too.
KOGRAD_FUNCTION constexpr int block_rows(const int size) { return size == 16 ? 4 : 8; }
KOGRAD_FUNCTION constexpr int block_columns(const int size) { return size == 4 ? 8 : 4; }

/// The gradient of a factor with no longer side takes square blocks of this.
inline constexpr int small_block = 4;

/// The programs of this many factors fit the 4 KiB of a kernel's arguments.
inline constexpr int max_factors = 6;
inline constexpr int max_gradient_factors = 3;

/// The side of a team's tile of `c`, the depth that it holds at a time, and that for which it lists
/// offsets at a time. Complex sums leave registers for only half that depth.
inline constexpr int gemm_tile_side = 64;
inline constexpr int gemm_tile_depth = 16;
inline constexpr int listed_depth = 256;

/// The registers of the tiled kernel, given its sums in `double`. With fewer it spills, and loses a
/// fifth.
KOGRAD_FUNCTION constexpr int gemm_registers(const int sums) { return sums <= 32 ? 168 : 255; }

/// A fold gives a thread about this many parts, and a team at least this many entries.
inline constexpr int parts_per_thread = 16;
inline constexpr int min_fold_width = 4;

struct Tuning {
  int max_side = max_fused_side(4);
  int max_group = max_factors;
  int team_size = max_team_size;

  /// The elements in a team's scratch: what 128 threads hold in registers. With padding and the
  /// factors they stay below the 48 KiB of an NVIDIA GPU. The engine lowers the second number where
  /// the device has less.
  int tile_bytes = 32 << 10;
  int scratch_bytes = 46 << 10;

  /// Few columns go in smaller tiles, down to this size, to make this many teams.
  int min_tile_bytes = 4 << 10;
  std::int64_t wanted_tiles = 512;

  /// Where columns lie side by side, a tile takes this much from each row, or has fewer factors.
  int min_run_bytes = 64;

  /// A factor reads or writes memory itself if that takes runs of this length; else a copy does.
  /// The L1 cache joins short reads, but not short writes.
  int direct_read_bytes = 16;
  int direct_write_bytes = 32;

  /// Teams take several tiles each to stay below these: each loads the factors, and for a gradient
  /// leaves partial sums.
  std::int64_t max_teams = 4096;
  std::int64_t max_gradient_teams = 4096;

  /// A product with fewer tiles is cut along its depth, into parts no shorter than the second.
  std::int64_t wanted_gemm_teams = 2048;
  std::int64_t min_part_depth = 128;

  /// Chunks that fit the L2 cache fill the device too briefly: six 8 x 8 factors take 40% longer.
  std::int64_t workspace_bytes = std::int64_t{512} << 20;
  std::int64_t cached_bytes = std::numeric_limits<std::int64_t>::max();
};

}  // namespace kograd::impl::kron::apply::gpu
