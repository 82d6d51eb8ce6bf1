/// \file
/// Goes through the steps of a StridedIndexer run by run, which takes one division for each run and
/// not for each step.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/thread_group.hpp"

#include <cstdint>

namespace kograd::impl::kron::host {

/// Calls `visit(places, offsets)` for each run, or part of a run, among `steps`. `places` is its
/// range, counted from `steps.first`, and `offsets` is where it starts in each operand.
template <int Operands, class Visit>
void for_each_run(const StridedIndexer<Operands>& indexer, const cpu::Range steps,
                  const Visit& visit) {
  for (std::int64_t step = steps.first; step < steps.end();) {
    const std::int64_t count =
        min(indexer.run_length() - indexer.place_in_run(step), steps.end() - step);
    visit(cpu::Range{step - steps.first, count}, indexer(step));
    step += count;
  }
}

/// Writes the offset in `operand` of each of `steps`.
template <int Operands>
void list_offsets(const StridedIndexer<Operands>& indexer, const int operand,
                  const cpu::Range steps, std::int64_t* const to) {
  const std::int64_t stride = indexer.run_stride(operand);
  for_each_run(indexer, steps, [=](const cpu::Range places, const Offsets<Operands> start) {
    for (std::int64_t i = 0; i < places.count; ++i) {
      to[places.first + i] = start[operand] + i * stride;
    }
  });
}

}  // namespace kograd::impl::kron::host
