/// \file
/// Tiles whose points are cut into *pieces*, so that several threads can share them.
#pragma once

#include "scatter/host/kernel.hpp"

#include <cstdint>

namespace kograd::impl::scatter::host {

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

/// The rows that go with a piece when a tile is finalised. Threads do not share cache lines.
inline Range rows_to_finalize(const Tile& tile, const std::int64_t pieces,
                              const std::int64_t piece) {
  const std::int64_t unit = ceil_div<std::int64_t>(cache_line_bytes, tile.width());
  const Range units = even_part(tile.rows.parts(unit), pieces, piece);
  return {units.first * unit, min(units.end() * unit, tile.rows.count) - units.first * unit};
}

struct Piece {
  const Tile& tile;
  States states;  ///< Of all pieces of the tile.
  std::int64_t number;
  const PointSource& points;
};

/// Takes `count` pieces through the Kernel's phases. `with_piece(item, visit)` calls
/// `visit(piece)` with one of them.
template <class WithPiece>
void run_pieces(const ThreadGroup& threads, const ScatterProblem& problem, const Kernel& kernel,
                const std::int64_t count, const WithPiece& with_piece) {
  const auto run_phase = [&](const char* const label, const auto& visit) {
    threads.for_each(label, count,
                     [&](const auto item, int /*worker*/) { with_piece(item, visit); });
  };
  run_phase("kograd::scatter::accumulate", [&](const Piece& own) {
    kernel.accumulate(own.tile, own.states, own.number, own.points);
  });
  run_phase("kograd::scatter::finalize", [&](const Piece& own) {
    kernel.finalize(own.tile, own.states, rows_to_finalize(own.tile, own.states.count, own.number));
  });
  if (problem.result) {
    run_phase("kograd::scatter::write_value_grad", [&](const Piece& own) {
      kernel.write_value_grad(own.tile, own.states, own.number, own.points);
    });
  }
}

}  // namespace kograd::impl::scatter::host
