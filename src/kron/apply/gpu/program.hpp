/// \file
/// Describes a fused Pass as a short program, which the kernel of fused_pass.hpp runs on each tile
/// of columns. This is host code that needs no Kokkos.
///
/// A tile lies in shared memory (Kokkos's team scratch), with room for the longer side of each
/// factor. A thread reads whole fibres into registers and writes their products over them, so a
/// factor costs only one barrier.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>
#include <vector>

namespace kograd::impl::kron::apply::gpu {

/// A compact indexer over the positions of a tile at which an op starts: one for each fibre, or for
/// each thread of a copy. Axis 0 varies fastest, and strides are in bytes.
struct TileIndexer {
  struct Axis {
    std::int64_t stride;       ///< In global memory.
    std::uint32_t reciprocal;  ///< 2^32 / extent + 1, which divides numbers below 2^16 exactly.
    std::uint16_t extent;
    std::uint16_t scratch_stride;
  };

  int count;
  int rank;
  Axis axes[max_factors + 3];
};

/// One instruction of a program.
/// - `copy` moves a tile between global and shared memory. It is the only op that can add to global
///   memory.
/// - `apply` multiplies each fibre by a `rows` x `columns` matrix.
/// - `contract` adds the outer products of the fibres of two tiles to a factor's gradient.
///
/// Offsets into shared memory count elements, and steps count bytes.
struct Op {
  enum class Kind : std::uint8_t { copy, apply, contract };
  enum class Access : std::uint8_t { none, read, write };

  Kind kind;
  Access access;         ///< Whether the op reads or writes global memory.
  std::uint8_t operand;  ///< The PassOperand that it then accesses.
  std::uint8_t slices;   ///< For `contract`: how many warps share one block of sums.
  int tile;              ///< The offset of the tile that the op works on.
  int matrix;            ///< The offset of the matrix, or for `contract` of the sums of all slices.
  int rows;              ///< For `copy`: the number of steps from every position.
  int columns;           ///< For `copy`: the number of positions that take one step more.

  int scratch_step;   ///< Between the elements of a fibre in shared memory.
  std::int64_t step;  ///< The same in global memory.
  TileIndexer places;
};

struct Program {
  /// A matrix that a team loads into shared memory. It is stored by rows, each padded with zeros to
  /// the padded length of a fibre.
  struct Load {
    Matrix matrix;
    int offset;
    int reciprocal;  ///< 2^16 / padded length + 1, to divide by that length.
  };

  /// The sums of one factor's gradient in shared memory. At the end a team adds up the `slices`
  /// copies, which gives `entries` of its partial sums.
  struct Sums {
    int offset;
    int slices;
    int entries;
  };

  void* data[3];
  bool add;
  bool is_aligned;  ///< Whether the result is aligned to whole elements; a complex one need not be.
  StridedIndexer<3> tiles;
  std::int64_t tiles_per_team;
  int scratch_elements;
  int gradient_tile;  ///< The offset of the tile of `out_grad`. The tile of `x` starts at 0.

  int load_count;
  int sums_count;
  int op_count;
  Load loads[max(max_factors, 2 * max_gradient_factors)];
  Sums sums[max_gradient_factors];
  Op ops[(max_gradient_factors + 1) * (max_gradient_factors + 4) / 2];

  void* parts;       ///< The partial sums of the gradients, team after team.
  int part_entries;  ///< The number of partial sums of one team.

  std::int64_t teams() const { return ceil_div(tiles.size, tiles_per_team); }
};

/// Whether the factors of `candidate` can share one fused pass.
bool fits_a_tile(const FusionCandidate& candidate, const Tuning& tuning);

/// Returns a program for the full tiles, and a second one if some columns are left over. The caller
/// must set their `parts`.
std::vector<Program> make_programs(const Pass& pass, int warps, const Tuning& tuning);

}  // namespace kograd::impl::kron::apply::gpu
