/// \file
/// Selection in short rows, one in each lane, by sorting networks.

namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET {

/// Unrolls the table of the network: `sort_network` is compiled for the default instruction set,
/// so code for another is not inlined into it.
template <class Key, int Wires>
void sort_wires(typename Simd<Key>::Vector* wires) {
  using S = Simd<Key>;
  constexpr int exchanges = network<Wires>.size;
#pragma GCC unroll 1024
  for (int step = 0; step < exchanges; ++step) {
    const auto a = wires[network<Wires>.low[step]];
    const auto b = wires[network<Wires>.high[step]];
    wires[network<Wires>.low[step]] = S::min(a, b);
    wires[network<Wires>.high[step]] = S::max(a, b);
  }
}

/// The least of the networks that has `wires` wires or more.
template <class Key>
class ColumnNetwork {
  using Vector = typename Simd<Key>::Vector;
  using Sort = void (*)(Vector*);

 public:
  explicit ColumnNetwork(const std::int64_t wires) {
    int choice = 0;
    while (network_sizes[choice] < wires) {
      ++choice;
    }
    size_ = network_sizes[choice];
    sort_ = sort_of(choice, std::make_index_sequence<std::size(network_sizes)>());
  }

  std::int64_t size() const { return size_; }
  void sort(Vector* wires) const { sort_(wires); }

 private:
  template <std::size_t... Choice>
  static Sort sort_of(const int choice, std::index_sequence<Choice...> /*choices*/) {
    static constexpr Sort sorts[] = {sort_wires<Key, network_sizes[Choice]>...};
    return sorts[choice];
  }

  std::int64_t size_;
  Sort sort_;
};

/// A vector of neighbouring columns of a tile, in which positions are looked for.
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

  /// The position of the tie after `skip` others: the number of steps that have not yet met it.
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

template <class Key>
class MiddleSelector {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  MiddleSelector(const KeyCodec<Key>& codec, const MiddleRule rule, const Tile<Key>& tile)
      : tile_(tile), greatest_(codec.greatest), rule_(rule), half_(ceil_div(tile.lines, 2)) {}

  void select(const std::int64_t column, const bool wants_positions,
              ColumnResults<Key>& results) const {
    Vector wires[max_short_length];
    const Vector values = fill(column, wires);
    const std::int64_t half = half_.size();
    half_.sort(wires);
    half_.sort(wires + half);
    // Exchanging one sorted half with the reverse of the other splits the keys at the middle.
    const Vector missing = S::all(missing_key<Key>());
    Vector lower = S::all(least_key<Key>());
    Vector upper = missing;
    for (int i = 0; i < half; ++i) {
      lower = S::max(lower, S::min(wires[i], wires[2 * half - 1 - i]));
      upper = S::min(upper, S::max(wires[i], wires[2 * half - 1 - i]));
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
      const Vector rank = S::halve(values - S::all(1));
      S::store(S::choose(is_undefined, values, rank), results.ranks.lower + column);
      S::store(S::choose(is_undefined, values, S::count(rank, has_two)),
               results.ranks.upper + column);
      Columns<Key>(tile_, column).locate(results);
    }
  }

 private:
  /// NaNs and padding become the greatest and the least key in turn, which keeps the middles of
  /// the values on the middle wires. Returns the number of values.
  Vector fill(const std::int64_t column, Vector* wires) const {
    Vector flip = S::all(0);
    Vector values = S::all(static_cast<Key>(tile_.lines));
    for (std::int64_t i = 0; i < tile_.lines; ++i) {
      const Vector keys = S::load(tile_.line(i) + column);
      const Vector is_nan = S::ones_where(S::less(S::all(greatest_), keys));
      wires[i] = keys ^ (flip & is_nan);
      flip = flip ^ is_nan;
      values = values + is_nan;
    }
    for (std::int64_t i = tile_.lines; i < 2 * half_.size(); ++i) {
      wires[i] = S::all(missing_key<Key>()) ^ flip;
      flip = flip ^ S::all(-1);
    }
    return values;
  }

  Tile<Key> tile_;
  Key greatest_;
  MiddleRule rule_;
  ColumnNetwork<Key> half_;
};

template <class Key>
void select_columns(const KeyCodec<Key>& codec, const MiddleRule rule, const Tile<Key>& tile,
                    const bool wants_positions, ColumnResults<Key>& results) {
  const MiddleSelector<Key> selector(codec, rule, tile);
  for (std::int64_t column = 0; column < tile.length; column += Simd<Key>::lanes) {
    selector.select(column, wants_positions, results);
  }
}

template <class Key>
void locate_in_columns(const Tile<Key>& tile, ColumnResults<Key>& results) {
  for (std::int64_t column = 0; column < tile.length; column += Simd<Key>::lanes) {
    Columns<Key>(tile, column).locate(results);
  }
}

}  // namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET
