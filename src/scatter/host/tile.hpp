/// \file
/// Every regime cuts the targets into *tiles*, and feeds each tile its points, in order.
#pragma once

#include "scatter/host/iteration_space.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::host {

struct Tile {
  TileOrigin origin;
  Range rows;  ///< Rows of the targets, or of `keys` if there are any.

  /// Unless null, row `r` stands for row `keys[r] - 1` of the targets, or for none if that is -1.
  const std::atomic<std::int64_t>* keys = nullptr;

  /// A Kernel's memory for the points, from ordinal 0.
  std::byte* point_state = nullptr;

  std::int64_t width() const { return origin.width(); }
  std::int64_t cells() const { return rows.count * width(); }

  /// Where a block of the tile's rows, counted from its first, lies in an operand at the targets.
  StridedBlock places(int part, Range block, Table& table) const;

  /// The same as TileOrigin::elements gives them.
  StridedBlock elements(int part, Range block, Table& table) const {
    return keys == nullptr ? origin.elements(part, {rows.first + block.first, block.count}, table)
                           : places(part, block, table);
  }

  /// Calls `visit(block, cells)` for blocks of the tile's rows.
  template <class Visit>
  void for_each_block(const Range some_rows, const Visit& visit) const {
    for_each_part(some_rows, origin.block_rows(), [&](const Range block) {
      visit(block, Range{block.first * width(), block.count * width()});
    });
  }
  Range all_rows() const { return {0, rows.count}; }

  /// Copies operand `source` to `out`, unless it is there already.
  void copy_to_out(int source) const;
};

/// The points of a tile, or a piece of them.
class PointSource {
 public:
  /// Calls `visit(points)` for blocks of at most `block_size` points.
  template <Direction direction = Direction::forwards, class Visit>
  void for_each_block(const Visit& visit) const {
    emit(direction, {[](const void* closure, const Points& points) {
                       (*static_cast<const Visit*>(closure))(points);
                     },
                     &visit});
  }

 protected:
  struct Receiver {
    void (*call)(const void* closure, const Points& points);
    const void* closure;

    /// Takes up to `block_size` rows of any width, and hands them on in blocks.
    void receive(const Points& points, Direction direction) const;
  };

  virtual void emit(Direction direction, Receiver receiver) const = 0;

  ~PointSource() = default;
};

/// Copies between all rows of a tile and a packed array.
template <class T>
void load_tile(const Tile& tile, const int part, T* const array) {
  Table table;
  tile.for_each_block(tile.all_rows(), [&](const Range block, const Range cells) {
    BlockBuffer<T>::load(tile.elements(part, block, table), array + cells.first);
  });
}

template <class T>
void store_tile(const T* const array, const Tile& tile) {
  Table table;
  tile.for_each_block(tile.all_rows(), [&](const Range block, const Range cells) {
    BlockBuffer<T>::store(array + cells.first, tile.elements(part::out, block, table));
  });
}

}  // namespace kograd::impl::scatter::host
