/// \file
/// The gradient that goes to p and q alone: zeros for a tile of rows, then two stores for each row
/// and quantile while the tile is still in the cache.
#include "select/host/grad_tiles.hpp"
#include "select/quantile_shares.hpp"

namespace kograd::impl::cpu {

template <class Key>
void store_indexed_gradient(const Differentiation& job) {
  const KeyCodec<Key> codec(job.problem.x_grad.type);
  const Grid grid = x_grad_grid(job.problem);
  const Range steps{0, job.problem.row_length()};
  const std::int64_t width =
      max<std::int64_t>(tile_bytes / codec.size / steps.count,
                        grid.rows_share_lines(codec.size) ? 4 * max_tile_rows : 1);
  const auto store_tile = [&](const Range rows, const Team& team) {
    if (!job.problem.x_grad.add) {
      const std::int64_t length = steps.parts(team.size());
      team.for_each("kograd::median_grad::zeros", steps.parts(length),
                    [&](const std::int64_t number, int /*worker*/) {
                      store_zeros(job.problem.x_grad, grid, {rows, steps.part(number, length)});
                    });
    }
    if (job.problem.quantiles.size != 0) {
      for_each_grad_row(
          job.problem, rows,
          [&job](std::int64_t /*i*/, const GradRowOffsets& row, const GradProblem& problem) {
            store_quantile_shares<Key>(problem, row, job.errors);
          });
      return;
    }
    for_each_grad_row(
        job.problem, rows,
        [&job, codec](std::int64_t /*i*/, const GradRowOffsets& row, const GradProblem& problem) {
          const Takers<Key> takers =
              checked_takers(problem, codec, row, /*evenly=*/false, job.errors);
          takers.store_extras(problem, takers.share(problem, row, 0));
        });
  };
  for_each_grad_tile(job, "kograd::median_grad::indexed", width, store_tile);
}

template void store_indexed_gradient<std::int32_t>(const Differentiation&);
template void store_indexed_gradient<std::int64_t>(const Differentiation&);

}  // namespace kograd::impl::cpu
