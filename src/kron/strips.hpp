/// \file
/// How the forward pass cuts `out`: into strips that follow its memory. A strip spans the fastest
/// axes and a piece of the next. All strips have the same offsets relative to their start, so these
/// are worked out once, whatever the shapes of the factors.
#pragma once

#include "kron/problem.hpp"

#include <cstdint>

namespace kograd::impl::kron {

/// The operands of a strip's walks, after `in_out`.
enum StripOperand : int { in_inner = 1, in_outer, in_band };

struct Strip {
  Offsets<3> start;     ///< Relative to the first strip.
  std::int64_t length;  ///< It has this many of the steps of `Strips::within`.
};

struct Strips {
  void* out;
  const void* inner;
  const void* outer;
  StridedIndexer<3> within;  ///< The first strip. The outer factor stays the same along its runs.

  /// The starts of the strips, in two walks as there may be 18 axes. A *line* is the strips that
  /// make up the axis that is cut, and `in_band` counts its elements.
  StridedIndexer<4> fast_starts;
  StridedIndexer<4> slow_starts;
  Divisor fast_count;
  std::int64_t band_length;

  KOGRAD_FUNCTION std::int64_t count() const { return fast_starts.size * slow_starts.size; }

  KOGRAD_FUNCTION Strip operator()(const std::int64_t number) const {
    const std::int64_t slow_step = fast_count.quotient(number);
    const Offsets<4> fast = fast_starts(number - slow_step * fast_count.value());
    const Offsets<4> slow = slow_starts(slow_step);
    return {{{fast[in_out] + slow[in_out], fast[in_inner] + slow[in_inner],
              fast[in_outer] + slow[in_outer]}},
            min(within.size, band_length - fast[in_band] - slow[in_band])};
  }
};

/// Strips of at most `max_length` elements. Their numbers run along a line first, which follows
/// memory, and then through the smaller factor, so that the larger is read from memory once. For
/// the sake of that, a line of more than `max_band_bytes` comes second.
/// \pre problem.size() > 0
Strips cut_strips(const Problem& problem, std::int64_t max_length, std::int64_t max_band_bytes);

}  // namespace kograd::impl::kron
