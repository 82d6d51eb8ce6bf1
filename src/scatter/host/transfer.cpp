/// \file
/// `transfer`: copies, and assignments or additions under a mask.
#include "scatter/host/steps.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

template <class T>
void blend(const ScatterProblem& problem, const TileOrigin& origin, const Range rows) {
  const std::int64_t count = rows.count * origin.width();
  const bool is_sum = problem.reduce == Reduce::add;
  Table table;
  Table out_table;
  const StridedBlock out = origin.places(part::out, rows, out_table);

  BlockBuffer<std::int8_t> staged_mask;
  const StridedBlock mask_places = origin.places(part::mask, rows, table);
  const std::int8_t* const mask = staged_mask.read(mask_places);

  BlockBuffer<T> staged_values;
  const StridedBlock value = origin.places(part::value, rows, table);
  const bool is_scalar = !is_sum && value.offsets == nullptr && value.row_stride == 0 &&
                         (value.width == 1 || value.column_stride == 0);
  const T* values = is_scalar ? nullptr : staged_values.read(value);

  BlockBuffer<T> staged_x;
  const T* others = staged_x.room;
  StridedBlock x = out;
  if (is_sum || !problem.hits_only) {
    x = origin.places(part::x, rows, table);
    others = staged_x.read(x);
  }
  if (is_sum) {
    std::transform(others, others + count, values, staged_values.room, plus<T>);
    values = staged_values.room;
  }
  if (problem.hits_only && out.add) {
    std::fill_n(staged_x.room, count, T());
    others = staged_x.room;
  } else if (problem.hits_only) {
    others = staged_x.read(out);
  }

  T* const blended = staged_values.write_buffer(out);
  const Lookahead streams[] = {{x}, {out}, {is_scalar ? mask_places : value}};
  const auto blend_with = [&](const auto value_at) {
    for_each_ahead<T>(count, streams, [=](const auto i) {
      blended[i] = choose(mask[i] != 0, value_at(i), others[i]);
    });
  };
  if (is_scalar) {
    blend_with([scalar = load_number<T>(value.data, 0, value.type)](auto /*i*/) { return scalar; });
  } else {
    blend_with([values](const auto i) { return values[i]; });
  }
  BlockBuffer<T>::store(blended, out);
}

/// Follows `out`. If `x` is fastest along another axis, or runs are short, that axis comes next.
LoopNest nest_of_transfer(const ScatterProblem& problem, std::int64_t& strip) {
  LoopNest nest{point_axes(problem), {}};
  nest.rows.sort_by_stride(part::out);
  nest.rows.merge();
  strip = 1;
  if (nest.rows.end() - nest.rows.begin() < 2) {
    return nest;
  }
  Axes by_x = nest.rows;
  by_x.sort_by_stride(part::x);
  const bool is_transposed =
      by_x.begin()->strides[part::out] != nest.rows.begin()->strides[part::out];
  if (is_transposed || nest.rows.begin()->extent < long_run) {
    nest.columns = nest.rows.take(nest.rows.begin());
    strip = even_strip(nest.columns.extent, is_transposed ? transposed_strip : block_size);
  }
  if (is_transposed) {
    nest.rows.sort_by_stride(part::x);
  }
  return nest;
}

}  // namespace

void transfer_block(const ScatterProblem& problem, const TileOrigin& origin, const Range rows) {
  const bool adds = problem.reduce == Reduce::add || problem.out.add;
  with_word_or_number(problem.type, adds && !adds_as_word(problem.type),
                      [&](auto carrier) { blend<decltype(carrier)>(problem, origin, rows); });
}

void transfer(const Step& step, const ScatterProblem& problem) {
  if (!problem.mask && is_in_place(problem, problem.x)) {
    return;
  }
  std::int64_t strip = 1;
  const LoopNest nest = nest_of_transfer(problem, strip);
  const IterationSpace space(problem, nest, IterationSpace::Numbering::offsets, step);
  const auto transfer_strip = [&](const TileOrigin& origin, const Range rows) {
    if (problem.mask) {
      origin.for_each_block(rows, origin.block_rows(),
                            [&](const Range block) { transfer_block(problem, origin, block); });
      return;
    }
    Table from;
    Table to;
    const bool is_one_run = space.indexer(part::x).rank == 1 && space.indexer(part::out).rank == 1;
    origin.for_each_block(rows, is_one_run ? rows.count : block_size, [&](const Range block) {
      convert_block(origin.places(part::x, block, from), origin.places(part::out, block, to));
    });
  };
  for_each_strip(step, "kograd::scatter::transfer", space, strip, transfer_strip);
}

void transfer_region(const Step& step, const ScatterProblem& problem, const Operand& source) {
  ScatterProblem copy;
  copy.type = problem.type;
  copy.x = {source.data, source.type};
  copy.out = {problem.out.data, problem.out.type, problem.out.add};
  const auto add_axis = [&](const std::int64_t extent, const std::int64_t source_stride,
                            const std::int64_t out_stride) {
    if (extent > 1) {
      const int axis = copy.shape.rank++;
      copy.shape.extents[axis] = extent;
      copy.roles[axis] = Role::slice;
      copy.x.strides[axis] = source_stride;
      copy.out.strides[axis] = out_stride;
    }
  };
  for (int axis = 0; axis < problem.shape.rank; ++axis) {
    if (problem.roles[axis] != Role::entry) {
      add_axis(problem.shape.extents[axis], source.strides[axis], problem.out.strides[axis]);
    }
  }
  for (int index = 0; index < problem.index_count; ++index) {
    add_axis(problem.indices[index].extent, source.slot_strides[index],
             problem.out.slot_strides[index]);
  }
  transfer(step, copy);
}

}  // namespace kograd::impl::scatter::host
