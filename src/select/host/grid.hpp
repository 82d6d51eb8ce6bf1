/// \file
/// Views a tensor as a grid of rows and steps, and moves tiles of it to and from buffers of keys.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/thread_group.hpp"
#include "select/host/kernels.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::select::host {

using cpu::for_each_part;
using cpu::Host;
using cpu::Range;
using cpu::round_up;
using cpu::ThreadGroup;

/// Splits `range` into *runs*, within which the indexer's strides are constant. Calls
/// `visit(run, offsets of its first step)` for each.
template <int Operands, class Visit>
void for_each_run(const StridedIndexer<Operands>& indexer, const Range range, const Visit& visit) {
  std::int64_t rest_of_run = indexer.run_length() - indexer.place_in_run(range.first);
  for (std::int64_t first = range.first; first < range.end();) {
    const Range part{first, min(rest_of_run, range.end() - first)};
    visit(part, indexer(first));
    first = part.end();
    rest_of_run = indexer.run_length();
  }
}

/// Calls `visit(step, offsets)` for each step of `range`, with no division within a run.
template <int Operands, class Visit>
void for_each_step(const StridedIndexer<Operands>& indexer, const Range range, const Visit& visit) {
  const Offsets<Operands> stride = indexer.axes[0].stride;
  for_each_run(indexer, range, [&](const Range part, Offsets<Operands> offsets) {
    for (std::int64_t step = part.first; step < part.end(); ++step) {
      visit(step, offsets);
      for (int operand = 0; operand < Operands; ++operand) {
        offsets[operand] += stride[operand];
      }
    }
  });
}

/// A rectangle of a grid: some steps of some rows.
struct Patch {
  Range rows;
  Range steps;
};

/// A pitch for lines of `length` keys. It is an odd number of cache lines, so that the lines fall
/// into different cache sets.
template <class Key>
constexpr std::int64_t pitch_for(const std::int64_t length) {
  return (ceil_div(length, max_lanes<Key>) | 1) * max_lanes<Key>;
}

struct Grid {
  StridedIndexer<1> rows;
  StridedIndexer<1> steps;

  /// Whether consecutive memory runs across the rows, and not along them.
  bool interleaves() const { return rows_interleave(rows, steps) || steps.size == 1; }

  /// Whether rows are better read together, because one alone would use only small pieces of
  /// memory.
  bool rows_share_lines(const int element_size) const {
    const std::int64_t across = std::abs(rows.run_stride(0)) * element_size;
    return interleaves() || (rows.size > 1 && across != 0 && across < near_row_bytes);
  }

  /// How many rows are better read together: those that follow each other closely in memory.
  std::int64_t neighbours(const int element_size) const {
    if (!rows_share_lines(element_size)) {
      return 1;
    }
    const bool runs_lie_apart =
        rows.rank > 1 && std::abs(rows.axes[1].stride[0]) * element_size >= near_row_bytes;
    return runs_lie_apart ? rows.run_length() : rows.size;
  }

  /// Whether the runs are so short that setting up a Block for each costs more than its elements
  /// do.
  bool is_fragmented() const {
    const StridedIndexer<1>& inner = interleaves() ? rows : steps;
    return inner.rank > 1 && inner.run_length() < least_run_length;
  }

  /// Calls `visit(block, place)` for blocks that cover the patch. `place` is where the block starts
  /// in a buffer whose lines are `pitch` apart, and run across the rows if `across`.
  template <class Visit>
  void for_each_block(const Patch& patch, const bool across, const std::int64_t pitch,
                      const Visit& visit) const {
    const StridedIndexer<1>& inner = across ? rows : steps;
    const StridedIndexer<1>& outer = across ? steps : rows;
    const Range inner_range = across ? patch.rows : patch.steps;
    const Range outer_range = across ? patch.steps : patch.rows;
    for_each_run(outer, outer_range, [&](const Range lines, const Offsets<1> lines_start) {
      for_each_run(inner, inner_range, [&](const Range line, const Offsets<1> line_start) {
        Block block{lines_start[0] + line_start[0],
                    {line.count, inner.run_stride(0)},
                    {lines.count, outer.run_stride(0)}};
        if (line.count == pitch && block.lines.stride == pitch * block.line.stride) {
          block.line.count *= lines.count;
          block.lines.count = 1;
        }
        visit(block, (lines.first - outer_range.first) * pitch + line.first - inner_range.first);
      });
    });
  }
};

