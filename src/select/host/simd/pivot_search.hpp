/// \file
/// Quickselect by counting, among the keys in a buffer. Each pass counts the keys against two
/// pivots, and so narrows a bracket without moving a key. The pivots come from a small sample, and
/// then from interpolation. When few candidates are left, they are compacted and ranked directly.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

/// A few keys, ranked by comparing all pairs, which takes no branch.
template <class Key, int Size>
class RankedKeys {
  using S = Simd<Key>;
  using Vector = typename S::Vector;
  static constexpr int vectors = Size / S::lanes;

 public:
  explicit RankedKeys(const Key* keys) {
#pragma GCC unroll 16
    for (int v = 0; v < vectors; ++v) {
      keys_[v] = S::load(keys + v * S::lanes);
      below_[v] = S::all(0);
    }
#pragma GCC unroll 4
    for (int i = 0; i < Size; ++i) {
      const Vector key = S::all(keys[i]);
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) {
        below_[v] = S::count(below_[v], S::less(key, keys_[v]));
      }
    }
  }

  Key at(const std::int64_t rank) const { return greatest_up_to(rank, keys_); }

  /// How many keys are less than the one at `rank`.
  Key below(const std::int64_t rank) const { return greatest_up_to(rank, below_); }

 private:
  Key greatest_up_to(const std::int64_t rank, const Vector* of) const {
    const Vector limit = S::all(static_cast<Key>(rank));
    const Vector least = S::all(least_key<Key>());
    Vector found = least;
#pragma GCC unroll 16
    for (int v = 0; v < vectors; ++v) {
      found = S::max(found, S::choose(S::less(limit, below_[v]), least, of[v]));
    }
    return S::greatest(found);
  }

  Vector keys_[vectors];
  Vector below_[vectors];
};

/// Samples `Size` of the keys, with `missing_key` for those outside the bracket. Returns how many
/// are inside it, ends included.
template <int Size, class Key>
inline int take_sample(const Key* keys, const std::int64_t count, const Pair<Key> bracket,
                       Key (&sample)[Size]) {
  int inside = 0;
#pragma GCC unroll 32
  for (int i = 0; i < Size; ++i) {
    // The steps are uneven, so that they do not alias periodic data.
    const std::uint64_t place = 256 * i + (i * i * 89 + i * 47 + 128) % 256;
    const Key key = keys[place * count / (std::uint64_t{256} * Size)];
    const bool is_inside = distance(bracket.lower, key) <= distance(bracket.lower, bracket.upper);
    sample[i] = is_inside ? key : missing_key<Key>();
    inside += is_inside ? 1 : 0;
  }
  return inside;
}

template <class Key>
void guess_brackets(const KeyCodec<Key>& codec, const Key* keys, const std::int64_t count,
                    const float* fractions, const int queries, Pair<Key>* brackets) {
  Key sample[guess_sample_size];
  const int size = take_sample(keys, count, Pair<Key>{codec.least, codec.greatest}, sample);
  const RankedKeys<Key, guess_sample_size> ranked(sample);
  for (int i = 0; i < queries; ++i) {
    const Pair<int> ranks = bracket_ranks(fractions[i], size, guess_deviations);
    brackets[i] = {ranks.lower < 0 ? codec.least : ranked.at(ranks.lower),
                   ranks.upper >= size ? codec.greatest : ranked.at(ranks.upper)};
  }
}

/// The key of the lower rank always lies in the bracket, ends included. The keys there are the
/// *candidates*. The key of the upper rank is among them too, until `upper_is_known_`.
template <class Key>
class PivotSearch {
  using S = Simd<Key>;

 public:
  PivotSearch(const KeyCodec<Key>& codec, const Search<Key>& search)
      : codec_(codec),
        search_(search),
        keys_(search.keys, search.count),
        bracket_{codec.least, codec.greatest},
        up_to_(search.values) {}

  Selected<Key> run() {
    const Guess<Key>* guess = search_.guess;
    for (int stalls = 0; !is_narrow(); guess = nullptr) {
      const std::int64_t before = candidates();
      if (guess == nullptr && 3 * before <= keys_.size() && before <= search_.scratch_size) {
        compact();
      }
      const Pair<Key> pivots =
          guess != nullptr ? guess->bracket
                           : (stalls < search_.max_stalled_rounds ? sampled(stalls > 0) : thirds());
      // Equal pivots are a sign of ties, for which interpolation does not work.
      const bool are_apart = pivots.lower != pivots.upper;
      if (guess != nullptr && are_apart &&
          (pivots.lower > codec_.least || pivots.upper < codec_.greatest)) {
        count_and_compact(*guess);
      } else {
        count_around(pivots);
      }
      if (are_apart) {
        interpolate_while_it_pays();
      }
      stalls += 4 * candidates() > 3 * before ? 1 : 0;
    }
    return finish();
  }

 private:
  std::int64_t candidates() const { return up_to_ - below_; }

  bool is_narrow() const {
    return candidates() <= search_finish_size || bracket_.lower == bracket_.upper;
  }

  /// Keeps the part below, between or above the pivots. \pre They lie in the bracket, in order.
  void count_around(const Pair<Key> pivots) { narrow(pivots, keys_.count_around(pivots)); }

