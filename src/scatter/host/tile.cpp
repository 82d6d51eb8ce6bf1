#include "scatter/host/tile.hpp"

namespace kograd::impl::scatter::host {

StridedBlock Tile::places(const int part, const Range block, Table& table) const {
  const std::int64_t first = rows.first + block.first;
  if (keys == nullptr) {
    return origin.places(part, {first, block.count}, table);
  }
  // A row without a target is never written. So that it reads nothing that another thread writes,
  // it reads another target of this block, or zeros.
  std::int64_t key = 0;
  for (std::int64_t row = 0; row < block.count && key == 0; ++row) {
    key = keys[first + row].load(std::memory_order_relaxed);
  }
  StridedBlock places = origin.origin_of(part);
  if (key == 0) {
    alignas(16) static constexpr std::byte zeros[16] = {};
    places.data = const_cast<std::byte*>(zeros);
    places.rows = block.count;
    places.column_stride = 0;
    return places;
  }
  const StridedIndexer<1>& indexer = origin.space().indexer(part);
  for (std::int64_t row = 0; row < block.count; ++row) {
    const std::int64_t own = keys[first + row].load(std::memory_order_relaxed);
    table.entries[row] = indexer(choose(own != 0, own, key) - 1)[0];
  }
  return places.listed(table.entries, block.count);
}

void Tile::copy_to_out(const int source) const {
  if (origin.origin_of(source).data == origin.origin_of(part::out).data) {
    return;
  }
  Table from;
  Table to;
  const bool is_one_run =
      origin.space().indexer(source).rank == 1 && origin.space().indexer(part::out).rank == 1;
  for_each_part(all_rows(), is_one_run ? rows.count : block_size, [&](const Range block) {
    move(places(source, block, from), places(part::out, block, to));
  });
}

void PointSource::Receiver::receive(const Points& points, const Direction direction) const {
  if (!points.is_row_wise) {
    call(closure, points);
    return;
  }
  const Range rows{0, points.rows};
  const std::int64_t length = block_size / points.width;
  const std::int64_t blocks = rows.parts(length);
  Points block = points;
  for (std::int64_t i = 0; i < blocks; ++i) {
    const Range some = rows.part(direction == Direction::forwards ? i : blocks - 1 - i, length);
    block.rows = some.count;
    block.cells = points.cells + some.first;
    block.located_rows = points.rows - some.first;
    block.ordinal = points.ordinal + some.first;
    block.index = points.index.part(some);
    block.value = points.value.part(some);
    block.result = points.result.part(some);
    call(closure, block);
  }
}

}  // namespace kograd::impl::scatter::host