/// How a load marks the elements that a fill value or a mask makes missing.
template <class Key>
struct MissingMarker {
  Missing missing;
  Grid mask_grid;                    ///< The same rows and steps, in the mask.
  Key marker = missing_key<Key>();   ///< The key that missing elements get.
  Key ceiling = missing_key<Key>();  ///< Greater keys of other elements are lowered to this.

  Replacement<Key> replacement() const {
    return missing.has_fill ? Replacement<Key>{static_cast<Key>(missing.fill_key), marker, ceiling}
                            : Replacement<Key>{ceiling, ceiling, ceiling};
  }

  /// Marks one key, whose byte in the mask is at offset `flag`.
  Key mark(const Key key, const std::int64_t flag) const {
    const bool is_missing = (missing.has_fill && key == missing.fill_key) ||
                            (missing.mask != nullptr && missing.mask[flag] != 0);
    return is_missing ? marker : min(key, ceiling);
  }
};

/// Moves patches between a tensor and a buffer. The buffer's lines run across the rows if `across`,
/// and else along them. The tensor is always accessed in its own order; if the buffer has the other
/// order, slices are transposed on the way.
template <class Key>
class TileMover {
 public:
  TileMover(const DType type, const Grid& grid,
            const std::optional<MissingMarker<Key>>& marking = {})
      : codec(codec_under(type, marking ? marking->ceiling : missing_key<Key>())),
        kernels(kernels_for<Key>()),
        grid(grid),
        marking(marking),
        interleaves_(grid.interleaves()),
        is_fragmented_(grid.is_fragmented()) {}

  /// \pre `pitch` leaves room for whole vectors.
  Tile<Key> load(const void* x, const Patch& patch, bool across, Key* keys,
                 std::int64_t pitch) const;

  /// \pre The buffer of `words` has a multiple of `max_lanes` lines.
  void store(const GradientStore& x_grad, const Patch& patch, bool across, const Tile<Key>& words,
             bool streams) const;

  const KeyCodec<Key> codec;
  const Kernels<Key>& kernels;
  const Grid grid;
  const std::optional<MissingMarker<Key>> marking;

 private:
  static KeyCodec<Key> codec_under(const DType type, const Key ceiling) {
    KeyCodec<Key> codec(type);
    codec.greatest = min(codec.greatest, ceiling);
    return codec;
  }

  /// \pre The tile was just loaded from the patch.
  void mark_missing(const Patch& patch, bool across, const Tile<Key>& tile) const;

  template <class Visit>
  void for_each_slice(const Patch& patch, std::int64_t pitch, const Visit& visit) const;

  void gather(const void* x, const Patch& patch, bool across, const Tile<Key>& tile) const;

  bool interleaves_;
  bool is_fragmented_;
};

/// A TileMover that reads the x of a selection. For `marker` and `ceiling`, see MissingMarker.
template <class Key>
TileMover<Key> reader_of(const DType type, const RowIndexer& rows, const ElementIndexer& elements,
                         const Missing& missing, const Key marker, const Key ceiling) {
  const Grid grid{indexer_of(rows, row_x), indexer_of(elements, element_x)};
  if (!missing.any()) {
    return {type, grid};
  }
  const Grid mask_grid{indexer_of(rows, row_mask), indexer_of(elements, element_mask)};
  return {type, grid, MissingMarker<Key>{missing, mask_grid, marker, ceiling}};
}

}  // namespace kograd::impl::select::host
