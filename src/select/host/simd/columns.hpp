/// \file
/// The SIMD kernels of selection by sorting networks. Each column of a tile is a row, and each SIMD
/// lane takes one column.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

/// Finds the positions of the selected keys in one vector of neighbouring columns.
template <class Key>
class Columns {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  Columns(const Tile<Key>& tile, const std::int64_t column) : tile_(tile), column_(column) {}

  void locate(ColumnResults<Key>& results) const {
    const Vector zero = S::all(0);
    const Vector lower = S::load(results.keys.lower + column_);
    const Vector upper = S::load(results.keys.upper + column_);
    const Vector rank = S::load(results.ranks.lower + column_);
    const Vector second = S::load(results.ranks.upper + column_) - rank;
    const Vector tie = rank - count_below(lower);
    Vector position = find_tie(lower, tie);
    S::store(position, results.positions.lower + column_);
    if (S::bits(S::less(zero, second)) != 0) {
      position = find_tie(upper, S::choose(S::equal(lower, upper), tie + second, zero));
    }
    S::store(position, results.positions.upper + column_);
  }

 private:
  Vector count_below(const Vector key) const {
    Vector below = S::all(0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile_.lines; ++i) {
      below = S::count(below, S::less(S::load(tile_.line(i) + column_), key));
    }
    return below;
  }

  /// The position of the tie that follows `skip` others. It equals the number of steps before that
  /// tie is met.
  Vector find_tie(const Vector key, const Vector skip) const {
    Vector surplus = S::all(-1) - skip;
    Vector position = S::all(0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile_.lines; ++i) {
      surplus = S::count(surplus, S::equal(S::load(tile_.line(i) + column_), key));
      position = S::count(position, S::less(surplus, S::all(0)));
    }
    return position;
  }

  Tile<Key> tile_;
  std::int64_t column_;
};

/// Sorts each column in two parts, and finds the middles of both together without merging them.
template <class Key>
class MiddleSelector {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  MiddleSelector(const KeyCodec<Key>& codec, const MiddleRule rule, const Tile<Key>& tile,
                 Key* wires)
      : tile_(tile),
        greatest_(codec.greatest),
        rule_(rule),
        half_(ceil_div(tile.lines, 2)),
        lesser_(wires, lesser_size(half_)),
        greater_(lesser_.end(), 2 * half_ - lesser_.size()) {}

  void select(const std::int64_t column, const bool wants_positions,
              ColumnResults<Key>& results) const {
    const Vector values = fill(column);
    lesser_.sort();
    greater_.sort();
    // Comparing the smaller part with the reversed middle of the other splits the keys into a lower
    // and an upper half.
    const Vector missing = S::all(missing_key<Key>());
    const Vector* const few = lesser_.wires();
    const Vector* const many = greater_.wires() + half_;
    const std::int64_t pairs = lesser_.size();
    Vector lower = pairs < half_ ? many[-1 - pairs] : S::all(least_key<Key>());
    Vector upper = pairs < half_ ? many[0] : missing;
    for (std::int64_t i = 0; i < pairs; ++i) {
      Vector low = few[i];
      Vector high = many[-1 - i];
      S::order(low, high);
      lower = S::max(lower, low);
      upper = S::min(upper, high);
    }
    const auto has_two = S::equal(values & S::all(1), S::all(rule_.both_middles ? 0 : 2));
    const auto is_undefined =
        S::less(values, S::all(rule_.skip_nan ? 1 : static_cast<Key>(tile_.lines)));
    lower = S::choose(is_undefined, missing, lower);
    upper = S::choose(is_undefined, missing, S::choose(has_two, upper, lower));
    S::store(lower, results.keys.lower + column);
    S::store(upper, results.keys.upper + column);
    S::store(values, results.values + column);
    if (wants_positions) {
      const Vector rank = S::shift_right(values - S::all(1), 1);
      S::store(S::choose(is_undefined, values, rank), results.ranks.lower + column);
      S::store(S::choose(is_undefined, values, S::count(rank, has_two)),
               results.ranks.upper + column);
      Columns<Key>(tile_, column).locate(results);
    }
  }

 private:
  /// Merges are cheapest for a power of two, so one part has that size unless networks sort both.
  static std::int64_t lesser_size(const std::int64_t half) {
    if (half <= WireNetwork<Key>::max_size) {
      return half;
    }
    const std::int64_t power = std::int64_t{1} << (bit_width(4 * half / 3) - 1);
    return min(power, 2 * half - power);
  }

  /// Loads a vector of columns onto the wires, and returns their numbers of values. NaNs, and the
  /// extra wire that makes the number of wires even, become the greatest and the least key
  /// alternately. That keeps the middle of the values on the middle wires.
  Vector fill(const std::int64_t column) const {
    const Vector greatest = S::all(greatest_);
    const std::int64_t pitch = tile_.pitch;
    const std::int64_t sizes[] = {lesser_.size(), tile_.lines - lesser_.size()};
    Vector* const wires[] = {lesser_.wires(), greater_.wires()};
    const Key* from = tile_.keys + column;
    Vector flip = S::all(0);
    Vector values = S::all(static_cast<Key>(tile_.lines));
    for (int part = 0; part < 2; ++part) {
      for (std::int64_t i = 0; i < sizes[part]; ++i, from += pitch) {
        const Vector keys = S::load(from);
        const Vector is_nan = S::ones_where(S::less(greatest, keys));
        wires[part][i] = keys ^ (flip & is_nan);
        flip = flip ^ is_nan;
        values = values + is_nan;
      }
    }
    if (sizes[1] < greater_.size()) {
      wires[1][sizes[1]] = S::all(missing_key<Key>()) ^ flip;
    }
    return values;
  }

  Tile<Key> tile_;
  Key greatest_;
  MiddleRule rule_;
  std::int64_t half_;
  WireSorter<Key> lesser_;
  WireSorter<Key> greater_;
};

template <class Key>
void select_columns(const KeyCodec<Key>& codec, const MiddleRule rule, const Tile<Key>& tile,
                    Key* wires, const bool wants_positions, ColumnResults<Key>& results) {
  const MiddleSelector<Key> selector(codec, rule, tile, wires);
  for (std::int64_t column = 0; column < tile.length; column += Simd<Key>::lanes) {
    selector.select(column, wants_positions, results);
  }
}

template <class Key>
void sort_columns(const KeyCodec<Key>& codec, const Tile<Key>& unsorted, Key* room, Key* sorted,
                  Key* values) {
  using S = Simd<Key>;
  const Tile<Key> tile = unsorted;
  const auto greatest = S::all(codec.greatest);
  const WireSorter<Key> sorter(room, tile.lines);
  auto* const wires = sorter.wires();
  for (std::int64_t column = 0; column < tile.length; column += S::lanes) {
    auto nans = S::all(0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile.lines; ++i) {
      const auto keys = S::load(tile.line(i) + column);
      nans = S::count(nans, S::less(greatest, keys));
      wires[i] = keys;
    }
    S::store(S::all(static_cast<Key>(tile.lines)) - nans, values + column);
    sorter.sort();
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile.lines; ++i) {
      S::store(wires[i], sorted + i * tile.pitch + column);
    }
  }
}

template <class Key>
void locate_in_columns(const Tile<Key>& tile, ColumnResults<Key>& results) {
  for (std::int64_t column = 0; column < tile.length; column += Simd<Key>::lanes) {
    Columns<Key>(tile, column).locate(results);
  }
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
