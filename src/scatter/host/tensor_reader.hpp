/// \file
/// A pass over a mask or an index tensor as the user gave it.
#pragma once

#include "scatter/host/iteration_space.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace kograd::impl::scatter::host {

/// The elements of one tensor, in chunks that threads share.
class TensorReader {
 public:
  enum class Order : std::uint8_t { row_major, any };

  TensorReader(const Step& step, const Tensor& tensor, const Order order)
      : problem_(problem_of(tensor)),
        space_(problem_, nest_of(problem_, order), IterationSpace::Numbering::offsets, step),
        elements_{0, space_.point_rows()},
        chunk_length_(max(step.tuning.piece_elements, elements_.count / (16 * ample_items))),
        threads_(step.threads(elements_.count)) {}

  std::int64_t chunk_count() const { return elements_.parts(chunk_length_); }

  template <class Visit>
  void for_each_chunk(const char* const label, const Visit& visit) const {
    threads_.for_each(label, chunk_count(),
                      [&](const auto chunk, int /*worker*/) { visit(chunk); });
  }

  /// Calls `visit(array, positions, lookahead)`.
  template <class T, class Visit>
  void for_each_block(const std::int64_t chunk, const Visit& visit) const {
    const TileOrigin origin(space_, {}, {0, 1});
    Table table;
    const Range elements = elements_.part(chunk, chunk_length_);
    if constexpr (sizeof(T) == 1) {
      if (is_transposed()) {
        T packed[transposed_mask_bytes];
        origin.for_each_sheet(elements, transposed_mask_bytes, [&](const Range sheet) {
          const StridedBlock places = origin.elements(part::x, sheet, table);
          move(places, packed_block(packed, places.type, places.rows, places.width));
          for_each_part(sheet, block_size, [&](const Range block) {
            visit(packed + (block.first - sheet.first), block, Lookahead(StridedBlock()));
          });
        });
        return;
      }
    }
    BlockBuffer<T> staged;
    origin.for_each_block(elements, block_size, [&](const Range block) {
      const StridedBlock places = origin.elements(part::x, block, table);
      visit(staged.read(places), block, Lookahead(places));
    });
  }

 private:
  bool is_transposed() const {
    const StridedIndexer<1>& indexer = space_.indexer(part::x);
    return indexer.rank == 2 &&
           std::abs(indexer.axes[1].stride[0]) < std::abs(indexer.run_stride(0));
  }

  static ScatterProblem problem_of(const Tensor& tensor) {
    ScatterProblem problem;
    problem.shape = tensor.shape;
    problem.x = {tensor.data, tensor.type};
    std::copy_n(tensor.strides, max_axes, problem.x.strides);
    return problem;
  }

  static LoopNest nest_of(const ScatterProblem& problem, const Order order) {
    LoopNest nest{point_axes(problem), {}};
    if (order == Order::any) {
      nest.rows.sort_by_stride(part::x);
    }
    return nest;
  }

  ScatterProblem problem_;
  IterationSpace space_;
  Range elements_;
  std::int64_t chunk_length_;
  ThreadGroup threads_;
};

}  // namespace kograd::impl::scatter::host
