#include "select/host/candidates.hpp"

#include <cstddef>

namespace kograd::impl::select::host {

template <class Key>
Selected<Key> CandidateSearch<Key>::select(const Candidates<Key>& candidates,
                                           const Pair<std::int64_t> ranks, Key* scratch,
                                           const std::int64_t scratch_size,
                                           const Guess<Key>* guess) const {
  const BracketCounts& counts = candidates.counts;
  const std::int64_t values = candidates.values();
  const Pair<std::int64_t> among{ranks.lower - counts.up_to_low, ranks.upper - counts.up_to_low};
  Selected<Key> selected{};
  if (values > 0 && among.upper >= 0 && among.lower < values) {
    selected = reader_.kernels.select(
        reader_.codec, {candidates.keys,
                        candidates.count,
                        values,
                        {max<std::int64_t>(among.lower, 0), min(among.upper, values - 1)},
                        scratch,
                        scratch_size,
                        tuning_.max_stalled_rounds,
                        guess});
    selected.below += counts.up_to_low;
  }
  if (among.lower < 0) {
    selected.keys.lower = candidates.bracket.lower;
    selected.below = counts.below_low;
  } else if (among.lower >= values) {
    selected.keys.lower = candidates.bracket.upper;
    selected.below = counts.below_high;
  }
  if (among.upper < 0 || among.upper >= values) {
    selected.keys.upper = among.upper < 0 ? candidates.bracket.lower : candidates.bracket.upper;
  }
  return selected;
}

template <class Key>
Selected<Key> CandidateSearch<Key>::select(const Candidates<Key>& candidates,
                                           const Pair<std::int64_t> ranks) const {
  constexpr std::int64_t size = slice_bytes / sizeof(Key);
  alignas(cache_line_bytes) Key scratch[size + padding];
  return select(candidates, ranks, scratch, size, nullptr);
}

template <class Key>
void CandidateSearch<Key>::select_each(const Candidates<Key>& candidates,
                                       const RankQueries<Key>& queries, Key* scratch) const {
  Pair<Key> guesses[RankRule::max_queries];
  const bool guesses_first = queries.count > 0 && candidates.values() > least_guessed_count;
  if (guesses_first) {
    float fractions[RankRule::max_queries];
    for (int i = 0; i < queries.count; ++i) {
      fractions[i] = candidates.fraction(queries.wanted[i].ranks.lower);
    }
    reader_.kernels.guess(reader_.codec, candidates.keys, candidates.count, fractions,
                          queries.count, guesses);
  }
  for (int i = 0; i < queries.count; ++i) {
    const std::int64_t share = queries.upcoming.bytes / queries.count;
    const Guess<Key> guess{
        guesses_first ? guesses[i] : Pair<Key>{},
        {static_cast<const std::byte*>(queries.upcoming.start) + i * share, share}};
    queries.selected[i] = select(candidates, queries.wanted[i].ranks, scratch, candidates.count,
                                 guesses_first ? &guess : nullptr);
  }
}

template <class Key>
void CandidateSearch<Key>::select_by_splitting(const Candidates<Key>& candidates,
                                               const RankQueries<Key>& queries,
                                               const Pair<Key*> room) const {
  if (queries.count <= tuning_.unsplit_queries) {
    select_each(candidates, queries, room.upper);
    return;
  }
  const int middle = queries.count / 2;
  select_each(candidates, queries.part(middle, middle + 1), room.upper);
  const Selected<Key> pivot = queries.selected[middle];
  // An earlier query whose ranks reach beyond the pivot has the same ranks as the middle one.
  int lesser_end = middle;
  while (lesser_end > 0 &&
         queries.wanted[lesser_end - 1].ranks.upper > queries.wanted[middle].ranks.lower) {
    queries.selected[--lesser_end] = pivot;
  }

  const Key edge = pivot.keys.lower;
  const Pair<std::int64_t> sizes =
      reader_.kernels.split(candidates.keys, candidates.count, edge, room);
  const std::int64_t nans = candidates.count - candidates.values();
  Candidates<Key> lesser{
      {candidates.bracket.lower, edge}, candidates.counts, room.lower, sizes.lower};
  Candidates<Key> greater{
      {edge, candidates.bracket.upper}, candidates.counts, room.upper, sizes.upper};
  greater.counts.below_low = pivot.below;
  greater.counts.up_to_low = candidates.counts.below_high - (sizes.upper - nans);
  lesser.counts.below_high = candidates.counts.up_to_low + sizes.lower;
  // The greater keys go first. They use the room behind the lesser keys, which a search of those
  // would overwrite with padding.
  select_by_splitting(greater, queries.part(middle + 1, queries.count),
                      {room.upper, room.lower + sizes.lower});
  select_by_splitting(lesser, queries.part(0, lesser_end), room);
}

template class CandidateSearch<std::int32_t>;
template class CandidateSearch<std::int64_t>;

}  // namespace kograd::impl::select::host
