/// \file
/// What joins the regimes to the arithmetic. A regime cuts the targets into *tiles* and streams the
/// points of each, in order. A Kernel keeps some state for each cell of a tile.
#pragma once

#include "scatter/host/box.hpp"
#include "scatter/reductions.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::host_scatter {

struct Tile {
  Site site;
  Range rows;  ///< Of the targets of the Site, or of `keys`.

  /// Unless null, row `r` stands for row `keys[r] - 1` of the targets, or for none if that is -1.
  const std::atomic<std::int64_t>* keys = nullptr;

  /// The Kernel's memory for the points, from ordinal 0.
  std::byte* notes = nullptr;

  std::int64_t width() const { return site.width(); }
  std::int64_t cells() const { return rows.count * width(); }

  /// Where a block of the tile's rows, counted from its first, lies in an operand at the targets.
  Places places(int part, Range block, Table& table) const;

  /// Calls `visit(block, cells)` for blocks of the tile's rows.
  template <class Visit>
  void for_each_block(const Range some_rows, const Visit& visit) const {
    for_each_part(some_rows, site.block_rows(), [&](const Range block) {
      visit(block, Range{block.first * width(), block.count * width()});
    });
  }
  Range all_rows() const { return {0, rows.count}; }

  /// Copies operand `source` to `out`, unless it is there already.
  void copy_to_out(int source) const;
};

/// The points of a tile, or a piece of them.
class Stream {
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

  ~Stream() = default;
};

/// The states of the pieces of one tile, in the order of their points.
struct States {
  std::byte* first;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  std::byte* operator[](const std::int64_t piece) const { return first + piece * stride; }
};

class Kernel {
 public:
  struct Needs {
    /// The state of a cell; and the same for `run`, on a tile without keys.
    std::int64_t cell_bytes = 0;
    std::int64_t whole_cell_bytes = 0;

    std::int64_t note_bytes = 0;  ///< For each point.

    /// In which the results are computed.
    DType result_type = DType::unsupported;

    /// Given a pitch of `out`, `run` needs no state, and in place it touches only what is hit.
    bool works_in_out = false;

    bool can_fold = false;
  };

  const Needs& needs() const { return needs_; }

  /// Does a tile whose points come in one piece.
  virtual void run(const Tile& tile, std::byte* state, const Stream& points) const;

  /// For points in several pieces: every piece is collected into a state of its own, then all rows
  /// are settled, which writes `out`, and then every piece is handed its results, if there are any.
  virtual void collect(const Tile& tile, States states, std::int64_t piece,
                       const Stream& points) const = 0;
  virtual void settle(const Tile& tile, States states, Range rows) const = 0;
  virtual void hand_out(const Tile& /*tile*/, States /*states*/, std::int64_t /*piece*/,
                        const Stream& /*points*/) const {}

  /// If `can_fold`: leaves in the first of two states what settling would make of both.
  virtual void fold(const Tile& /*tile*/, States /*states*/) const {}

 protected:
  explicit Kernel(const ScatterProblem& problem) : problem_(problem) {}
  ~Kernel() = default;

  /// The rows of `out` as cells, if they can be; or else `state`.
  template <class T>
  Cells<T> cells_in_out_or(const Tile& tile, std::byte* const state) const {
    const std::int64_t pitch = needs_.works_in_out ? tile.site.box().pitch_of_out(tile.width()) : 0;
    if (pitch == 0) {
      return {reinterpret_cast<T*>(state), tile.width()};
    }
    return {reinterpret_cast<T*>(tile.site.origin_of(part::out).data) + tile.rows.first * pitch,
            pitch, problem_.hits_only || tile.cells() * std::int64_t{sizeof(T)} > near_bytes};
  }

  const ScatterProblem& problem_;
  Needs needs_;
};

/// Part `number` of `parts` nearly equal parts of the range from 0 to `count`.
inline Range even_part(const std::int64_t count, const std::int64_t parts,
                       const std::int64_t number) {
  const std::int64_t longer = count % parts;
  return {count / parts * number + min(number, longer), count / parts + (number < longer ? 1 : 0)};
}

/// The bytes from the state of one piece to the next. The gap keeps the hardware's prefetches for
/// one thread off the state of another, and the same cell of all pieces out of one cache set.
inline std::int64_t piece_stride(const std::int64_t cells, const Kernel& kernel) {
  return round_up(cells * kernel.needs().cell_bytes, cache_line_bytes) + 5 * cache_line_bytes;
}

/// The rows that go with a piece when a tile is settled. Threads do not share cache lines.
inline Range rows_to_settle(const Tile& tile, const std::int64_t pieces, const std::int64_t piece) {
  const std::int64_t unit = ceil_div<std::int64_t>(cache_line_bytes, tile.width());
  const Range units = even_part(tile.rows.parts(unit), pieces, piece);
  return {units.first * unit, min(units.end() * unit, tile.rows.count) - units.first * unit};
}

/// Copies between all rows of a tile and a packed array.
template <class T>
void load_tile(const Tile& tile, const int part, T* const array) {
  Table table;
  tile.for_each_block(tile.all_rows(), [&](const Range block, const Range cells) {
    Block<T>::load(tile.places(part, block, table), array + cells.first);
  });
}

template <class T>
void store_tile(const T* const array, const Tile& tile) {
  Table table;
  tile.for_each_block(tile.all_rows(), [&](const Range block, const Range cells) {
    Block<T>::store(array + cells.first, tile.places(part::out, block, table));
  });
}

/// Most states hold the number of points that hit each cell, and then an array of some other type.
inline std::int64_t* hits_in(std::byte* const state) {
  return reinterpret_cast<std::int64_t*>(state);
}

template <class T>
T* cells_in(const Tile& tile, std::byte* const state) {
  return reinterpret_cast<T*>(hits_in(state) + tile.cells());
}

/// Does nothing if `hits` is null.
void count_hits(const Points& points, std::int64_t* hits);

/// Adds the hits of all pieces to those of the first.
void total_hits(States states, Range cells);

/// Overwrites the `results` that have no hits with `originals`.
template <class T>
void keep_unhit(const std::int64_t* const hits, const T* const originals, const std::int64_t count,
                T* const results) {
  for (std::int64_t i = 0; i < count; ++i) {
    // Baseline x86-64 has no comparison of 64-bit vectors.
    const auto folded =
        static_cast<std::uint32_t>(hits[i] | (static_cast<std::uint64_t>(hits[i]) >> 32));
    results[i] = choose(folded != 0, results[i], originals[i]);
  }
}

/// `shares[i] = share_of(numbers[i], counts[i] + extra)`, or the number itself for a count of 0.
template <class Number, class Count>
void divide(const Number* const numbers, const Count* const counts, const Count extra,
            const std::int64_t count, Number* const shares) {
  if constexpr (std::is_floating_point_v<Number>) {
    Count bits = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      bits |= counts[i] + extra;
    }
    if (bits < (1 << 24)) {
      for (std::int64_t i = 0; i < count; ++i) {
        const auto divisor = static_cast<std::int32_t>(counts[i] + extra);
        const Number share = numbers[i] / static_cast<Number>(divisor + (divisor == 0 ? 1 : 0));
        shares[i] = choose(divisor > 1, share, numbers[i]);
      }
      return;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    shares[i] = share_of(numbers[i], max<std::int64_t>(counts[i] + extra, 1));
  }
}

}  // namespace kograd::impl::host_scatter
