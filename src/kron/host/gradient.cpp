/// \file
/// `kron_grad` on a CPU: two fused, cache-blocked matrix-vector products. Threads take the blocks
/// of blocks.hpp, which block_sums.hpp computes, and then fold the partial sums of each gradient.
#include "kron/host/block_sums.hpp"
#include "kron/host/kernels.hpp"

namespace kograd::impl::kron::host {
namespace {

/// The inner factor is held if vectors can be loaded along it. Otherwise the held factor is
/// gathered, and the better one is that whose gathers touch fewer cache lines, unless it is too
/// small to pay for the sums across lanes.
bool should_hold_inner(const Problem& problem) {
  const StridedIndexer<1> inner = indexer_of(problem.inner.indexer, in_out);
  const StridedIndexer<1> outer = indexer_of(problem.outer.indexer, in_out);
  if (inner.run_length() >= min_vector_run) {
    return true;
  }
  if (min(inner.size, outer.size) < min_gathered_size) {
    return inner.size >= outer.size;
  }
  const auto reach = [](const StridedIndexer<1>& indexer) {
    return indexer(min_gathered_size - 1)[0] - indexer(0)[0];
  };
  return reach(inner) <= reach(outer);
}

template <class F>
void fold(const cpu::ThreadGroup& threads, const HostFactor& factor, std::byte* const workspace) {
  if (!factor.needs_folding()) {
    return;
  }
  const cpu::Range all{0, factor.indexer.size};
  threads.for_each("kograd::kron_grad::fold", all.parts(fold_width),
                   [&](const std::int64_t task, int /*worker*/) {
                     const cpu::Range steps = all.part(task, fold_width);
                     typename F::Total totals[fold_width] = {};
                     for (std::int64_t part = 0; part < factor.parts; ++part) {
                       const auto* const partials =
                           &factor.partial<F>(workspace, steps.first, part);
                       for (std::int64_t i = 0; i < steps.count; ++i) {
                         totals[i] = plus(totals[i], convert<typename F::Total>(partials[i]));
                       }
                     }
                     typename F::Number sums[fold_width];
                     std::transform(totals, totals + steps.count, sums,
                                    convert<typename F::Number, typename F::Total>);
                     factor.store_final<F>(steps, sums);
                   });
}

}  // namespace

Blocks make_blocks(const Problem& problem, const Tuning& tuning) {
  const bool holds_inner =
      tuning.hold == Hold::cheaper ? should_hold_inner(problem) : tuning.hold == Hold::inner;
  const StridedIndexer<1> held =
      indexer_of((holds_inner ? problem.inner : problem.outer).indexer, in_out);
  const std::int64_t streamed = (holds_inner ? problem.outer : problem.inner).indexer.size;
  const int held_length = max(tuning.held_bytes / number_size(problem.type), min_vector_run);
  // A segment is made of whole runs if one fits, so that no cache line is fetched by two blocks.
  const std::int64_t unit = held.run_length() <= held_length ? held.run_length() : min_vector_run;
  return {problem, holds_inner, even_length(held.size, held_length, unit),
          even_length(streamed, tuning.streamed_length, streamed_together)};
}

void gradient(cpu::Host& host, const Problem& problem, const Tuning& tuning) {
  const Blocks blocks = make_blocks(problem, tuning);
  std::byte* const workspace = host.workspace(blocks.workspace_bytes);
  const Loops loops = best_loops(problem.type);
  const HostFactor held(blocks.held, loops);
  const HostFactor streamed(blocks.streamed, loops);
  const auto threads_for = [&](const std::int64_t elements) {
    return cpu::ThreadGroup(host, elements, tuning.elements_per_thread);
  };
  with_format(problem.type, [&](auto format) {
    using F = decltype(format);
    if (blocks.count() > 0) {
      threads_for(problem.size())
          .for_each("kograd::kron_grad::blocks", blocks.count(),
                    [&](const std::int64_t block, int /*worker*/) {
                      BlockSums<F>(blocks.out_grad, held, streamed)
                          .sum(block % held.segments, block / held.segments, workspace);
                    });
    }
    for (const HostFactor* factor : {&held, &streamed}) {
      fold<F>(threads_for(factor->indexer.size * (factor->parts + 1)), *factor, workspace);
    }
  });
}

}  // namespace kograd::impl::kron::host
