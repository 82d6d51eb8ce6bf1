#include "select/host/grid.hpp"

namespace kograd::impl::select::host {

/// Calls `visit(slice, tile, place)` for each slice of the patch. `tile` is a packed buffer for the
/// slice, in the order of memory. `place` is where the slice starts in the transposed buffer.
template <class Key>
template <class Visit>
void TileMover<Key>::for_each_slice(const Patch& patch, const std::int64_t pitch,
                                    const Visit& visit) const {
  constexpr std::int64_t size = slice_bytes / sizeof(Key);
  alignas(cache_line_bytes) Key keys[size + max_lanes<Key>];
  const Range inner = interleaves_ ? patch.rows : patch.steps;
  const Range outer = interleaves_ ? patch.steps : patch.rows;
  const std::int64_t length = min(inner.count, size / max_lanes<Key>);
  for_each_part(outer, size / max_lanes<Key> / length * max_lanes<Key>, [&](const Range lines) {
    for_each_part(inner, length, [&](const Range line) {
      visit(interleaves_ ? Patch{line, lines} : Patch{lines, line},
            Tile<Key>{keys, lines.count, line.count, line.count},
            (line.first - inner.first) * pitch + lines.first - outer.first);
    });
  });
}

template <class Key>
void TileMover<Key>::gather(const void* x, const Patch& patch, const bool across,
                            const Tile<Key>& tile) const {
  using Table = std::int64_t[gather_extent];
  const auto list = [&](const bool of_rows, const Range part, Table& offsets) {
    const std::int64_t first = (of_rows ? patch.rows : patch.steps).first + part.first;
    for_each_step(
        of_rows ? grid.rows : grid.steps, {first, part.count},
        [&](const std::int64_t step, const Offsets<1> at) { offsets[step - first] = at[0]; });
  };
  for_each_part({0, tile.length}, gather_extent, [&](const Range line) {
    Table offsets;
    list(across, line, offsets);
    for_each_part({0, tile.lines}, gather_extent, [&](const Range lines) {
      Table starts;
      list(!across, lines, starts);
      kernels.gather(codec, x, starts, offsets,
                     {tile.line(lines.first) + line.first, lines.count, line.count, tile.pitch});
    });
  });
}

template <class Key>
void TileMover<Key>::mark_missing(const Patch& patch, const bool across,
                                  const Tile<Key>& tile) const {
  if (!marking) {
    return;
  }
  if (marking->missing.has_fill || marking->ceiling != missing_key<Key>()) {
    kernels.replace(tile.joined(), marking->replacement());
  }
  if (marking->missing.mask != nullptr) {
    marking->mask_grid.for_each_block(patch, across, tile.pitch,
                                      [&](const Block& block, const auto place) {
                                        kernels.mask(marking->missing.mask, block, marking->marker,
                                                     tile.keys + place, tile.pitch);
                                      });
  }
}

template <class Key>
Tile<Key> TileMover<Key>::load(const void* x, const Patch& patch, const bool across, Key* keys,
                               const std::int64_t pitch) const {
  const auto load_lines = [&](const Patch& part, const bool lines_across, const Tile<Key>& to) {
    grid.for_each_block(part, lines_across, to.pitch, [&](const Block& block, const auto place) {
      kernels.load(codec, x, block, to.keys + place, to.pitch);
    });
    mark_missing(part, lines_across, to);
  };
  const Tile<Key> whole = across ? Tile<Key>{keys, patch.steps.count, patch.rows.count, pitch}
                                 : Tile<Key>{keys, patch.rows.count, patch.steps.count, pitch};
  if (is_fragmented_) {
    gather(x, patch, across, whole);
    mark_missing(patch, across, whole);
  } else if (across == interleaves_ || (!across && patch.rows.count == 1)) {
    load_lines(patch, across, whole);
  } else {
    for_each_slice(patch, pitch, [&](const Patch& slice, const Tile<Key>& tile, const auto place) {
      load_lines(slice, interleaves_, tile);
      kernels.transpose(tile, keys + place, pitch);
    });
  }
  return whole;
}

template <class Key>
void TileMover<Key>::store(const GradientStore& x_grad, const Patch& patch, const bool across,
                           const Tile<Key>& words, const bool streams) const {
  const auto store_in_order = [&](const Patch& part, const Tile<Key>& from) {
    grid.for_each_block(part, interleaves_, from.pitch, [&](const Block& block, const auto place) {
      kernels.store(x_grad, block, from.keys + place, from.pitch, streams);
    });
  };
  if (across == interleaves_) {
    store_in_order(patch, words);
    return;
  }
  for_each_slice(patch, words.pitch,
                 [&](const Patch& slice, const Tile<Key>& tile, const auto place) {
                   kernels.transpose({words.keys + place, tile.length, tile.lines, words.pitch},
                                     tile.keys, tile.pitch);
                   store_in_order(slice, tile);
                 });
}

template class TileMover<std::int32_t>;
template class TileMover<std::int64_t>;

}  // namespace kograd::impl::select::host
