#include "kron/apply/gpu/product_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace kograd::impl::kron::apply::gpu {
namespace {

/// How far apart neighbours are; a walk of one step has none.
std::int64_t distance(const StridedIndexer<3>& indexer, const int operand) {
  return indexer.size > 1 ? std::abs(indexer.run_stride(operand))
                          : std::numeric_limits<std::int64_t>::max();
}

}  // namespace

ProductPlan plan_product(const Product& given, const Allocate& workspace, const Tuning& tuning) {
  ProductPlan plan{};
  plan.product =
      distance(given.rows, in_c) < distance(given.columns, in_c) ? transposed(given) : given;
  const Product& product = plan.product;
  plan.follows_depth[in_a] = distance(product.depth, in_a) < distance(product.rows, in_a);
  plan.follows_depth[in_b] = distance(product.depth, in_b) < distance(product.columns, in_b);

  const std::int64_t row_tiles = ceil_div(product.rows.size, product_side);
  const std::int64_t column_tiles = ceil_div(product.columns.size, product_side);
  plan.tiles = Divisor(row_tiles * column_tiles);
  plan.fewer_tiles = Divisor(std::min(row_tiles, column_tiles));
  plan.has_fewer_rows = row_tiles <= column_tiles;

  const int size = size_of(product.type);
  const std::int64_t parts =
      std::max<std::int64_t>(std::min(product.depth.size / tuning.min_part_depth,
                                      tuning.wanted_product_teams / plan.tiles.value()),
                             1);
  plan.part_depth = ceil_div(product.depth.size, parts * product_depth) * product_depth;
  plan.parts = ceil_div(product.depth.size, plan.part_depth);
  if (plan.parts > 1) {
    plan.partial_sums = workspace(plan.parts * product.rows.size * product.columns.size * size);
  }
  plan.is_aligned =
      plan.parts > 1 || reinterpret_cast<std::uintptr_t>(product.data[in_c]) % size == 0;
  return plan;
}

}  // namespace kograd::impl::kron::apply::gpu
