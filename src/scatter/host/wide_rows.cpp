#include "scatter/host/wide_rows.hpp"

#include <algorithm>
#include <utility>

namespace kograd::impl::scatter::host {
namespace {

std::byte* row_of(const StridedBlock& places, const std::int64_t row) {
  return places.data + places.offset(row) * size_of(places.type);
}

}  // namespace

bool has_wide_rows_to_move(const ScatterProblem& problem, const Tile& tile) {
  const IterationSpace& space = tile.origin.space();
  const int size = size_of(problem.type);
  if (problem.hits_only || !problem.out || !space.is_row_wise() || tile.rows.count > block_size ||
      tile.width() * size < wide_row_bytes ||
      problem.out.data == (problem.out_grad ? problem.out_grad : problem.x).data) {
    return false;
  }
  const auto parts = {part::x, part::out_grad, part::out, part::value, part::result};
  return std::all_of(parts.begin(), parts.end(), [&](const int part) {
    const Operand& operand = operand_of(problem, part);
    return !operand ||
           (!operand.add && size_of(operand.type) == size && space.columns().strides[part] == 1);
  });
}

void assign_wide_rows(const Tile& tile, const PointSource& points) {
  const bool is_streamed = tile.origin.space().is_streamed();
  Table x_table;
  Table out_table;
  const StridedBlock x = tile.places(part::x, tile.all_rows(), x_table);
  const StridedBlock out = tile.places(part::out, tile.all_rows(), out_table);
  const std::byte* sources[block_size];
  for (std::int64_t row = 0; row < out.rows; ++row) {
    sources[row] = row_of(x, row);
  }
  points.for_each_block([&](const Points& block) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      sources[block.cells[row]] = row_of(block.value, row);
    }
  });
  const std::int64_t bytes = out.width * size_of(out.type);
  const std::int64_t ahead = ceil_div(prefetch_bytes, bytes);
  for (std::int64_t row = 0; row < out.rows; ++row) {
    request_range(sources[min(row + ahead, out.rows - 1)], 0, min(bytes, prefetch_bytes));
    copy_row(row_of(out, row), sources[row], bytes, is_streamed);
  }
  cpu::finish_streaming();
}

void grad_of_wide_rows(const Tile& tile, const PointSource& points) {
  const bool is_streamed = tile.origin.space().is_streamed();
  Table out_grad_table;
  Table out_table;
  const StridedBlock out_grad = tile.places(part::out_grad, tile.all_rows(), out_grad_table);
  const StridedBlock out = tile.places(part::out, tile.all_rows(), out_table);
  const std::int64_t bytes = out.width * size_of(out.type);
  const std::int64_t zeros[block_size] = {};

  // Who gets each row of `out_grad`: at first `out`, and nobody once a point without a result does.
  std::byte* receivers[block_size];
  for (std::int64_t row = 0; row < out.rows; ++row) {
    receivers[row] = row_of(out, row);
  }
  points.for_each_block([&](const Points& block) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      std::byte* const taker = block.result.data != nullptr ? row_of(block.result, row) : nullptr;
      if (std::byte* const loser = std::exchange(receivers[block.cells[row]], taker)) {
        copy_row(loser, zeros, bytes, is_streamed);
      }
    }
  });
  const RowPrefetcher prefetch_row(out_grad);
  for (std::int64_t row = 0; row < out.rows; ++row) {
    prefetch_row(row);
    if (receivers[row] != nullptr) {
      copy_row(receivers[row], row_of(out_grad, row), bytes, is_streamed);
    }
  }
  cpu::finish_streaming();
}

}  // namespace kograd::impl::scatter::host
