/// \file
/// How the forward pass cuts `out` into *strips*, on CPUs and GPUs alike.
///
/// A strip spans the axes of `out` with the least strides and a piece of the next axis, so it
/// follows the order of memory. Relative to its start, every strip has the same offsets in `out`
/// and in both factors. A kernel therefore computes those offsets once, whatever the shapes of the
/// factors.
#pragma once

#include "kron/problem.hpp"

#include <cstdint>

namespace kograd::impl::kron {

/// The operands of the indexers below, after `in_out`: the two factors, and the position in a band.
enum StripOperand : int { in_inner = 1, in_outer, in_band };

struct Strip {
  Offsets<3> start;     ///< Relative to the first strip.
  std::int64_t length;  ///< The strip has this many of the steps of `Strips::within`.
};

struct Strips {
  void* out;
  const void* inner;
  const void* outer;

  /// The elements of the first strip. The element of the outer factor stays the same along a run.
  StridedIndexer<3> within;

  /// The starts of the strips. They take two indexers, because there may be 18 axes. A *band* is a
  /// sequence of strips that covers the axis that is cut; `band_length` is its number of elements.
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

/// Cuts `out` into strips of at most `max_length` elements. The strips are numbered first along a
/// band, which follows memory, and then through the smaller factor, so that the larger factor is
/// read from memory only once. That needs a band's part of it to stay in a cache, so for a band of
/// more than `max_band_bytes` the smaller factor comes first.
/// \pre problem.size() > 0
Strips cut_strips(const Problem& problem, std::int64_t max_length, std::int64_t max_band_bytes);

}  // namespace kograd::impl::kron
