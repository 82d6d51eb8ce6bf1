/// \file
/// Moves the values and the sums of a factor between its tensors, in any layout, and dense arrays.
#pragma once

#include "kron/blocks.hpp"
#include "kron/host/loops.hpp"
#include "kron/host/runs.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::host {

/// A factor with a separate indexer for each tensor, so that the runs of one are not cut short by
/// the strides of another.
struct HostFactor : BlockedFactor {
  StridedIndexer<1> out_indexer;
  StridedIndexer<1> values_indexer;
  StridedIndexer<1> gradient_indexer;
  Loops loops;

  HostFactor(const BlockedFactor& factor, const Loops& loops_of_type)
      : BlockedFactor(factor),
        out_indexer(indexer_of(indexer, in_out)),
        values_indexer(indexer_of(indexer, in_values)),
        gradient_indexer(indexer_of(indexer, in_gradient)),
        loops(loops_of_type) {}

  cpu::Range segment(const std::int64_t number) const {
    return cpu::Range{0, indexer.size}.part(number, segment_length);
  }

  /// Copies the values of `steps` to `to`, or writes zeros if no result needs them.
  template <class F>
  [[gnu::noinline]] void load(const cpu::Range steps, typename F::Number* const to) const {
    if (values == nullptr) {
      std::fill_n(to, steps.count, typename F::Number());
      return;
    }
    for_each_run(values_indexer, steps, [&](const cpu::Range places, const Offsets<1> start) {
      widen_run<F>(loops, static_cast<const typename F::Cell*>(values) + start[0],
                   values_indexer.run_stride(0), places.count, to + places.first);
    });
  }

  /// Writes `sums` to the gradient, or adds them to it. This may change `sums`.
  template <class F>
  [[gnu::noinline]] void store_final(const cpu::Range steps, typename F::Number* const sums) const {
    const std::int64_t stride = gradient_indexer.run_stride(0);
    for_each_run(gradient_indexer, steps, [&](const cpu::Range places, const Offsets<1> start) {
      auto* const __restrict cells = static_cast<typename F::Cell*>(gradient) + start[0];
      typename F::Number* const __restrict terms = sums + places.first;
      if (add) {
        typename F::Number before[fold_width];
        cpu::for_each_part({0, places.count}, fold_width, [&](const cpu::Range part) {
          widen_run<F>(loops, cells + part.first * stride, stride, part.count, before);
          std::transform(before, before + part.count, terms + part.first, terms + part.first,
                         plus<typename F::Number>);
        });
      }
      if (stride != 1) {
        for (std::int64_t i = 0; i < places.count; ++i) {
          cells[i * stride].number = F::narrow(terms[i]);
        }
      } else if constexpr (F::is_half) {
        loops.narrow(terms, places.count, cells);
      } else {
        for (std::int64_t i = 0; i < places.count; ++i) {
          cells[i].number = F::narrow(terms[i]);
        }
      }
    });
  }

  /// Stores the sums of a block: in the gradient if they are final, and otherwise as partial sum
  /// `part`.
  template <class F>
  void store(const cpu::Range steps, typename F::Number* const sums, std::byte* workspace,
             const std::int64_t part) const {
    if (is_final()) {
      store_final<F>(steps, sums);
    } else if (needs_folding()) {
      std::transform(sums, sums + steps.count, &partial<F>(workspace, steps.first, part),
                     convert<typename F::Partial, typename F::Number>);
    }
  }
};

}  // namespace kograd::impl::kron::host
