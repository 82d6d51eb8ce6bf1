/// \file
/// How the gradient cuts the table of problem.hpp into *blocks*, on CPUs and GPUs alike.
///
/// The two gradients are the products of that table of `out_grad` with one factor from the right
/// and with the other from the left: two matrix-vector products, fused so that `out_grad` is read
/// once. A block is a segment of one factor by a segment of the other, and belongs to one team or
/// thread. That keeps the values and sums of the *held* segment in registers or in its cache, and
/// goes once through the *streamed* segment.
///
/// The sums of a block are final if the other factor has only one segment. Otherwise they are
/// partial sums. These go to the workspace, and a second kernel *folds* them: it adds them up in a
/// fixed order and in a wider type.
#pragma once

#include "kron/format.hpp"
#include "kron/problem.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron {

/// Which factor the blocks hold. Only tests ask for anything but the cheaper one.
enum class Hold : std::uint8_t { cheaper, inner, outer };

/// Stores a final sum in a gradient, or adds it there for `add_to`.
template <class F>
struct GradientWriter {
  typename F::Cell* cells;
  bool add;

  KOGRAD_FUNCTION void operator()(const std::int64_t offset, const typename F::Number sum) const {
    cells[offset].number = F::narrow(add ? plus(F::widen(cells[offset].number), sum) : sum);
  }
};

/// A factor that is cut into segments, and the layout of its partial sums.
struct BlockedFactor : Factor {
  std::int64_t segment_length;
  std::int64_t segments;

  /// The number of partial sums of each element. There is one for each segment of the other factor,
  /// and so none if that is empty.
  std::int64_t parts;
  std::int64_t step_stride;     ///< Between the partial sums of neighbouring elements.
  std::int64_t part_stride;     ///< Between the partial sums of one element.
  std::size_t partials_offset;  ///< In the workspace, in bytes.

  KOGRAD_FUNCTION bool is_final() const { return gradient != nullptr && parts == 1; }
  KOGRAD_FUNCTION bool needs_folding() const { return gradient != nullptr && parts != 1; }

  KOGRAD_FUNCTION std::int64_t length_from(const std::int64_t first) const {
    return min(segment_length, indexer.size - first);
  }

  template <class F>
  KOGRAD_FUNCTION typename F::Partial& partial(std::byte* workspace, const std::int64_t step,
                                               const std::int64_t part) const {
    return reinterpret_cast<typename F::Partial*>(
        workspace + partials_offset)[step * step_stride + part * part_stride];
  }

  template <class F>
  KOGRAD_FUNCTION GradientWriter<F> writer() const {
    return {static_cast<typename F::Cell*>(gradient), add};
  }
};

struct Blocks {
  DType type;
  const void* out_grad;
  BlockedFactor held;
  BlockedFactor streamed;
  std::size_t workspace_bytes;

  /// Lays the partial sums out with a `step_stride` of 1.
  Blocks(const Problem& problem, bool holds_inner, std::int64_t held_length,
         std::int64_t streamed_length);

  std::int64_t count() const {
    return held.gradient != nullptr || streamed.gradient != nullptr
               ? held.segments * streamed.segments
               : 0;
  }
};

}  // namespace kograd::impl::kron
