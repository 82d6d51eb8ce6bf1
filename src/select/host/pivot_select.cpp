/// \file
/// Quickselect by counting, for rows that fit the cache. A thread copies the keys of a few rows
/// into a buffer, and searches each row there with SIMD passes (see simd/pivot_search.hpp). Several
/// queries share a sample, or partition the keys between them (see candidates.hpp).
#include "select/host/candidates.hpp"
#include "select/host/job.hpp"

namespace kograd::impl::select::host {
namespace {

/// The memory of the next row, for prefetching, if it is contiguous.
template <class Key>
Prefetch row_after(const SelectProblem& problem, const TileMover<Key>& reader, const Row& row) {
  const StridedIndexer<1>& steps = reader.grid.steps;
  if (steps.rank > 1 || steps.run_stride(0) != 1 || row.number + 1 == problem.row_count()) {
    return {};
  }
  const std::int64_t start = reader.grid.rows(row.number + 1)[0] + steps.origin[0];
  return {static_cast<const std::byte*>(problem.x) + start * reader.codec.size,
          steps.size * reader.codec.size};
}

template <class Key>
void select_row(const SelectJob<Key>& job, const TileMover<Key>& reader, const Row& row, Key* keys,
                Key* scratch) {
  const SelectProblem& problem = job.problem;
  const KeyCodec<Key>& codec = reader.codec;
  const std::int64_t length = problem.row_length();
  const auto find = [&](const Key key, std::int64_t skip) {
    return reader.kernels.find_tie(keys, length, key, skip);
  };
  const std::int64_t values = is_floating(codec.type) || reader.marking
                                  ? reader.kernels.count_up_to(keys, length, codec.greatest)
                                  : length;
  job.result.write_count(row.offsets, values);
  if (problem.rule.is_undefined(values, length)) {
    job.write_undefined(row, job.wants_first_nan() ? find(missing_key<Key>(), 0) : -1);
    return;
  }
  const int queries = problem.rule.queries;
  WeightedRanks wanted[RankRule::max_queries];
  Selected<Key> selected[RankRule::max_queries];
  for (int i = 0; i < queries; ++i) {
    wanted[i] = problem.rule.weighted_ranks(job.ascending[i], values);
  }
  CandidateSearch<Key>(reader, job.tuning)
      .select_all(
          Candidates<Key>::whole(codec, keys, length, values),
          {wanted, selected, queries, queries > 1 ? row_after(problem, reader, row) : Prefetch()},
          scratch);
  for (int i = 0; i < queries; ++i) {
    job.write(row, values, job.ascending[i], wanted[i],
              job.answer(selected[i], wanted[i].ranks, find));
  }
}

}  // namespace

template <class Key>
bool try_pivot_select(const SelectJob<Key>& job) {
  constexpr std::int64_t key_size = sizeof(Key);
  const SelectProblem& problem = job.problem;
  const std::int64_t length = problem.row_length();
  const int queries = problem.rule.queries;
  if (ceil_div(length, queries * (queries + 1) / 2) > job.tuning.middle_length) {
    return false;
  }
  const TileMover<Key> reader = job.reader(problem.elements());
  const std::int64_t pitch = pitch_for<Key>(length + max_lanes<Key>);
  const std::int64_t scratch_size =
      pitch_for<Key>(CandidateSearch<Key>(reader, job.tuning).scratch_size(length, queries));

  // `least_width` is the narrowest tile that uses whole cache lines, and `width` the one that reads
  // fastest.
  std::int64_t least_width = 1;
  std::int64_t width = max<std::int64_t>(middle_batch_bytes / key_size / length, 1);
  if (reader.grid.rows_share_lines(reader.codec.size)) {
    least_width = min<std::int64_t>(max_lanes<Key>, reader.grid.neighbours(reader.codec.size));
    const std::int64_t in_cache = middle_tile_bytes / key_size / pitch / max_lanes<Key>;
    width = clamp<std::int64_t>(in_cache * max_lanes<Key>, least_width, max_tile_rows / 4);
  }
  const std::int64_t limit = job.workspace_limit() / key_size;
  const int workers = job.threads.size();
  const std::int64_t affordable =
      min((limit / workers - scratch_size) / pitch, ceil_div(problem.row_count(), workers));
  const bool is_crowded = affordable < least_width || problem.row_count() < workers;
  if (is_crowded && length >= job.tuning.crowded_length) {
    return false;
  }
  if (affordable < width) {
    width = max<std::int64_t>(
        affordable - (affordable > least_width ? affordable % least_width : 0), 1);
  }

  const std::int64_t share = width * pitch + scratch_size;
  const ThreadGroup threads = job.threads.at_most(limit / share);
  const bool fits_stack = share * key_size <= tile_bytes;
  Key* const workspace =
      fits_stack ? nullptr
                 : reinterpret_cast<Key*>(job.host.workspace(threads.size() * share * key_size));
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    alignas(cache_line_bytes) Key stack[tile_bytes / sizeof(Key)];
    Key* const scratch = fits_stack ? stack : workspace + worker * share;
    const Range rows = job.rows().part(number, width);
    const Tile<Key> tile =
        reader.load(problem.x, {rows, job.steps()}, false, scratch + scratch_size, pitch);
    for_each_step(problem.rows, rows, [&](const std::int64_t step, const RowOffsets& row) {
      select_row(job, reader, {step, row}, tile.line(step - rows.first), scratch);
    });
  };
  threads.for_each("kograd::select::middle_rows", job.rows().parts(width), select_tile);
  return true;
}

template bool try_pivot_select(const SelectJob<std::int32_t>&);
template bool try_pivot_select(const SelectJob<std::int64_t>&);

}  // namespace kograd::impl::select::host
