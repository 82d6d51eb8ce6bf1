#include "kron/strips.hpp"

#include <algorithm>

namespace kograd::impl::kronecker {
namespace {

/// Long pieces are multiples of this, which keeps strips as aligned as `out` is.
constexpr std::int64_t piece_unit = 32;

struct Axis {
  std::int64_t extent;
  Offsets<3> stride;
  bool is_outer;
};

/// The axes of both factors, by rising stride in `out`.
struct InterleavedAxes {
  Axis of[2 * max_axes];
  int count = 0;

  explicit InterleavedAxes(const Problem& problem) {
    add(problem.inner.walk, false);
    add(problem.outer.walk, true);
    std::sort(of, of + count,
              [](const Axis& a, const Axis& b) { return a.stride[in_out] < b.stride[in_out]; });
  }

  void add(const Walk<3>& walk, const bool is_outer) {
    for (int axis = 0; axis < walk.rank && walk.size > 1; ++axis) {
      const Offsets<3>& stride = walk.axes[axis].stride;
      of[count] = {walk.axes[axis].extent.value(), {{stride[in_out], 0, 0}}, is_outer};
      of[count++].stride[is_outer ? in_outer : in_inner] = stride[in_values];
    }
  }
};

}  // namespace

Strips cut_strips(const Problem& problem, const std::int64_t max_length,
                  const std::int64_t cached_bytes) {
  const InterleavedAxes axes(problem);
  WalkBuilder<3> within;
  WalkBuilder<4> starts[2];  // Of the inner factor and the outer.
  std::int64_t line_length = 1;
  bool outer_is_fast = false;
  bool is_cut = false;
  for (int number = 0; number < axes.count; ++number) {
    const auto& [extent, stride, is_outer] = axes.of[number];
    std::int64_t piece = 1;
    std::int64_t line_stride = 0;
    if (!is_cut) {
      const std::int64_t room = number < max_axes ? max_length / line_length : 1;
      is_cut = extent > room;
      piece = is_cut ? even_length(extent, room, room >= 2 * piece_unit ? piece_unit : 1) : extent;
      within.add(piece, stride);
      line_stride = line_length;
      line_length *= extent;
      outer_is_fast = is_outer;
    }
    starts[is_outer].add(ceil_div(extent, piece),
                         {{piece * stride[in_out], piece * stride[in_inner],
                           piece * stride[in_outer], piece * line_stride}});
  }

  const Walk<3>& inner = problem.inner.walk;
  const Walk<3>& outer = problem.outer.walk;
  if (std::max(inner.size, outer.size) > cached_bytes / size_of(problem.type)) {
    outer_is_fast = outer.size < inner.size;
  }
  Walk<3> first_strip = within.in_order();
  first_strip.origin = {{inner.origin[in_out] + outer.origin[in_out], inner.origin[in_values],
                         outer.origin[in_values]}};
  const Walk<4> fast = starts[outer_is_fast].in_order();
  return {problem.out,
          problem.inner.values,
          problem.outer.values,
          first_strip,
          fast,
          starts[!outer_is_fast].in_order(),
          Divisor(fast.size),
          line_length};
}

}  // namespace kograd::impl::kronecker
