/// \file
/// The launch parameters of tiled_gemm.hpp. This is host code that needs no Kokkos.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::gpu {

/// A team computes one square tile of `c` over one part of the depth. If there are several parts
/// (split-K), a Fold adds them up afterwards.
struct GemmParams {
  MatrixProduct product;  ///< Transposed if need be, as neighbouring threads write along a row.
  Divisor tiles;

  /// The number of tiles along the shorter side of `c`. Consecutive teams take those tiles, and so
  /// read the same piece of the larger operand.
  Divisor fewer_tiles;
  bool has_fewer_rows;

  std::int64_t part_depth;
  std::int64_t parts;
  void* partial_sums;     ///< Written in place of `c` if there are several parts.
  bool follows_depth[2];  ///< Whether neighbouring threads read `a`, and `b`, along the depth.
  bool is_aligned;        ///< Whether the result is aligned to whole elements.

  std::int64_t teams() const { return tiles.value() * parts; }
};

/// Takes the memory for any partial sums from `workspace`.
GemmParams gemm_params(const MatrixProduct& given, const Allocate& workspace, const Tuning& tuning);

}  // namespace kograd::impl::kron::apply::gpu
