/// \file
/// The first step of sample select: sample the rows, or their candidates, and choose the brackets.
#include "select/host/sample_select_batch.hpp"
#include "select/sampling.hpp"

#include <algorithm>

namespace kograd::impl::select::host {
namespace {

template <class Key>
void draw_sample(const RowBatch<Key>& batch, const Range rows, const Range part) {
  constexpr std::int64_t misses_in_flight = 32;
  const SelectProblem& problem = batch.job.problem;
  const TileMover<Key>& reader = batch.reader;
  const KeyCodec<Key> codec = reader.codec;
  const void* const x = problem.x;
  const std::uint8_t* const mask = problem.missing.mask;
  const StratifiedSampler sampler(problem.row_length(), batch.params.sample_size);
  const RowOffsets first_row = problem.rows(rows.first);
  const RowOffsets last_row = problem.rows(rows.end() - 1);
  for_each_part(part, misses_in_flight, [&](const Range group) {
    std::int64_t offsets[misses_in_flight];
    std::int64_t flags[misses_in_flight] = {};
    for (std::int64_t i = 0; i < group.count; ++i) {
      const std::int64_t step = sampler.step(group.first + i);
      offsets[i] = reader.grid.steps(step)[0];
      prefetch(x, (first_row[row_x] + offsets[i]) * codec.size);
      prefetch(x, (last_row[row_x] + offsets[i]) * codec.size);
      if (mask != nullptr) {
        flags[i] = problem.by_address.offset(step, element_mask);
        prefetch(mask, first_row[row_mask] + flags[i]);
      }
    }
    for_each_step(problem.rows, rows, [&](const std::int64_t row, const RowOffsets& start) {
      Key* const sample = batch.in_slot(batch.params.keys, row) + group.first;
      for (std::int64_t i = 0; i < group.count; ++i) {
        sample[i] = codec.load(x, start[row_x] + offsets[i]);
      }
      if (reader.marking) {
        for (std::int64_t i = 0; i < group.count; ++i) {
          sample[i] = reader.marking->mark(sample[i], start[row_mask] + flags[i]);
        }
      }
    });
  });
}

/// The key at `rank` of a sample. For a rank outside its values, it returns that end of `open`.
template <class Key>
Key edge_at(const RowBatch<Key>& batch, const Candidates<Key>& sample, const std::int64_t rank,
            const Pair<Key> open) {
  if (rank < 0 || rank >= sample.values()) {
    return rank < 0 ? open.lower : open.upper;
  }
  return batch.search().select(sample, {rank, rank}).keys.lower;
}

}  // namespace

template <class Key>
void choose_brackets(const RowBatch<Key>& batch) {
  const SelectJob<Key>& job = batch.job;
  const RankRule& rule = job.problem.rule;
  const KeyCodec<Key>& codec = batch.reader.codec;
  const std::int64_t size = batch.params.sample_size;
  batch.for_each_tile_part(
      "kograd::select::sample", {0, size}, ceil_div(size, batch.threads.size()),
      [&](const Range rows, const Range part) { draw_sample(batch, rows, part); });

  // Pad the sample now. The searches below run in parallel, and must not each write the padding.
  const std::int64_t padded = round_up(size, max_lanes<Key>);
  for (std::int64_t row = batch.rows.first; row < batch.rows.end(); ++row) {
    std::fill_n(batch.in_slot(batch.params.keys, row) + size, padded - size, missing_key<Key>());
  }
  const auto choose_edge = [&](const std::int64_t row, const int edge) {
    Key* const keys = batch.in_slot(batch.params.keys, row);
    const std::int64_t values = batch.reader.kernels.count_up_to(keys, padded, codec.greatest);
    // The rank of a k-th value counts the NaNs too.
    const Pair<int> ranks = bracket_ranks(rule.fraction(job.ascending[edge / 2], job.steps().count),
                                          static_cast<int>(rule.k >= 0 ? size : min(values, size)),
                                          static_cast<float>(job.tuning.bracket_deviations));
    Pair<Key>& bracket = batch.in_slot(batch.params.brackets, row)[edge / 2];
    (edge % 2 == 0 ? bracket.lower : bracket.upper) =
        edge_at(batch, Candidates<Key>::whole(codec, keys, padded, values),
                edge % 2 == 0 ? ranks.lower : ranks.upper, {codec.least, codec.greatest});
  };
  batch.for_each_of_rows("kograd::select::bracket", 2 * rule.queries, choose_edge);
}

template <class Key>
Pair<Key> narrower_bracket(const RowBatch<Key>& batch, const Candidates<Key>& candidates,
                           const Pair<std::int64_t> ranks) {
  alignas(cache_line_bytes) Key keys[max_second_sample_size + max_lanes<Key>];
  const int size =
      static_cast<int>(min<std::int64_t>(batch.job.tuning.second_sample_size, candidates.count));
  const StratifiedSampler sampler(candidates.count, size);
  for (int i = 0; i < size; ++i) {
    keys[i] = candidates.keys[sampler.step(i)];
  }
  const Pair<int> edges = bracket_ranks(candidates.fraction(ranks.lower), size,
                                        static_cast<float>(batch.job.tuning.bracket_deviations));
  const auto sample = Candidates<Key>::whole(batch.reader.codec, keys, size, size);
  return {edge_at(batch, sample, edges.lower, candidates.bracket),
          edge_at(batch, sample, edges.upper, candidates.bracket)};
}

template void choose_brackets(const RowBatch<std::int32_t>&);
template void choose_brackets(const RowBatch<std::int64_t>&);
template Pair<std::int32_t> narrower_bracket(const RowBatch<std::int32_t>&,
                                             const Candidates<std::int32_t>&, Pair<std::int64_t>);
template Pair<std::int64_t> narrower_bracket(const RowBatch<std::int64_t>&,
                                             const Candidates<std::int64_t>&, Pair<std::int64_t>);

}  // namespace kograd::impl::select::host
