/// \file
/// The tuning constants of the GPU engine of `kron_apply`, measured on an H100. Tests shrink those
/// in Tuning to reach every path with small tensors.
#pragma once

#include <kograd/impl/base/dtype.hpp>
#include <kograd/impl/base/macros.hpp>

#include <cstdint>
#include <limits>

namespace kograd::impl::kron::apply::gpu {

/// The shortest side of a factor for which cuBLAS beats the tiled kernel.
/// docs/performance-kron-apply.md has the measurements.
constexpr std::int64_t blas_min_side(const DType type) { return type == DType::f32 ? 256 : 96; }

/// The fewest multiplications with which one call of cuBLAS fills the device.
inline constexpr std::int64_t blas_min_work = std::int64_t{1} << 28;

/// The most threads in a team of a fused pass or of a fold.
inline constexpr int max_team_size = 128;

/// The most registers of a thread in a fused pass.
inline constexpr int fused_registers = 128;

/// The bytes of registers that a thread spends on its fibres, or on its running sums.
inline constexpr int register_bytes = 256;

/// A fibre is padded to a multiple of 4 elements, and past 16 to one of 8.
KOGRAD_FUNCTION constexpr int padded_length(const int length) {
  return length <= 16 ? (length + 3) / 4 * 4 : (length + 7) / 8 * 8;
}

/// The longest side of a fused factor whose elements have `size` bytes, so that a fibre fits in
/// registers.
KOGRAD_FUNCTION constexpr int max_fused_side(const int size) { return size == 16 ? 16 : 32; }

/// The longest side of a factor whose gradient is fused. For a longer one, matrix products are
/// faster: 2.4 times for 32 x 32 in `double`.
constexpr int max_gradient_side(const bool is_double) { return is_double ? 20 : 28; }

/// The number of fibres that a thread holds at once. Each entry of the factor that it reads serves
/// all of them.
KOGRAD_FUNCTION constexpr int fibres_per_thread(const int width, const int size) {
  const int fitting = register_bytes / size / width;
  return fitting >= 8 && size == 4 ? 8 : (fitting >= 4 ? 4 : (fitting >= 2 ? 2 : 1));
}

/// Whether fibres of this padded length go through the matrix unit. A thread could hold only one or
/// two of them, and would then spend longer reading the factor's entries than using them.
KOGRAD_FUNCTION constexpr bool suits_matrix_unit(const int width, const int size) {
  return size > 4 && width >= 16;
}

/// The rows and columns of a thread's block of running sums in a fused gradient. A thread of the
/// tiled GEMM has the same number of columns.
KOGRAD_FUNCTION constexpr int block_rows(const int size) { return size == 16 ? 4 : 8; }
KOGRAD_FUNCTION constexpr int block_columns(const int size) { return size == 4 ? 8 : 4; }

/// The side of a smaller, square block of sums, for factors whose sides are no longer than this.
inline constexpr int small_block = 4;

/// The most factors in a fused forward pass, so that its program fits the 4 KiB of a kernel's
/// arguments.
inline constexpr int max_factors = 6;

/// The same limit for a gradient, whose program is longer.
inline constexpr int max_gradient_factors = 3;

/// The rows and the columns of a team's tile of `c` in the tiled GEMM.
inline constexpr int gemm_tile_side = 64;

/// The steps of the depth in one slab. Complex sums leave registers for only half as many.
inline constexpr int gemm_tile_depth = 16;

/// The steps of the depth whose offsets a team lists at a time.
inline constexpr int listed_depth = 256;

/// The registers of a thread of the tiled GEMM that has `sums` sums in `double`. With fewer it
/// spills, and loses a fifth of its speed.
KOGRAD_FUNCTION constexpr int gemm_registers(const int sums) { return sums <= 32 ? 168 : 255; }

/// About how many partial sums one thread of a fold adds.
inline constexpr int parts_per_thread = 16;

/// The fewest entries that a team of a fold takes, so that it reads whole sectors.
inline constexpr int min_fold_width = 4;

struct Tuning {
  int max_side = max_fused_side(4);
  int max_group = max_factors;
  int team_size = max_team_size;

  /// The bytes of elements in a team's tiles, which is what 128 threads hold in registers.
  int tile_bytes = 32 << 10;

  /// The most shared memory of a team, with padding and factors, in bytes. It stays below the 48
  /// KiB of an NVIDIA GPU, and the engine lowers it where the device has less.
  int scratch_bytes = 46 << 10;

  /// The smallest tile, in bytes, into which a pass with few columns is cut.
  int min_tile_bytes = 4 << 10;

  /// Tiles shrink towards that size until there are this many.
  std::int64_t wanted_tiles = 512;

  /// Where columns lie side by side in memory, a tile takes at least this many bytes from each row.
  /// If that does not fit, the pass gets fewer factors.
  int min_run_bytes = 64;

  /// The shortest contiguous run, in bytes, with which the first stage reads global memory itself.
  /// For shorter runs a copy does it.
  int direct_read_bytes = 16;

  /// The same for the writes of the last stage. It is larger, because the L1 cache joins short
  /// reads but not short writes.
  int direct_write_bytes = 32;

  /// Teams take several tiles each to stay below this number, because every team loads the factors.
  std::int64_t max_teams = 4096;

  /// The same for a gradient, where every team also leaves partial sums.
  std::int64_t max_gradient_teams = 4096;

  /// A GEMM with fewer tiles than this is also cut along its depth.
  std::int64_t wanted_gemm_teams = 2048;

  /// The fewest steps in one such part of the depth.
  std::int64_t min_part_depth = 128;

  /// The most memory for the vectors between passes, in bytes.
  std::int64_t workspace_bytes = std::int64_t{512} << 20;

  /// Chunks are not limited to a cache. Those that fit the L2 cache fill the device too briefly:
  /// six 8 x 8 factors take 40% longer.
  std::int64_t cached_bytes = std::numeric_limits<std::int64_t>::max();
};

}  // namespace kograd::impl::kron::apply::gpu
