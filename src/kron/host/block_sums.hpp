/// \file
/// The sums of both gradients over one block of blocks.hpp, on a CPU.
///
/// Both segments are copied to dense arrays, and SIMD vectors lie along the held one. The entries
/// of `out_grad` are read in place: as whole vectors if the held factor has runs of unit stride
/// there, and otherwise gathered one by one through a table of offsets.
#pragma once

#include "kron/host/host_factor.hpp"
#include "primitives/kept_address.hpp"
#include "primitives/simd/common.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::host {

template <class F>
class BlockSums {
 public:
  BlockSums(const void* out_grad, const HostFactor& held, const HostFactor& streamed)
      : out_grad_(static_cast<const Cell*>(out_grad)), held_(held), streamed_(streamed) {}

  void sum(const std::int64_t held_segment, const std::int64_t streamed_segment,
           std::byte* workspace) {
    const cpu::Range held = held_.segment(held_segment);
    const cpu::Range streamed = streamed_.segment(streamed_segment);
    held_.load<F>(held, held_values_);
    streamed_.load<F>(streamed, streamed_values_);
    list_offsets(streamed_.out_indexer, 0, streamed, streamed_offsets_);
    std::fill_n(values_buffer_, lanes, Number());
    std::fill_n(held_sums_, held.count, Number());
    std::fill_n(streamed_values_ + streamed.count, streamed_together, Number());
    std::fill_n(streamed_sums_, cpu::round_up(streamed.count, streamed_together) * lanes, Number());

    // Beside a tiny factor, the held one and its gradient are a third of all memory traffic, so
    // they are prefetched too.
    const bool is_beside_tiny = streamed.count <= max_tiny_size;
    prefetched_[0] =
        prefetch_address(is_beside_tiny ? held_.values : nullptr, held_.values_indexer, held.end());
    prefetched_[1] = prefetch_address(is_beside_tiny && held_.is_final() ? held_.gradient : nullptr,
                                      held_.gradient_indexer, held.first);
    if (has_whole_vectors(held)) {
      for_each_run(held_.out_indexer, held, [&](const cpu::Range places, const Offsets<1> start) {
        add(out_grad_ + start[0], nullptr, places, streamed.count);
      });
    } else {
      std::int64_t offsets[lanes + max_held_length];
      list_offsets(held_.out_indexer, 0, held, offsets + lanes);
      std::fill_n(offsets, lanes, offsets[lanes]);
      add(out_grad_, offsets + lanes, {0, held.count}, streamed.count);
    }

    held_.store<F>(held, held_sums_, workspace, streamed_segment);
    if (streamed_.gradient != nullptr) {
      Number* const totals = streamed_values_;
      for (std::int64_t row = 0; row < streamed.count; ++row) {
        totals[row] = sum_of<lanes>(streamed_sums_ + row * lanes);
      }
      streamed_.store<F>(streamed, totals, workspace, held_segment);
    }
  }

 private:
  using Number = typename F::Number;
  using Cell = typename F::Cell;

  static constexpr int lanes = sum_lanes<Number>;
  static constexpr int max_held_length = max_held_bytes / sizeof(Number);

  /// Adds `terms` in a tree in which lane `l` first meets lane `l + Count / 2`, as it would in a
  /// vector.
  template <int Count>
  static Number sum_of(const Number* terms) {
    if constexpr (Count == 1) {
      return terms[0];
    } else {
      Number fewer[Count / 2];
      for (int lane = 0; lane < Count / 2; ++lane) {
        fewer[lane] = plus(terms[lane], terms[Count / 2 + lane]);
      }
      return sum_of<Count / 2>(fewer);
    }
  }

  /// Returns the address of `step` in `data` if that step exists and the next ones follow it in
  /// memory. Otherwise it returns an address that is in the cache already, where a prefetch does no
  /// harm.
  const Cell* prefetch_address(const void* data, const StridedIndexer<1>& indexer,
                               const std::int64_t step) const {
    return data != nullptr && step < indexer.size && indexer.run_stride(0) == 1
               ? static_cast<const Cell*>(data) + indexer(step)[0]
               : reinterpret_cast<const Cell*>(held_values_);
  }

  /// Whether every run among `steps` is contiguous in `out_grad`, and long enough to fill a vector.
  bool has_whole_vectors(const cpu::Range steps) const {
    const StridedIndexer<1>& indexer = held_.out_indexer;
    const std::int64_t first = indexer.run_length() - indexer.place_in_run(steps.first);
    const std::int64_t last = indexer.place_in_run(steps.end() - 1) + 1;
    return indexer.run_stride(0) == 1 && std::min({first, last, steps.count}) >= lanes;
  }

  void add(const Cell* entries, const std::int64_t* offsets, const cpu::Range places,
           const std::int64_t rows) {
    held_.loops.add_to_sums(
        {entries,
         streamed_offsets_,
         static_cast<int>(rows),
         static_cast<int>(places.count),
         offsets,
         held_values_ + places.first,
         held_sums_ + places.first,
         streamed_values_,
         streamed_sums_,
         {kept_address(prefetched_[0], places.first), kept_address(prefetched_[1], places.first)}});
  }

  const Cell* out_grad_;
  const HostFactor& held_;
  const HostFactor& streamed_;
  const Cell* prefetched_[2] = {};

  /// The buffers have a margin in front, because the last vector of a very short segment starts
  /// before the segment does.
  Number* const held_values_ = values_buffer_ + lanes;
  Number* const held_sums_ = sums_buffer_ + lanes;

  alignas(cache_line_bytes) Number values_buffer_[lanes + max_held_length];
  Number sums_buffer_[lanes + max_held_length];
  Number streamed_sums_[max_streamed_length * lanes];
  Number streamed_values_[max_streamed_length + streamed_together];
  std::int64_t streamed_offsets_[max_streamed_length];
};

}  // namespace kograd::impl::kron::host
