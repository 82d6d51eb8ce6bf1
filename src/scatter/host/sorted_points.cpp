#include "scatter/host/sorted_points.hpp"

#include <algorithm>
#include <numeric>

namespace kograd::impl::scatter::host {

/// For some points: the row of the target, and how many earlier ones of the chunk share its bucket.
struct SortedPoints::Ranked {
  std::int64_t* targets;
  std::uint32_t* order_keys;

  Ranked from(const std::int64_t point) const { return {targets + point, order_keys + point}; }
};

SortedPoints::SortedPoints(const Tuning& tuning, const ScatterProblem& problem,
                           const IterationSpace& whole, const Kernel::Needs& needs, const int shift,
                           const std::int64_t bucket_count, WorkspaceLayout& layout)
    : problem_(problem),
      whole_(whole),
      points_{0, whole.point_rows()},
      width_(whole.columns().extent),
      shift_(shift),
      bucket_count_(bucket_count),
      chunk_length_(
          max(min(tuning.chunk_points, ceil_div(points_.count, ample_items - 4)),
              ceil_div(tuning.segment_points, min(width_, std::int64_t{8})) * bucket_count)),
      is_carried_(width_ * size_of(problem.type) <= carried_row_bytes),
      has_notes_(needs.point_state_bytes > 0),
      layout_(),
      values_(packed_block(nullptr, problem.value.type, points_.count, width_)),
      results_(packed_block(nullptr, needs.result_type, points_.count, width_)) {
  chunk_length_ = min(chunk_length_, min(points_.count, std::int64_t{1} << 31));
  const auto add_carried = [&](const Operand& operand, const StridedBlock& array) {
    return layout.add<std::byte>(is_carried_ && operand ? array.count() * size_of(array.type) : 0);
  };
  layout_ = {layout.add<std::uint32_t>(chunk_count() * (bucket_count + 1)),
             layout.add<std::uint32_t>(points_.count),
             layout.add<std::uint32_t>(!is_carried_ || problem.result ? points_.count : 0),
             add_carried(problem.value, values_), add_carried(problem.result, results_)};
}

void SortedPoints::place_in(std::byte* const memory) {
  starts_ = layout_.starts.in(memory);
  cells_ = layout_.cells.in(memory);
  links_ = layout_.links.in(memory);
  values_.data = layout_.values.in(memory);
  results_.data = layout_.results.in(memory);
}

std::int64_t SortedPoints::scratch_bytes() const {
  return chunk_length_ * std::int64_t{sizeof(std::int64_t)} +
         (chunk_length_ + bucket_count_) * std::int64_t{sizeof(std::uint32_t)};
}

void SortedPoints::rank_points(const TileOrigin& origin, const Range rows, const HashTable& table,
                               const Ranked ranked, std::uint32_t* const counts) const {
  const bool carries_values = is_carried_ && problem_.value;
  Table cells;
  Points points = origin.locate(rows, cells, table.keys != nullptr);
  if (table.keys != nullptr) {
    table.replace_by_places(cells.entries, rows.count);
  }
  points.width = 1;
  points.is_row_wise = false;

  // The loop looks ahead through what the next pass reads, and through what it writes in no order
  // that the hardware could follow.
  Table offsets;
  if (carries_values) {
    points.value = origin.places(part::value, rows, offsets);
    points.result = values_.part(rows);
  }
  request_range(cells_, rows.first * sizeof(*cells_), rows.count * sizeof(*cells_));
  for_each_point(points, Cells<std::int64_t>{nullptr, 1},
                 [ranked, counts, shift = shift_](const auto row, const auto i) {
                   ranked.targets[i] = row;
                   ranked.order_keys[i] = counts[row >> shift]++;
                 });
}

void SortedPoints::move_points(const TileOrigin& origin, const std::int64_t chunk,
                               const Range block, const Ranked ranked) const {
  const Range rows = points_.part(chunk, chunk_length_);
  // With cursors in place of ranks, each load would wait for the addresses of all earlier stores.
  const auto place_each = [&](const auto visit) {
    const std::uint32_t* const starts = starts_of(chunk);
    std::uint32_t* const cells = cells_ + rows.first;
    const int shift = shift_;
    const std::int64_t mask = (std::int64_t{1} << shift) - 1;
    for (std::int64_t i = 0, count = block.count; i < count; ++i) {
      const std::int64_t row = ranked.targets[i];
      const std::uint32_t place = starts[row >> shift] + ranked.order_keys[i];
      cells[place] = static_cast<std::uint32_t>(row & mask);
      visit(i, place);
    }
  };
  if (!is_carried_) {
    place_each([links = links_ + rows.first, first = block.first - rows.first](
                   const auto i, const auto place) { links[place] = first + i; });
    return;
  }

  std::uint32_t room[block_size];
  std::uint32_t* const places = problem_.result ? links_ + block.first : room;
  Table table;
  const StridedBlock value =
      problem_.value ? origin.places(part::value, block, table) : StridedBlock();
  const StridedBlock sorted = problem_.value ? values_.part(rows) : StridedBlock();
  if (problem_.value && width_ == 1 && !is_complex(value.type)) {
    with_word(value.type, [&](auto word) {
      using Word = decltype(word);
      BlockBuffer<Word> staged;
      place_each([places, from = staged.read(value), to = reinterpret_cast<Word*>(sorted.data)](
                     const auto i, const auto place) {
        to[place] = from[i];
        places[i] = place;
      });
    });
    return;
  }
  place_each([places](const auto i, const auto place) { places[i] = place; });
  if (problem_.value) {
    Table offsets;
    std::transform(places, places + block.count, offsets.entries,
                   [width = width_](const std::uint32_t place) { return place * width; });
    move(value, sorted.listed(offsets.entries, block.count));
  }
}

void SortedPoints::sort_chunk(const std::int64_t chunk, const HashTable& table,
                              std::byte* const scratch) const {
  const TileOrigin origin(whole_, {}, {0, min(width_, block_size)});
  const Range rows = points_.part(chunk, chunk_length_);
  auto* const targets = reinterpret_cast<std::int64_t*>(scratch);
  const Ranked ranked{targets, reinterpret_cast<std::uint32_t*>(targets + chunk_length_)};

  std::uint32_t* const counts = ranked.order_keys + chunk_length_;
  std::fill_n(counts, bucket_count_, 0);
  origin.for_each_block(rows, block_size, [&](const Range block) {
    rank_points(origin, block, table, ranked.from(block.first - rows.first), counts);
  });
  *starts_of(chunk) = 0;
  std::partial_sum(counts, counts + bucket_count_, starts_of(chunk) + 1);
  origin.for_each_block(rows, block_size, [&](const Range block) {
    move_points(origin, chunk, block, ranked.from(block.first - rows.first));
  });
}

void SortedPoints::unsort_results(const std::int64_t chunk) const {
  const TileOrigin origin(whole_, {}, {0, width_});
  const Range rows = points_.part(chunk, chunk_length_);
  const StridedBlock sorted = results_.part(rows);
  request_range(sorted.data, 0, sorted.count() * size_of(sorted.type));
  Table from;
  Table to;
  origin.for_each_block(rows, block_size, [&](const Range block) {
    for (std::int64_t i = 0; i < block.count; ++i) {
      from.entries[i] = links_[block.first + i] * width_;
    }
    convert_block(sorted.listed(from.entries, block.count), origin.places(part::result, block, to));
  });
}

void SortedPoints::Segments::emit(const Direction direction, const Receiver receiver) const {
  const bool is_forwards = direction == Direction::forwards;
  const auto chunk_at = [&](const std::int64_t i) {
    return is_forwards ? chunks_.first + i : chunks_.end() - 1 - i;
  };
  // Segments of rows that stay where they lie are joined, so that prefetches reach across them.
  // Only a Kernel with state for its points needs the ordinals of a block to be consecutive.
  const bool joins = is_forwards && !sorted_.is_carried_ && !sorted_.has_notes_;
  PointTables tables;
  Range pending{0, 0};
  const auto flush = [&] {
    if (pending.count > 0) {
      receiver.receive(points(pending, tables), direction);
      pending.count = 0;
    }
  };
  for (std::int64_t i = 0; i < chunks_.count; ++i) {
    if (i + 4 < chunks_.count) {
      prefetch(sorted_.starts_of(chunk_at(i + 4)) + bucket_, 0);
    }
    if (i + 1 < chunks_.count) {
      request_segment(sorted_.segment(chunk_at(i + 1), bucket_));
    }
    const Range segment = sorted_.segment(chunk_at(i), bucket_);
    const std::int64_t blocks = segment.parts(block_size);
    for (std::int64_t block = 0; block < blocks; ++block) {
      const Range places = segment.part(is_forwards ? block : blocks - 1 - block, block_size);
      if (!joins || pending.count + places.count > block_size) {
        flush();
      }
      list(chunk_at(i), places, pending.count, tables);
      pending = {places.first, pending.count + places.count};
    }
  }
  flush();
}

void SortedPoints::Segments::request_segment(const Range places) const {
  const auto request_array = [&](const void* const array, const std::int64_t item_bytes) {
    request_range(array, places.first * item_bytes, min(places.count * item_bytes, prefetch_bytes));
  };
  request_array(sorted_.cells_, sizeof(std::uint32_t));
  if (!sorted_.is_carried_) {
    request_array(sorted_.links_, sizeof(std::uint32_t));
  } else if (sorted_.problem_.value) {
    request_array(sorted_.values_.data, origin_.width() * size_of(sorted_.values_.type));
  }
}

void SortedPoints::Segments::list(const std::int64_t chunk, const Range places,
                                  const std::int64_t entry, PointTables& tables) const {
  std::copy_n(sorted_.cells_ + places.first, places.count, tables.cells.entries + entry);
  const auto list_offsets = [&](const int part, Table& table) {
    if (sorted_.is_carried_ || !operand_of(sorted_.problem_, part)) {
      return;
    }
    const StridedIndexer<1>& indexer = origin_.space().indexer(part);
    const std::int64_t first = chunk * sorted_.chunk_length_;
    for (std::int64_t i = 0; i < places.count; ++i) {
      table.entries[entry + i] = indexer(first + sorted_.links_[places.first + i])[0];
    }
  };
  list_offsets(part::value, tables.value);
  list_offsets(part::result, tables.result);
}

Points SortedPoints::Segments::points(const Range places, const PointTables& tables) const {
  Points points;
  points.rows = places.count;
  points.width = origin_.width();
  points.is_row_wise = origin_.space().is_row_wise();
  points.cells = tables.cells.entries;
  points.ordinal = places.first;
  const auto of_part = [&](const int part, const StridedBlock& carried, const Table& table) {
    return sorted_.is_carried_ ? carried.part(places)
                               : origin_.origin_of(part).listed(table.entries, places.count);
  };
  if (sorted_.problem_.value) {
    points.value = of_part(part::value, sorted_.values_, tables.value);
  }
  if (sorted_.problem_.result) {
    points.result = of_part(part::result, sorted_.results_, tables.result);
  }
  return points;
}

}  // namespace kograd::impl::scatter::host
