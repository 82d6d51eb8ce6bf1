/// \file
/// How a MatrixProduct is cut among teams. Host code, without Kokkos.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::gpu {

/// A team sums one square tile of `c` over one part of the depth.
struct GemmParams {
  MatrixProduct product;  ///< Neighbouring threads take its columns.
  Divisor tiles;

  /// The tiles along the shorter side of `c`. Teams that follow each other take those, and so share
  /// their piece of the larger operand.
  Divisor fewer_tiles;
  bool has_fewer_rows;

  std::int64_t part_depth;
  std::int64_t parts;
  void* partial_sums;     ///< Written in place of `c` if there are several parts.
  bool follows_depth[2];  ///< Whether neighbouring threads read `a`, and `b`, along the depth.
  bool is_aligned;        ///< Whether the result is, to whole elements.

  std::int64_t teams() const { return tiles.value() * parts; }
};

/// Takes the room for partial sums from `workspace`.
GemmParams gemm_params(const MatrixProduct& given, const Allocate& workspace, const Tuning& tuning);

}  // namespace kograd::impl::kron::apply::gpu
