#include "kron/apply/gpu/gemm_params.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace kograd::impl::kron::apply::gpu {
namespace {

/// Returns the distance in `operand` between neighbouring steps. A single step has no neighbour,
/// which counts as the greatest distance.
std::int64_t distance(const StridedIndexer<3>& indexer, const int operand) {
  return indexer.size > 1 ? std::abs(indexer.run_stride(operand))
                          : std::numeric_limits<std::int64_t>::max();
}

}  // namespace

GemmParams gemm_params(const MatrixProduct& given, const Allocate& workspace,
                       const Tuning& tuning) {
  GemmParams params{};
  params.product =
      distance(given.rows, in_c) < distance(given.columns, in_c) ? transposed(given) : given;
  const MatrixProduct& product = params.product;
  params.follows_depth[in_a] = distance(product.depth, in_a) < distance(product.rows, in_a);
  params.follows_depth[in_b] = distance(product.depth, in_b) < distance(product.columns, in_b);

  const std::int64_t row_tiles = ceil_div(product.rows.size, gemm_tile_side);
  const std::int64_t column_tiles = ceil_div(product.columns.size, gemm_tile_side);
  params.tiles = Divisor(row_tiles * column_tiles);
  params.fewer_tiles = Divisor(std::min(row_tiles, column_tiles));
  params.has_fewer_rows = row_tiles <= column_tiles;

  const int size = size_of(product.type);
  const std::int64_t parts =
      std::max<std::int64_t>(std::min(product.depth.size / tuning.min_part_depth,
                                      tuning.wanted_gemm_teams / params.tiles.value()),
                             1);
  params.part_depth = ceil_div(product.depth.size, parts * gemm_tile_depth) * gemm_tile_depth;
  params.parts = ceil_div(product.depth.size, params.part_depth);
  if (params.parts > 1) {
    params.partial_sums = workspace(params.parts * product.rows.size * product.columns.size * size);
  }
  params.is_aligned =
      params.parts > 1 || reinterpret_cast<std::uintptr_t>(product.data[in_c]) % size == 0;
  return params;
}

}  // namespace kograd::impl::kron::apply::gpu
