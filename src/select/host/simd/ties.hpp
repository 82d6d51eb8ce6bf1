/// \file
/// Kernels of the gradient that is shared among ties.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

template <class Key>
void count_ties(const Tile<Key>& keys, const bool rows_are_columns, const Key* tie_keys,
                Key* ties) {
  using S = Simd<Key>;
  const Tile<Key> tile = keys;
  if (rows_are_columns) {
    for (std::int64_t column = 0; column < tile.length; column += S::lanes) {
      const auto key = S::load(tie_keys + column);
      auto counts = S::load(ties + column);
      for (std::int64_t line = 0; line < tile.lines; ++line) {
        counts = S::count(counts, S::equal(S::load(tile.line(line) + column), key));
      }
      S::store(counts, ties + column);
    }
    return;
  }
  for (std::int64_t line = 0; line < tile.lines; ++line) {
    const Key key = tie_keys[line];
    auto counts = S::all(0);
    std::int64_t i = 0;
    for (; i < tile.length - S::lanes; i += S::lanes) {
      counts = S::count(counts, S::equal(S::load(tile.line(line) + i), S::all(key)));
    }
    ties[line] += S::sum(counts) + popcount(tie_bits(tile.line(line) + i, tile.length - i, key));
  }
}

/// \pre The pitch leaves room for whole vectors.
template <class Key>
void spread_shares(const Tile<Key>& keys, const bool rows_are_columns, const Key* tie_keys,
                   const Key* shares, const Key other) {
  using S = Simd<Key>;
  const Tile<Key> tile = keys;
  for (std::int64_t line = 0; line < tile.lines; ++line) {
    auto key = S::all(rows_are_columns ? 0 : tie_keys[line]);
    auto share = S::all(rows_are_columns ? 0 : shares[line]);
    for (std::int64_t i = 0; i < tile.length; i += S::lanes) {
      if (rows_are_columns) {
        key = S::load(tie_keys + i);
        share = S::load(shares + i);
      }
      Key* const place = tile.line(line) + i;
      S::store(S::choose(S::equal(S::load(place), key), share, S::all(other)), place);
    }
  }
}

template <class Key>
void flag_ties(const Tile<Key>& keys, const Key* tie_keys, const TieFlags flags) {
  const Tile<Key> tile = keys;
  for (std::int64_t line = 0; line < tile.lines; ++line) {
    const Key key = tie_keys[line];
    std::uint16_t* word = flags.words + line * flags.pitch;
    for (std::int64_t i = 0; i < tile.length; i += max_lanes<Key>) {
      *word++ = static_cast<std::uint16_t>(tie_bits(tile.line(line) + i, max_lanes<Key>, key));
    }
  }
}

template <class Key>
void spread_by_flags(const Tile<Key>& words, const TieFlags flags, const Key* shares,
                     const Key other) {
  using S = Simd<Key>;
  const Tile<Key> tile = words;
  Key bits[max_lanes<Key>];
  for (int lane = 0; lane < max_lanes<Key>; ++lane) {
    bits[lane] = Key{1} << lane;
  }
  for (std::int64_t line = 0; line < tile.lines; ++line) {
    const auto share = S::all(shares[line]);
    const std::uint16_t* word = flags.words + line * flags.pitch;
    for (std::int64_t i = 0; i < tile.length; i += max_lanes<Key>) {
      const auto ties = S::all(*word++);
      for (int lane = 0; lane < max_lanes<Key>; lane += S::lanes) {
        const auto is_other = S::equal(ties & S::load(bits + lane), S::all(0));
        S::store(S::choose(is_other, S::all(other), share), tile.line(line) + i + lane);
      }
    }
  }
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
