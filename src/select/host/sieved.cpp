#include "select/host/sieved.hpp"

#include <cstddef>

namespace kograd::impl::cpu {

template <class Key>
Selected<Key> SievedSearch<Key>::select(const Sieved<Key>& sieved, const Pair<std::int64_t> ranks,
                                        Key* scratch, const std::int64_t scratch_size,
                                        const Guess<Key>* guess) const {
  const Tally& tally = sieved.tally;
  const std::int64_t values = sieved.values();
  const Pair<std::int64_t> among{ranks.lower - tally.up_to_low, ranks.upper - tally.up_to_low};
  Selected<Key> selected{};
  if (values > 0 && among.upper >= 0 && among.lower < values) {
    selected = reader_.kernels.select(
        reader_.codec, {sieved.keys,
                        sieved.count,
                        values,
                        {max<std::int64_t>(among.lower, 0), min(among.upper, values - 1)},
                        scratch,
                        scratch_size,
                        tuning_.barren_rounds,
                        guess});
    selected.below += tally.up_to_low;
  }
  if (among.lower < 0) {
    selected.keys.lower = sieved.bracket.lower;
    selected.below = tally.below_low;
  } else if (among.lower >= values) {
    selected.keys.lower = sieved.bracket.upper;
    selected.below = tally.below_high;
  }
  if (among.upper < 0 || among.upper >= values) {
    selected.keys.upper = among.upper < 0 ? sieved.bracket.lower : sieved.bracket.upper;
  }
  return selected;
}

template <class Key>
Selected<Key> SievedSearch<Key>::select(const Sieved<Key>& sieved,
                                        const Pair<std::int64_t> ranks) const {
  constexpr std::int64_t size = slice_bytes / sizeof(Key);
  alignas(cache_line_bytes) Key scratch[size + padding];
  return select(sieved, ranks, scratch, size, nullptr);
}

template <class Key>
void SievedSearch<Key>::select_each(const Sieved<Key>& sieved, const Wanted<Key>& wanted,
                                    Key* scratch) const {
  Pair<Key> guesses[RankRule::max_targets];
  const bool guesses_first = wanted.count > 0 && sieved.values() > least_guessed_count;
  if (guesses_first) {
    float fractions[RankRule::max_targets];
    for (int i = 0; i < wanted.count; ++i) {
      fractions[i] = sieved.fraction(wanted.places[i].ranks.lower);
    }
    reader_.kernels.guess(reader_.codec, sieved.keys, sieved.count, fractions, wanted.count,
                          guesses);
  }
  for (int i = 0; i < wanted.count; ++i) {
    const std::int64_t share = wanted.upcoming.bytes / wanted.count;
    const Guess<Key> guess{
        guesses_first ? guesses[i] : Pair<Key>{},
        {static_cast<const std::byte*>(wanted.upcoming.start) + i * share, share}};
    wanted.selected[i] = select(sieved, wanted.places[i].ranks, scratch, sieved.count,
                                guesses_first ? &guess : nullptr);
  }
}

template <class Key>
void SievedSearch<Key>::select_by_splitting(const Sieved<Key>& sieved, const Wanted<Key>& wanted,
                                            const Pair<Key*> room) const {
  if (wanted.count <= tuning_.unsplit_targets) {
    select_each(sieved, wanted, room.upper);
    return;
  }
  const int middle = wanted.count / 2;
  select_each(sieved, wanted.part(middle, middle + 1), room.upper);
  const Selected<Key> pivot = wanted.selected[middle];
  // An earlier place that reaches beyond the pivot is the same place.
  int lesser_end = middle;
  while (lesser_end > 0 &&
         wanted.places[lesser_end - 1].ranks.upper > wanted.places[middle].ranks.lower) {
    wanted.selected[--lesser_end] = pivot;
  }

  const Key edge = pivot.keys.lower;
  const Pair<std::int64_t> counts = reader_.kernels.split(sieved.keys, sieved.count, edge, room);
  const std::int64_t nans = sieved.count - sieved.values();
  Sieved<Key> lesser{{sieved.bracket.lower, edge}, sieved.tally, room.lower, counts.lower};
  Sieved<Key> greater{{edge, sieved.bracket.upper}, sieved.tally, room.upper, counts.upper};
  greater.tally.below_low = pivot.below;
  greater.tally.up_to_low = sieved.tally.below_high - (counts.upper - nans);
  lesser.tally.below_high = sieved.tally.up_to_low + counts.lower;
  // The greater keys go first: they use the room behind the lesser, whose padding lies there.
  select_by_splitting(greater, wanted.part(middle + 1, wanted.count),
                      {room.upper, room.lower + counts.lower});
  select_by_splitting(lesser, wanted.part(0, lesser_end), room);
}

template class SievedSearch<std::int32_t>;
template class SievedSearch<std::int64_t>;

}  // namespace kograd::impl::cpu
