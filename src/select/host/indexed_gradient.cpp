/// \file
/// The gradient that goes only to p and q: a fill with zeros, and a scatter. A tile of rows is
/// zeroed, and then gets two stores for each row and quantile while it is still in the cache. If a
/// tile is too large for that, the whole gradient is zeroed first.
#include "select/host/grad_tiles.hpp"
#include "select/quantile_gradient.hpp"

namespace kograd::impl::select::host {
namespace {

/// Each thread zeroes one part of x_grad, in the order of memory.
void store_all_zeros(const GradJob& job, const bool streams) {
  const GradProblem& problem = job.problem;
  IndexerBuilder<1> builder;
  const Grid grid = x_grad_grid(problem);
  for (const StridedIndexer<1>& indexer : {grid.rows, grid.steps}) {
    for (int axis = 0; axis < indexer.rank; ++axis) {
      builder.add(indexer.axes[axis].extent.value(), indexer.axes[axis].stride);
    }
  }
  Grid one_row{IndexerBuilder<1>().in_order(), builder.following(0)};
  one_row.rows.origin[0] = grid.rows.origin[0] + grid.steps.origin[0];
  const Range all{0, one_row.steps.size};
  const std::int64_t length = all.parts(job.threads.size());
  job.threads.for_each(
      "kograd::median_grad::zeros", all.parts(length),
      [&](const std::int64_t number, int /*worker*/) {
        store_zeros(problem.x_grad, one_row, {{0, 1}, all.part(number, length)}, streams);
        finish_streaming();
      });
}

template <class Key>
void store_receivers(const GradJob& job, const Range rows) {
  if (job.problem.quantiles.size != 0) {
    for_each_grad_row(
        job.problem, rows,
        [&job](std::int64_t /*i*/, const GradRowOffsets& row, const GradProblem& problem) {
          store_quantile_gradient<Key>(problem, row, job.errors);
        });
    return;
  }
  const KeyCodec<Key> codec(job.problem.x_grad.type);
  for_each_grad_row(
      job.problem, rows,
      [&job, codec](std::int64_t /*i*/, const GradRowOffsets& row, const GradProblem& problem) {
        const Receivers<Key> receivers =
            checked_receivers(problem, codec, row, /*evenly=*/false, job.errors);
        receivers.store_extras(problem, receivers.share(problem, row, 0));
      });
}

}  // namespace

template <class Key>
void store_indexed_gradient(const GradJob& job) {
  const GradientStore& x_grad = job.problem.x_grad;
  const Grid grid = x_grad_grid(job.problem);
  const Range rows{0, job.problem.row_count()};
  const Range steps{0, job.problem.row_length()};
  const std::int64_t row_bytes = steps.count * x_grad.size;
  const std::int64_t whole_width = max<std::int64_t>(
      tile_bytes / row_bytes, min<std::int64_t>(grid.neighbours(x_grad.size), 4 * max_tile_rows));
  // Non-temporal stores of zeros pay only if each thread's own part is large enough.
  const bool streams = should_stream(job, job.threads.size());
  const bool zeros_first =
      !x_grad.add && (whole_width * row_bytes >= job.tuning.uncached_tile_bytes ||
                      !job.threads.is_filled_by(rows.parts(whole_width)) || streams);
  if (zeros_first) {
    store_all_zeros(job, streams);
  }
  const bool zeros_in_tiles = !x_grad.add && !zeros_first;
  const std::int64_t width = zeros_in_tiles ? whole_width : max_tile_rows;
  job.threads.for_each("kograd::median_grad::indexed", rows.parts(width),
                       [&](const std::int64_t number, int /*worker*/) {
                         const Range tile = rows.part(number, width);
                         if (zeros_in_tiles) {
                           store_zeros(x_grad, grid, {tile, steps}, false);
                         }
                         store_receivers<Key>(job, tile);
                       });
}

template void store_indexed_gradient<std::int32_t>(const GradJob&);
template void store_indexed_gradient<std::int64_t>(const GradJob&);

}  // namespace kograd::impl::select::host
