#include "scatter/host/iteration_space.hpp"

#include "scatter/host/decode.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

/// Writes the offsets of some steps of an indexer with two or more axes.
void list_offsets(const StridedIndexer<1>& indexer, const Range steps,
                  std::int64_t* const offsets) {
  const std::int64_t length = indexer.run_length();
  const std::int64_t stride = indexer.run_stride(0);
  const StridedIndexer<1>::Axis& second = indexer.axes[1];
  const std::int64_t runs_per_sheet = second.extent.value();
  const std::int64_t run_stride = second.stride[0];
  std::int64_t place = indexer.place_in_run(steps.first);
  std::int64_t run = indexer.axes[0].extent.quotient(steps.first) % runs_per_sheet;
  for (std::int64_t i = 0; i < steps.count; run = 0) {
    std::int64_t start = indexer(steps.first + i - place)[0];
    for (; run < runs_per_sheet && i < steps.count; ++run, start += run_stride, place = 0) {
      const std::int64_t end = min(i + length - place, steps.count);
      for (std::int64_t offset = start + place * stride; i < end; ++i, offset += stride) {
        offsets[i] = offset;
      }
    }
  }
}

/// Whether some steps of an indexer are several whole runs, evenly spaced.
bool is_sheet(const StridedIndexer<1>& indexer, const Range steps) {
  if (steps.count <= indexer.run_length()) {
    return false;
  }
  const Divisor& second = indexer.axes[1].extent;
  const std::int64_t first = indexer.axes[0].extent.quotient(steps.first);
  const std::int64_t runs = indexer.axes[0].extent.quotient(steps.count);
  return first * indexer.run_length() == steps.first &&
         runs * indexer.run_length() == steps.count &&
         second.quotient(first) == second.quotient(first + runs - 1);
}

}  // namespace

IterationSpace::IterationSpace(const ScatterProblem& problem, const LoopNest& nest,
                               const Numbering numbering, const Step& step)
    : problem_(problem),
      bad_index_(step.bad_index),
      numbering_(numbering),
      is_streamed_(
          nest.columns.extent * size_of(problem.type) >= wide_row_bytes &&
          (numbering == Numbering::cells ? problem.target_count() : problem.point_count()) >=
              step.tuning.streamed_bytes / size_of(problem.type)),
      columns_(nest.columns),
      point_rows_(nest.rows.size()),
      run_length_(point_rows_) {
  Axes points = nest.rows;
  Axes targets;
  if (numbering == Numbering::offsets) {
    for (Axis& axis : points) {
      axis.strides[part::cell] = axis.strides[part::x];
    }
    std::copy_n(problem.x.slot_strides, max_rank, slot_strides_);
    columns_.strides[part::cell] = columns_.strides[part::x];
  } else {
    // Until the axes of the targets are sorted, the stride of the cells says where each came from.
    std::int64_t* cell_strides[2 * max_axes];
    int count = 0;
    const auto add_target_axis = [&](Axis axis, std::int64_t& cell_stride) {
      cell_stride = 1;
      cell_strides[count] = &cell_stride;
      axis.strides[part::cell] = count++;
      targets.add(axis);
    };
    for (int index = 0; index < problem.index_count; ++index) {
      add_target_axis(slot_axis(problem, index), slot_strides_[index]);
    }
    for (Axis& axis : points) {
      if (axis.is_batch()) {
        add_target_axis(axis, axis.strides[part::cell]);
      }
    }
    targets.sort_by_stride(leading_part(problem));
    target_rows_ = 1;
    for (const Axis& axis : targets) {
      *cell_strides[axis.strides[part::cell]] = target_rows_;
      target_rows_ *= axis.extent;
    }
    columns_.strides[part::cell] = 1;
  }

  for (int part = 0; part < part::index + problem.index_count; ++part) {
    if (part < part::cell && !operand_of(problem, part)) {
      continue;
    }
    if (part <= part::out && numbering == Numbering::cells) {
      indexers_[part] = targets.indexer(part);
    } else {
      indexers_[part] = points.indexer(part);
      run_length_ = min(run_length_, indexers_[part].run_length());
    }
  }
  const auto is_even = [&](const StridedIndexer<1>& indexer) {
    return indexer.rank == 1 || (indexer.rank == 2 && indexer.run_length() == run_length_);
  };
  are_runs_even_ =
      problem.index_count > 0 && columns_.extent == 1 &&
      (!problem.value || is_even(indexers_[part::value])) &&
      (!problem.result || is_even(indexers_[part::result])) &&
      std::all_of(indexers_ + part::cell, indexers_ + part::index + problem.index_count, is_even);
}

