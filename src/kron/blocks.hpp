/// \file
/// How the gradient cuts the table of problem.hpp: into blocks, each read once by one team or
/// thread. That keeps a segment of one factor, the *held* one, close at hand with its sums, while a
/// segment of the other, the *streamed* one, passes by.
///
/// A block's sums are final where the other factor has one segment. Otherwise they are partial
/// sums, which go to the workspace and are then *folded* in a fixed order and a wider type.
#pragma once

#include "kron/format.hpp"
#include "kron/problem.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron {

/// Which factor a plan holds. Only tests override its choice.
enum class Hold : std::uint8_t { cheaper, inner, outer };

/// Stores a final sum, or adds it for `add_to`.
template <class F>
struct GradientWriter {
  typename F::Cell* cells;
  bool add;

  KOGRAD_FUNCTION void operator()(const std::int64_t offset, const typename F::Number sum) const {
    cells[offset].number = F::narrow(add ? plus(F::widen(cells[offset].number), sum) : sum);
  }
};

struct BlockedFactor : Factor {
  std::int64_t segment_length;
  std::int64_t segments;

  /// Of each element's sum: one from each segment of the other factor, so 0 if that is empty.
  std::int64_t parts;
  std::int64_t step_stride;
  std::int64_t part_stride;
  std::size_t partials_offset;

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

  /// The partial sums lie part after part.
  Blocks(const Problem& problem, bool holds_inner, std::int64_t held_length,
         std::int64_t streamed_length);

  std::int64_t count() const {
    return held.gradient != nullptr || streamed.gradient != nullptr
               ? held.segments * streamed.segments
               : 0;
  }
};

}  // namespace kograd::impl::kron