  /// A good guess leaves few enough keys that copying them in the same pass pays.
  void count_and_compact(const Guess<Key>& guess) {
    narrow(guess.bracket, keys_.count_and_compact(guess, search_.scratch));
    if (bracket_.lower == guess.bracket.lower && bracket_.upper == guess.bracket.upper) {
      use_scratch();
    }
  }

  void narrow(const Pair<Key> pivots, const Pair<std::int64_t> counts) {
    const std::int64_t below = dropped_ + counts.lower;
    const std::int64_t up_to = dropped_ + counts.upper;
    if (search_.ranks.lower < below) {
      bracket_.upper = pivots.lower - 1;
      up_to_ = below;
    } else if (search_.ranks.lower < up_to) {
      bracket_ = pivots;
      below_ = below;
      up_to_ = up_to;
    } else {
      bracket_.lower = pivots.upper + 1;
      below_ = up_to;
    }
    if (search_.ranks.upper == up_to_ && !upper_is_known_) {
      upper_ = keys_.least_above(bracket_.upper);
      upper_is_known_ = true;
    }
  }

  void compact() {
    keys_.compact(bracket_, search_.scratch);
    use_scratch();
  }

  void use_scratch() {
    keys_ = PaddedKeys<Key>(search_.scratch, candidates());
    dropped_ = below_;
  }

  /// Two pivots on either side of the rank in a sample of the candidates. If they are ties of the
  /// key at the rank, or if `single` is set, it returns that key twice, which is sure to remove
  /// some candidates.
  Pair<Key> sampled(const bool single) const {
    Key sample[search_sample_size];
    const int size = take_sample(keys_.data(), keys_.size(), bracket_, sample);
    if (size == 0) {
      return thirds();
    }
    const RankedKeys<Key, search_sample_size> ranked(sample);
    const int rank = min(static_cast<int>(fraction(0) * static_cast<float>(size)), size - 1);
    const int reach = (size + 3) / 5;
    const Key key = ranked.at(rank);
    const Pair<Key> pivots{ranked.at(max(rank - reach, 0)), ranked.at(min(rank + reach, size - 1))};
    const bool repeats =
        (pivots.lower == key && rank > 0) || (pivots.upper == key && rank < size - 1);
    return single || repeats ? Pair<Key>{key, key} : pivots;
  }

  Pair<Key> thirds() const {
    const Unsigned<Key> third = distance(bracket_.lower, bracket_.upper) / 3;
    return {step_up(bracket_.lower, third), step_up(bracket_.lower, 2 * third)};
  }

  /// The fraction of the candidates that lies below the lower rank plus `offset`.
  float fraction(const float offset) const {
    const float place = static_cast<float>(search_.ranks.lower - below_) + 0.5F + offset;
    return clamp(place / static_cast<float>(candidates()), 0.0F, 1.0F);
  }

  void interpolate_while_it_pays() {
    while (!is_narrow() && bracket_.lower > codec_.least && bracket_.upper < codec_.greatest) {
      // The pivots allow for the error of the estimate, from chance and from the curvature of the
      // distribution.
      const std::int64_t before = candidates();
      const auto size = static_cast<float>(before);
      const float reach = max(0.5F * std::sqrt(size) + size / 128, 0.35F * search_finish_size);
      const Key low = codec_.interpolate(bracket_.lower, bracket_.upper, fraction(-reach));
      const Key high = codec_.interpolate(bracket_.lower, bracket_.upper, fraction(reach));
      count_around({low, max(low, high)});
      // The candidates of a long row do not fit the cache, so compact them before each further pass
      // reads them all.
      if (keys_.size() > 8 * search_.scratch_size && candidates() <= search_.scratch_size) {
        compact();
      }
      if (4 * candidates() > 3 * before) {
        return;
      }
    }
  }

  Selected<Key> finish() const {
    if (bracket_.lower == bracket_.upper) {
      return {{bracket_.lower, upper_is_known_ ? upper_ : bracket_.lower}, below_};
    }
    Key last[2 * search_finish_size + S::lanes];
    if (candidates() == keys_.size()) {
      std::memcpy(last, keys_.data(), candidates() * sizeof(Key));
    } else {
      keys_.compact(bracket_, last);
    }
    for (int i = 0; i < search_finish_size; i += S::lanes) {
      S::store(S::all(missing_key<Key>()), last + candidates() + i);
    }
    const RankedKeys<Key, search_finish_size> ranked(last);
    const std::int64_t rank = search_.ranks.lower - below_;
    return {{ranked.at(rank), upper_is_known_ ? upper_ : ranked.at(search_.ranks.upper - below_)},
            below_ + ranked.below(rank)};
  }

  const KeyCodec<Key>& codec_;
  const Search<Key>& search_;
  PaddedKeys<Key> keys_;
  Pair<Key> bracket_;
  std::int64_t below_ = 0;    ///< The number of keys below the bracket.
  std::int64_t up_to_;        ///< The same, plus the candidates.
  std::int64_t dropped_ = 0;  ///< Keys below the bracket that are no longer in `keys_`.
  bool upper_is_known_ = false;
  Key upper_ = 0;
};

template <class Key>
Selected<Key> select_ranks(const KeyCodec<Key>& codec, const Search<Key>& search) {
  return PivotSearch<Key>(codec, search).run();
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
