/// \file
/// What the two regimes of the gradient share: tiles of rows, their receivers and their zeros.
#pragma once

#include "primitives/stream_out.hpp"
#include "select/grad_rule.hpp"
#include "select/host/grid.hpp"
#include "select/host/host.hpp"

#include <cstdint>
#include <cstring>

namespace kograd::impl::select::host {

using cpu::finish_streaming;

struct GradJob {
  Host& host;
  const GradProblem& problem;
  const Tuning& tuning;
  const PairErrors& errors;
  ThreadGroup threads;
};

template <class Key>
void store_indexed_gradient(const GradJob& job);

template <class Key>
void store_even_gradient(const GradJob& job);

inline Grid x_grad_grid(const GradProblem& problem) {
  return {indexer_of(problem.rows, grad_row_x_grad), indexer_of(problem.by_address, grad_x_grad)};
}

/// Whether the gradient, divided into `parts` equal parts, is large enough for non-temporal stores.
inline bool should_stream(const GradJob& job, const int parts = 1) {
  const std::int64_t row_bytes = job.problem.row_length() * job.problem.x_grad.size;
  return !job.problem.x_grad.add && row_bytes >= job.tuning.streamed_row_bytes &&
         job.problem.row_count() * row_bytes / parts >= job.tuning.streamed_bytes;
}

/// Calls `visit(number in the tile, offsets, problem)` for each row. Inlining, and a copy of the
/// problem that no store can alias, halve the time for a row.
template <class Visit>
__attribute__((flatten)) void for_each_grad_row(const GradProblem& shared, const Range rows,
                                                const Visit& visit) {
  const GradProblem problem = shared;
  for_each_step(shared.rows, rows, [&](const std::int64_t step, const GradRowOffsets& row) {
    visit(step - rows.first, row, problem);
  });
}

template <class Key>
Receivers<Key> checked_receivers(const GradProblem& problem, const KeyCodec<Key>& codec,
                                 const GradRowOffsets& row, const bool evenly,
                                 const PairErrors& errors) {
  const Pair<std::int64_t> pair = load_pair(problem, row);
  check_pair(problem, row, pair, errors);
  return {problem, codec, row, pair, evenly};
}

/// If `streams`, it uses non-temporal stores: see `stream_out`. \pre !x_grad.add
inline void store_zeros(const GradientStore& x_grad, const Grid& grid, const Patch& patch,
                        const bool streams) {
  alignas(cache_line_bytes) static constexpr std::byte zeros[4096] = {};
  const bool across = grid.interleaves();
  const std::int64_t packed = across ? patch.rows.count : patch.steps.count;
  grid.for_each_block(patch, across, packed, [&](const Block& block, std::int64_t /*place*/) {
    for (std::int64_t line = 0; line < block.lines.count; ++line) {
      std::byte* const first = static_cast<std::byte*>(x_grad.data) +
                               (block.origin + line * block.lines.stride) * x_grad.size;
      if (block.line.stride == 1 && streams) {
        for_each_part({0, block.line.count * x_grad.size}, sizeof(zeros), [&](const Range bytes) {
          cpu::stream_out(first + bytes.first, zeros, bytes.count);
        });
        continue;
      }
      if (block.line.stride == 1) {
        std::memset(first, 0, block.line.count * x_grad.size);
        continue;
      }
      for (std::int64_t i = 0; i < block.line.count; ++i) {
        if (x_grad.size == 8) {
          store_word(first, i * block.line.stride, x_grad.size, std::int64_t{0});
        } else {
          store_word(first, i * block.line.stride, x_grad.size, std::int32_t{0});
        }
      }
    }
  });
}

}  // namespace kograd::impl::select::host
