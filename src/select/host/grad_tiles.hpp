/// \file
/// What the two regimes of the gradient share: tiles of rows, their takers and their zeros.
#pragma once

#include "select/grad_rule.hpp"
#include "select/host/regimes.hpp"

#include <cstdint>
#include <cstring>

namespace kograd::impl::cpu {

inline Grid x_grad_grid(const GradProblem& problem) {
  return {walk_of(problem.rows, grad_row_x_grad), walk_of(problem.by_address, grad_x_grad)};
}

/// Calls `visit(rows, team)` for tiles of up to `width` rows. If the tiles are too few for the
/// threads, and large, they come one at a time with the whole team.
template <class Visit>
void for_each_grad_tile(const Differentiation& job, const char* label, std::int64_t width,
                        const Visit& visit) {
  const Range rows{0, job.problem.row_count()};
  const int workers = job.team.size();
  width = min(width, rows.count);
  if (!job.team.is_filled_by(rows.parts(width))) {
    if (width * job.problem.row_length() / workers >= job.tuning.elements_per_thread) {
      for_each_part(rows, width, [&](const Range tile) { visit(tile, job.team); });
      return;
    }
    width = min(width, rows.parts(workers));
  }
  job.team.for_each(label, rows.parts(width), [&](const std::int64_t number, int /*worker*/) {
    visit(rows.part(number, width), Team());
  });
}

/// Calls `visit(number in the tile, offsets, problem)` for each row. Inlined, and with a copy of
/// the problem that no store can alias, a row takes half the time.
template <class Visit>
__attribute__((flatten)) void for_each_grad_row(const GradProblem& shared, const Range rows,
                                                const Visit& visit) {
  const GradProblem problem = shared;
  for_each_step(shared.rows, rows, [&](const std::int64_t step, const GradRowOffsets& row) {
    visit(step - rows.first, row, problem);
  });
}

template <class Key>
Takers<Key> checked_takers(const GradProblem& problem, const KeyCodec<Key>& codec,
                           const GradRowOffsets& row, const bool evenly, const PairErrors& errors) {
  const Pair<std::int64_t> pair = load_pair(problem, row);
  check_pair(problem, row, pair, errors);
  return {problem, codec, row, pair, evenly};
}

/// \pre !x_grad.add
inline void store_zeros(const GradientStore& x_grad, const Grid& grid, const Patch& patch) {
  const bool across = grid.interleaves();
  const std::int64_t packed = across ? patch.rows.count : patch.steps.count;
  grid.for_each_block(patch, across, packed, [&](const Block& block, std::int64_t /*place*/) {
    for (std::int64_t line = 0; line < block.lines.count; ++line) {
      std::byte* const first = static_cast<std::byte*>(x_grad.data) +
                               (block.origin + line * block.lines.stride) * x_grad.size;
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

}  // namespace kograd::impl::cpu
