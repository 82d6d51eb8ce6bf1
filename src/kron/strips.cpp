#include "kron/strips.hpp"

#include <algorithm>

namespace kograd::impl::kron {
namespace {

/// A long piece of the axis that is cut is a multiple of this many elements, which keeps the strips
/// as well aligned as `out` is.
constexpr std::int64_t piece_unit = 32;

struct Axis {
  std::int64_t extent;
  Offsets<3> stride;
  bool is_outer;
};

/// The axes of both factors, sorted by their strides in `out`.
struct InterleavedAxes {
  Axis of[2 * max_axes];
  int count = 0;

  explicit InterleavedAxes(const Problem& problem) {
    add(problem.inner.indexer, false);
    add(problem.outer.indexer, true);
    std::sort(of, of + count,
              [](const Axis& a, const Axis& b) { return a.stride[in_out] < b.stride[in_out]; });
  }

  void add(const StridedIndexer<3>& indexer, const bool is_outer) {
    for (int axis = 0; axis < indexer.rank && indexer.size > 1; ++axis) {
      const Offsets<3>& stride = indexer.axes[axis].stride;
      of[count] = {indexer.axes[axis].extent.value(), {{stride[in_out], 0, 0}}, is_outer};
      of[count++].stride[is_outer ? in_outer : in_inner] = stride[in_values];
    }
  }
};

}  // namespace

Strips cut_strips(const Problem& problem, const std::int64_t max_length,
                  const std::int64_t max_band_bytes) {
  const StridedIndexer<3>& inner = problem.inner.indexer;
  const StridedIndexer<3>& outer = problem.outer.indexer;
  const bool outer_is_smaller = outer.size < inner.size;
  const InterleavedAxes axes(problem);
  IndexerBuilder<3> within;
  IndexerBuilder<4> fast_starts;
  IndexerBuilder<4> slow_starts;
  std::int64_t band_length = 1;
  bool is_cut = false;
  for (int number = 0; number < axes.count; ++number) {
    const auto& [extent, stride, is_outer] = axes.of[number];
    std::int64_t piece = 1;
    std::int64_t band_stride = 0;
    bool is_fast = is_outer == outer_is_smaller;
    if (!is_cut) {
      const std::int64_t room = number < max_axes ? max_length / band_length : 1;
      is_cut = extent > room;
      piece = is_cut ? even_length(extent, room, room >= 2 * piece_unit ? piece_unit : 1) : extent;
      within.add(piece, stride);
      band_stride = band_length;
      band_length *= extent;
      is_fast = is_fast || band_length <= max_band_bytes / size_of(problem.type);
    }
    (is_fast ? fast_starts : slow_starts)
        .add(ceil_div(extent, piece), {{piece * stride[in_out], piece * stride[in_inner],
                                        piece * stride[in_outer], piece * band_stride}});
  }

  StridedIndexer<3> first_strip = within.in_order();
  first_strip.origin = {{inner.origin[in_out] + outer.origin[in_out], inner.origin[in_values],
                         outer.origin[in_values]}};
  const StridedIndexer<4> fast = fast_starts.in_order();
  return {problem.out, problem.inner.values,   problem.outer.values, first_strip,
          fast,        slow_starts.in_order(), Divisor(fast.size),   band_length};
}

}  // namespace kograd::impl::kron