std::int64_t IterationSpace::pitch_of_out(const std::int64_t width) const {
  const StridedIndexer<1>& indexer = indexers_[part::out];
  if (!problem_.out || indexer.rank > 1 ||
      (columns_.extent > 1 && columns_.strides[part::out] != 1)) {
    return 0;
  }
  const std::int64_t pitch = indexer.size == 1 ? width : indexer.run_stride(0);
  return pitch == width || columns_.role == Role::slice ? pitch : 0;
}

TileOrigin::TileOrigin(const IterationSpace& space, const Strides& origin, const Range columns)
    : space_(space), origin_(origin), width_(columns.count) {
  for (int part = 0; part < part::count; ++part) {
    origin_[part] += columns.first * space.columns_.strides[part];
  }
}

StridedBlock TileOrigin::origin_of(const int part) const {
  StridedBlock places;
  const void* data = nullptr;
  if (part < part::cell) {
    const Operand& operand = operand_of(space_.problem_, part);
    data = operand.data;
    places.type = part == part::mask ? DType::u8 : operand.type;
    places.add = operand.add;
  } else {
    const Index& index = space_.problem_.indices[part - part::index];
    data = index.data;
    places.type = index.type;
  }
  places.data =
      static_cast<std::byte*>(const_cast<void*>(data)) + origin_[part] * size_of(places.type);
  places.width = part >= part::index && space_.is_row_wise() ? 1 : width_;
  places.column_stride = space_.columns_.strides[part];
  return places;
}

StridedBlock TileOrigin::places(const int part, const Range rows, Table& table) const {
  StridedBlock places = origin_of(part);
  const StridedIndexer<1>& indexer = space_.indexers_[part];
  if (indexer.place_in_run(rows.first) + rows.count > indexer.run_length()) {
    list_offsets(indexer, rows, table.entries);
    return places.listed(table.entries, rows.count);
  }
  places.data += indexer(rows.first)[0] * size_of(places.type);
  places.rows = rows.count;
  places.row_stride = indexer.run_stride(0);
  return places;
}

StridedBlock TileOrigin::elements(const int part, const Range rows, Table& table) const {
  const StridedIndexer<1>& indexer = space_.indexers_[part];
  const bool has_single_elements = space_.is_row_wise() ? part >= part::index : width_ == 1;
  if (!has_single_elements || !is_sheet(indexer, rows)) {
    return places(part, rows, table);
  }
  StridedBlock sheet = origin_of(part);
  sheet.data += indexer(rows.first)[0] * size_of(sheet.type);
  sheet.rows = indexer.axes[0].extent.quotient(rows.count);
  sheet.width = indexer.run_length();
  sheet.row_stride = indexer.axes[1].stride[0];
  sheet.column_stride = indexer.run_stride(0);
  return sheet;
}

