/// \file
/// The kernels of column_kernels.hpp. Compiled once for each instruction set: see
/// primitives/simd/target.hpp.

namespace kograd::impl::mpi::KOGRAD_SIMD_TARGET {

using impl::KOGRAD_SIMD_TARGET::Simd;

template <class Key>
void count_up_to(const host::Tile<Key>& keys, const Key limit, Key* counts) {
  using S = Simd<Key>;
  const host::Tile<Key> tile = keys;
  for (std::int64_t column = 0; column < tile.length; column += S::lanes) {
    auto above = S::all(0);
    for (std::int64_t line = 0; line < tile.lines; ++line) {
      above = S::count(above, S::less(S::all(limit), S::load(tile.line(line) + column)));
    }
    S::store(S::load(counts + column) + S::all(static_cast<Key>(tile.lines)) - above,
             counts + column);
  }
}

template <class Key>
inline void copy_line(const Key* __restrict keys, const Key* __restrict lows, const int shift,
                      std::uint8_t* __restrict to) {
  for (int i = 0; i < block_rows; ++i) {
    const Unsigned<Key> above = distance(lows[i], max(keys[i], lows[i])) >> shift;
    to[i] = static_cast<std::uint8_t>(min<Unsigned<Key>>(above, 255));
  }
}

template <class Key>
void copy_bytes(const host::Tile<Key>& keys, const Key* lows, const int shift, std::uint8_t* to,
                const std::int64_t length) {
  const host::Tile<Key> tile = keys;
  for (std::int64_t column = 0; column < tile.length; column += block_rows) {
    for (std::int64_t line = 0; line < tile.lines; ++line) {
      copy_line(tile.line(line) + column, lows + column, shift,
                to + column * length + line * block_rows);
    }
  }
}

using Bytes = std::uint8_t __attribute__((vector_size(4 * Simd<std::int32_t>::lanes)));

/// \pre steps <= 255
inline void count_steps(const std::uint8_t* block, const std::int64_t steps,
                        const std::uint8_t* bits, const std::uint8_t mask, std::uint8_t* counts) {
  constexpr int vectors = block_rows / sizeof(Bytes);
  Bytes pivots[vectors];
  Bytes below[vectors] = {};
  for (int v = 0; v < vectors; ++v) {
    std::memcpy(&pivots[v], bits + v * sizeof(Bytes), sizeof(Bytes));
    pivots[v] |= mask;
  }
  for (std::int64_t step = 0; step < steps; ++step, block += block_rows) {
    prefetch(block, host::prefetch_bytes);
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      Bytes bytes;
      std::memcpy(&bytes, block + v * sizeof(Bytes), sizeof(Bytes));
      below[v] -= reinterpret_cast<Bytes>(bytes < pivots[v]);
    }
  }
  for (int v = 0; v < vectors; ++v) {
    std::memcpy(counts + v * sizeof(Bytes), &below[v], sizeof(Bytes));
  }
}

template <class Count>
void count_blocks(const ByteBlocks blocks, const std::uint8_t* bits, const std::uint8_t mask,
                  Count* counts) {
  for (std::int64_t row = 0; row < blocks.rows; row += block_rows) {
    Count totals[block_rows] = {};
    for (std::int64_t step = 0; step < blocks.length; step += 255) {
      std::uint8_t below[block_rows];
      count_steps(blocks.bytes + row * blocks.length + step * block_rows,
                  min<std::int64_t>(blocks.length - step, 255), bits + row, mask, below);
      for (int i = 0; i < block_rows; ++i) {
        totals[i] += below[i];
      }
    }
    std::memcpy(counts + row, totals,
                min<std::int64_t>(blocks.rows - row, block_rows) * sizeof(Count));
  }
}

inline void count_below(const ByteBlocks& blocks, const std::uint8_t* bits, const std::uint8_t mask,
                        void* counts, const int count_size) {
  if (count_size == 1) {
    count_blocks(blocks, bits, mask, static_cast<std::uint8_t*>(counts));
  } else if (count_size == 2) {
    count_blocks(blocks, bits, mask, static_cast<std::uint16_t*>(counts));
  } else {
    count_blocks(blocks, bits, mask, static_cast<std::uint32_t*>(counts));
  }
}

template <class Key>
void lower_to_successors(const host::Tile<Key>& keys, const Key* lows, Key* least) {
  using S = Simd<Key>;
  const host::Tile<Key> tile = keys;
  const auto none = S::all(missing_key<Key>());
  for (std::int64_t column = 0; column < tile.length; column += S::lanes) {
    const auto low = S::load(lows + column);
    auto found = S::load(least + column);
    for (std::int64_t line = 0; line < tile.lines; ++line) {
      const auto key = S::load(tile.line(line) + column);
      found = S::min(found, S::choose(S::less(low, key), key, none));
    }
    S::store(found, least + column);
  }
}

template <class Key>
void advance_to_ties(const host::Tile<Key>& columns, const Key* keys, Key* skips, Key* steps) {
  using S = Simd<Key>;
  const host::Tile<Key> tile = columns;
  for (std::int64_t column = 0; column < tile.length; column += S::lanes) {
    const auto key = S::load(keys + column);
    auto skip = S::load(skips + column);
    auto step = S::load(steps + column);
    for (std::int64_t line = 0; line < tile.lines; ++line) {
      skip = skip + S::ones_where(S::equal(S::load(tile.line(line) + column), key));
      step = S::count(step, S::less(S::all(-1), skip));
    }
    S::store(skip, skips + column);
    S::store(step, steps + column);
  }
}

template <class Key>
constexpr ColumnKernels<Key> kernels_of() {
  return {count_up_to<Key>, copy_bytes<Key>, count_below, lower_to_successors<Key>,
          advance_to_ties<Key>};
}

inline const ColumnKernelSet* kernel_set() {
  static const ColumnKernelSet set{kernels_of<std::int32_t>(), kernels_of<std::int64_t>()};
  return &set;
}

}  // namespace kograd::impl::mpi::KOGRAD_SIMD_TARGET
