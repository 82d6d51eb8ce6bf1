#include "kron/apply/host/engine.hpp"

#include "kron/apply/host/blocked_gemm.hpp"
#include "kron/apply/host/fused_pass.hpp"

#include <utility>

namespace kograd::impl::kron::apply::host {
namespace {

/// Runs a step with `Worker<float>` or `Worker<double>`, and then runs the folds that it returns.
template <template <class> class Worker, class Step>
void run_step(const Step& step, Engine& engine, cpu::Host& host, const Tuning& tuning) {
  const KernelSet& kernels = best_kernels();
  for (const Fold& fold : component_of(step.type) == DType::f32
                              ? Worker<float>(step, kernels.of_float, host, tuning).run()
                              : Worker<double>(step, kernels.of_double, host, tuning).run()) {
    engine.run(fold);
  }
}

std::int64_t lanes_of(const DType type) { return cache_line_bytes / size_of(component_of(type)); }

template <class Number>
void fold_entries(const Fold& fold, const cpu::Range entries) {
  Wide<Number> sums[fold_width] = {};
  for (std::int64_t part = 0; part < fold.count; ++part) {
    const Number* terms =
        static_cast<const Number*>(fold.parts) + part * fold.pitch + entries.first;
    for (std::int64_t entry = 0; entry < entries.count; ++entry) {
      sums[entry] = plus(sums[entry], convert<Wide<Number>>(terms[entry]));
    }
  }
  for (std::int64_t entry = 0; entry < entries.count; ++entry) {
    store_sum<Number>(fold, entries.first + entry, sums[entry]);
  }
}

/// The depth is packed run by run. If its runs are very short, this swaps its first two axes.
MatrixProduct with_long_runs(MatrixProduct product) {
  StridedIndexer<3>& depth = product.depth;
  if (depth.rank > 1 && depth.run_length() < min(min_depth_run, depth.axes[1].extent.value())) {
    std::swap(depth.axes[0], depth.axes[1]);
  }
  return product;
}

}  // namespace

bool HostEngine::can_fuse(const FusionCandidate& candidate) const {
  const std::int64_t max_side = candidate.is_gradient
                                    ? min(tuning_.max_gradient_side, tuning_.max_fused_side)
                                    : tuning_.max_fused_side;
  if (candidate.longest > max_side || candidate.count == 1) {
    return candidate.longest <= max_side;
  }
  const std::int64_t lanes = lanes_of(candidate.type);
  const std::int64_t panel_bytes = candidate.volume * lanes * size_of(candidate.type);
  const std::int64_t tile_panels = candidate.run > 1 ? tuning_.min_run_panels : 1;
  const std::int64_t panels = panel_bytes > tuning_.tile_bytes ? tuning_.min_large_panels : 1;
  return panel_bytes * tile_panels <= tuning_.max_tile_bytes && candidate.columns >= panels * lanes;
}

void HostEngine::run(const Pass& pass) { run_step<FusedPass>(pass, *this, host_, tuning_); }

void HostEngine::run(const MatrixProduct& product) {
  // A few columns would leave most lanes idle, so then the rows of the large factor become the
  // lanes.
  const bool has_few_columns =
      product.columns.rank == 1 &&
      product.columns.size < min(product.rows.size, lanes_of(product.type));
  run_step<BlockedGemm>(with_long_runs(has_few_columns ? transposed(product) : product), *this,
                        host_, tuning_);
}

void HostEngine::run(const Fold& fold) {
  const cpu::Range entries{0, fold.entries.size};
  const cpu::ThreadGroup threads(host_, entries.count * (fold.count + 1), tuning_.work_per_thread);
  with_float_or_complex(fold.type, [&](auto number) {
    threads.for_each("kograd::kron_apply::fold", entries.parts(fold_width),
                     [&](const std::int64_t item, int /*worker*/) {
                       fold_entries<decltype(number)>(fold, entries.part(item, fold_width));
                     });
  });
}

}  // namespace kograd::impl::kron::apply::host