Points TileOrigin::locate(const Range rows, Table& table, const bool is_decoded) const {
  const ScatterProblem& problem = space_.problem_;
  Points points;
  points.rows = rows.count;
  points.width = width_;
  points.is_row_wise = space_.is_row_wise();
  points.bad_index = &space_.bad_index_;
  points.ordinal = rows.first;

  const StridedIndexer<1>& batches = space_.indexers_[part::cell];
  const bool is_one_run = batches.place_in_run(rows.first) + rows.count <= batches.run_length();
  const bool are_lines =
      batches.run_stride(0) == 0 &&
      (is_one_run || (batches.run_length() >= undecoded_run && is_sheet(batches, rows)));
  Table scratch;

  // Decoding would take as long as the work on a single element or a narrow row.
  const bool is_narrow = points.is_row_wise && is_one_run && space_.columns_.extent <= narrow_row;
  const bool takes_stride = is_narrow && space_.numbering_ == IterationSpace::Numbering::offsets;
  if (!is_decoded && are_lines && (space_.columns_.extent == 1 || is_narrow) &&
      problem.index_count == 1 &&
      (space_.slot_strides_[0] == 1 || problem.indices[0].extent == 1 || takes_stride)) {
    const StridedBlock indices = elements(part::index, rows, scratch);
    points.cells = table.entries;
    points.index = indices.offsets == nullptr ? indices : StridedBlock();
    if (BlockBuffer<std::int64_t>::is_array(indices)) {
      points.cells = reinterpret_cast<const std::int64_t*>(indices.data);
    } else {
      BlockBuffer<std::int64_t>::load(indices, table.entries);
      points.index_lead = rows.count;
    }
    points.base = batches(rows.first)[0];
    points.stride = takes_stride ? space_.slot_strides_[0] : 1;
    if (!is_one_run) {
      points.runs = batches.axes[0].extent.quotient(rows.count);
      points.run_stride = batches.axes[1].stride[0];
    }
    points.extent = problem.indices[0].extent;
    points.last = points.extent - 1;
    return points;
  }

  const std::int64_t width = points.is_row_wise ? 1 : width_;
  const std::int64_t scale = space_.numbering_ == IterationSpace::Numbering::cells ? width : 1;
  std::int64_t* const cells = table.entries;
  const auto decoder = [&](const int index) {
    return Slots{problem.indices[index].extent, space_.slot_strides_[index] * scale,
                 space_.bad_index_};
  };
  const auto indices = [&](const int index) {
    return elements(part::index + index, rows, scratch);
  };

  const std::int64_t first_cell = batches(rows.first)[0] * scale;
  const std::int64_t row_stride = batches.run_stride(0) * scale;
  const std::int64_t column_stride = space_.columns_.strides[part::cell];
  const std::int64_t length = batches.run_length();
  int index = 0;
  if (is_one_run) {
    set_cells(decoder(index++), indices(0),
              width == 1 ? Runs{1, rows.count, first_cell, row_stride, 0}
                         : Runs{rows.count, width, first_cell, column_stride, row_stride},
              cells);
  } else if (width == 1 && is_sheet(batches, rows)) {
    set_cells(decoder(index++), indices(0),
              {rows.count / length, length, first_cell, row_stride, batches.axes[1].stride[0]},
              cells);
  } else {
    list_offsets(batches, rows, scratch.entries);
    for (std::int64_t row = 0; row < rows.count; ++row) {
      for (std::int64_t column = 0; column < width; ++column) {
        cells[row * width + column] = scratch.entries[row] * scale + column * column_stride;
      }
    }
  }
  for (; index < problem.index_count; ++index) {
    add_slots(decoder(index), indices(index), cells);
  }
  points.cells = cells;
  return points;
}

Points TileOrigin::points(const Range rows, PointTables& tables) const {
  Points points = locate(rows, tables.cells, false);
  if (space_.problem_.value) {
    points.value = elements(part::value, rows, tables.value);
  }
  if (space_.problem_.result) {
    points.result = elements(part::result, rows, tables.result);
  }
  return points;
}

void TileOrigin::request_strips(const Range rows) const {
  if (space_.is_row_wise() || width_ == 1) {
    return;
  }
  Table table;
  for (const int part : {part::value, part::result, part::index}) {
    if (part == part::index || operand_of(space_.problem_, part)) {
      const StridedBlock strips = places(part, rows, table);
      const std::int64_t size = size_of(strips.type);
      for (std::int64_t row = 0; row < strips.rows && strips.has_packed_rows(); ++row) {
        request_range(strips.data, strips.offset(row) * size, strips.width * size);
      }
    }
  }
}

Range TileOrigin::next_block(const Range rows, const std::int64_t limit,
                             const std::int64_t lone_run, const Direction direction) const {
  const std::int64_t run = space_.run_length_;
  const bool is_forwards = direction == Direction::forwards;
  const std::int64_t rest_of_run =
      is_forwards ? run - rows.first % run : (rows.end() - 1) % run + 1;
  std::int64_t count = min(limit, rest_of_run);
  if (run * width_ < lone_run && rest_of_run == run && run <= min(limit, rows.count)) {
    count = min(limit, rows.count) / run * run;
  }
  count = min(count, rows.count);
  return {is_forwards ? rows.first : rows.end() - count, count};
}

}  // namespace kograd::impl::scatter::host
