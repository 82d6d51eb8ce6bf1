/// \file
/// A Pass as a short program, which each team runs on its tiles of columns.
///
/// A tile lies in scratch with room for the longer side of each factor. A thread reads whole
/// fibres into registers and writes their products over them, so a factor costs one barrier.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>
#include <vector>

namespace kograd::impl::kron::apply::gpu {

/// The starts of the fibres of a tile. Axis 0 varies fastest, and strides are
/// bytes.
struct TileIndexer {
  struct Axis {
    std::int64_t stride;       ///< In memory.
    std::uint32_t reciprocal;  ///< 2^32 / extent + 1, which divides numbers below 2^16 exactly.
    std::uint16_t extent;
    std::uint16_t scratch_stride;
  };

  int count;
  int rank;
  Axis axes[max_factors + 3];
};

/// Offsets into scratch count elements, and steps bytes. Only a copy adds to memory.
struct Op {
  enum class Kind : std::uint8_t { copy, apply, contract };
  enum class Access : std::uint8_t { none, read, write };

  Kind kind;
  Access access;         ///< To memory, in place of reading or writing the tile.
  std::uint8_t operand;  ///< Of that access.
  std::uint8_t slices;   ///< Contract: the warps that share the fibres of one block of sums.
  int tile;
  int matrix;   ///< Contract: the sums of each slice.
  int rows;     ///< Copy: the steps of every place.
  int columns;  ///< Copy: the places that take one step more.

  int scratch_step;  ///< Along a fibre.
  std::int64_t step;
  TileIndexer places;
};

struct Program {
  /// Goes to scratch by rows, padded with zeros to the width of its fibres.
  struct Load {
    Matrix matrix;
    int offset;
    int reciprocal;  ///< 2^16 / width + 1
  };

  /// Goes from scratch, summed over its slices, to `entries` of the team's partial sums.
  struct Sums {
    int offset;
    int slices;
    int entries;
  };

  void* data[3];
  bool add;
  bool is_aligned;  ///< Whether the result is, to whole elements, which complex ones need not be.
  StridedIndexer<3> tiles;
  std::int64_t tiles_per_team;
  int scratch_elements;
  int gradient_tile;  ///< That of `out_grad`. The other starts at 0.

  int load_count;
  int sums_count;
  int op_count;
  Load loads[max(max_factors, 2 * max_gradient_factors)];
  Sums sums[max_gradient_factors];
  Op ops[(max_gradient_factors + 1) * (max_gradient_factors + 4) / 2];

  void* parts;
  int part_entries;

  std::int64_t teams() const { return ceil_div(tiles.size, tiles_per_team); }
};

bool fits_a_tile(const FusionCandidate& candidate, const Tuning& tuning);

/// One for the whole tiles, and another if columns are left. Their `parts` are still null.
std::vector<Program> make_programs(const Pass& pass, int warps, const Tuning& tuning);

}  // namespace kograd::impl::kron::apply::gpu
