#include "mpi/host/byte_columns.hpp"

#include "mpi/result_kernels.hpp"

#include <algorithm>

namespace kograd::impl::mpi {

template <class Key>
ByteColumns<Key>::ByteColumns(const cpu::Host& host, const RowBatch<Key>& batch,
                              const Bisection<Key>& bisection, std::uint8_t* const bytes)
    : batch_(batch),
      bisection_(bisection),
      bytes_(bytes),
      kernels_(column_kernels_for<Key>()),
      reader_(reader_of(batch)),
      threads_(host, batch.work_map.searches() * (batch.work_map.length + 1), elements_per_thread),
      tile_width_(reader_.grid.interleaves() &&
                          threads_.is_filled_by(ceil_div(batch.work_map.rows, max_tile_width))
                      ? max_tile_width
                      : block_rows) {}

template <class Key>
template <class Visit>
void ByteColumns<Key>::for_each_group(const char* label, const std::int64_t width,
                                      const Visit& visit) const {
  const cpu::Range rows{0, batch_.work_map.rows};
  threads_.for_each(label, rows.parts(width), [&](const std::int64_t number, int /*worker*/) {
    visit(rows.part(number, width));
  });
}

template <class Key>
template <class Visit>
void ByteColumns<Key>::for_each_tile(const host::TileMover<Key>& reader, const cpu::Range rows,
                                     const Visit& visit) const {
  constexpr std::int64_t size = column_tile_bytes / sizeof(Key);
  alignas(cache_line_bytes) Key keys[size];
  if (rows.count % block_rows != 0) {
    std::fill_n(keys, size, 0);
  }
  const std::int64_t pitch = host::pitch_for<Key>(tile_width_);
  const std::int64_t lines = size / pitch / max_lanes<Key> * max_lanes<Key>;
  cpu::for_each_part({0, batch_.work_map.length}, lines, [&](const cpu::Range steps) {
    visit(steps.first,
          reader.load(batch_.reader.x, {{batch_.first_row + rows.first, rows.count}, steps}, true,
                      keys, pitch));
  });
}

template <class Key>
std::uint8_t* ByteColumns<Key>::block(const std::int64_t query, const std::int64_t row) const {
  return bytes_ +
         (query * cpu::round_up(batch_.work_map.rows, block_rows) + row) * batch_.work_map.length;
}

template <class Key>
void ByteColumns<Key>::count_values(const Counts& counts) const {
  // The greatest int32 or int64 is lowered by one, so that only missing elements have
  // `missing_key`.
  const host::TileMover<Key> reader = reader_of<Key>(batch_, missing_key<Key>() - 1);
  static_cast<Word*>(counts.data)[counts.words(batch_.work_map.rows) - 1] = 0;
  for_each_group("kograd::mpi::count_values", tile_width_, [&](const cpu::Range rows) {
    Key values[max_tile_width] = {};
    for_each_tile(reader, rows, [&](std::int64_t /*step*/, const host::Tile<Key>& tile) {
      kernels_.count_up_to(tile, reader.codec.greatest, values);
    });
    for (std::int64_t i = 0; i < rows.count; ++i) {
      counts.set(rows.first + i, values[i]);
    }
  });
}

template <class Key>
void ByteColumns<Key>::start_byte(const int shift) const {
  for_each_group("kograd::mpi::copy_bytes", tile_width_, [&](const cpu::Range rows) {
    for_each_tile(reader_, rows, [&](const std::int64_t step, const host::Tile<Key>& tile) {
      for (std::int64_t query = 0; query < queries(); ++query) {
        kernels_.copy_bytes(tile, bisection_.lows + search(query, rows.first), shift,
                            block(query, rows.first) + step * block_rows, batch_.work_map.length);
      }
    });
  });
}

template <class Key>
void ByteColumns<Key>::count_below(const TriedBit bit, const Counts& counts) const {
  const std::int64_t length = batch_.work_map.length;
  const std::int64_t width = cpu::round_up(ceil_div(elements_per_thread, length + 1), block_rows);
  static_cast<Word*>(counts.data)[counts.words(batch_.work_map.searches()) - 1] = 0;
  for_each_group("kograd::mpi::count_below_bit", width, [&](const cpu::Range rows) {
    for (std::int64_t query = 0; query < queries(); ++query) {
      const std::int64_t first = search(query, rows.first);
      kernels_.count_below({block(query, rows.first), rows.count, length}, bisection_.bits + first,
                           bit.mask, static_cast<std::byte*>(counts.data) + first * counts.size,
                           counts.size);
    }
  });
}

template <class Key>
void ByteColumns<Key>::find_successors(Word* const words) const {
  const auto has_successor = [](const Search<Key>& search) {
    return search.upper == UpperRank::beyond;
  };
  for_each_group("kograd::mpi::find_successor", tile_width_, [&](const cpu::Range rows) {
    for (std::int64_t query = 0; query < queries(); ++query) {
      const std::int64_t first = search(query, rows.first);
      const Search<Key>* const searches = batch_.searches + first;
      const Key greatest = batch_.reader.codec.greatest;
      Key least[max_tile_width];
      std::fill_n(least, max_tile_width, greatest);
      if (std::any_of(searches, searches + rows.count, has_successor)) {
        for_each_tile(reader_, rows, [&](std::int64_t /*step*/, const host::Tile<Key>& tile) {
          kernels_.lower_to_successors(tile, bisection_.lows + first, least);
        });
      }
      for (std::int64_t i = 0; i < rows.count; ++i) {
        words[first + i] = has_successor(searches[i]) ? distance(least[i], greatest) : 0;
      }
    }
  });
}

template <class Key>
template <class Visit>
void ByteColumns<Key>::for_each_side(const char* label, const Visit& visit) const {
  for_each_group(label, tile_width_, [&](const cpu::Range rows) {
    for (std::int64_t side = 0; side < 2 * queries(); ++side) {
      const std::int64_t first = 2 * search(side / 2, rows.first) + side % 2;
      Key keys[max_tile_width] = {};
      for (std::int64_t i = 0; i < rows.count; ++i) {
        keys[i] = SoughtTie<Key>(batch_.searches[first / 2 + i], first).key;
      }
      visit(rows, first, keys);
    }
  });
}

template <class Key>
void ByteColumns<Key>::count_ties(Word* const words) const {
  for_each_side("kograd::mpi::count_ties", [&](const cpu::Range rows, const std::int64_t first,
                                               const Key* keys) {
    Key ties[max_tile_width] = {};
    for_each_tile(reader_, rows, [&](std::int64_t /*step*/, const host::Tile<Key>& tile) {
      reader_.kernels.count_ties(tile, true, keys, ties);
    });
    for (std::int64_t i = 0; i < rows.count; ++i) {
      words[first + 2 * i] = ties[i];
    }
  });
}

template <class Key>
void ByteColumns<Key>::locate(const bool skip_nan, const std::int64_t first_position,
                              Word* const words) const {
  const Word length = batch_.work_map.length;
  for_each_side(
      "kograd::mpi::locate", [&](const cpu::Range rows, const std::int64_t first, const Key* keys) {
        Key skips[max_tile_width] = {};
        Key steps[max_tile_width] = {};
        for (std::int64_t i = 0; i < rows.count; ++i) {
          const Search<Key>& search = batch_.searches[first / 2 + i];
          // A skip of `length` is never reached, so this row then finds nothing.
          const Word skip = SoughtTie<Key>(search, first).skip - words[first + 2 * i];
          skips[i] = static_cast<Key>(has_position(search, skip_nan) ? min(skip, length) : length);
        }
        for_each_tile(reader_, rows, [&](std::int64_t /*step*/, const host::Tile<Key>& tile) {
          kernels_.advance_to_ties(tile, keys, skips, steps);
        });
        for (std::int64_t i = 0; i < rows.count; ++i) {
          words[first + 2 * i] = skips[i] < 0 ? 1 + first_position + steps[i] : 0;
        }
      });
}

template class ByteColumns<std::int32_t>;
template class ByteColumns<std::int64_t>;

}  // namespace kograd::impl::mpi
