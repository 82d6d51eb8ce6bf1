#include "select/host/sample_select_params.hpp"

#include "select/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kograd::impl::select::host {
namespace {

/// The largest sample, in keys. `bracket_ranks` computes in floats, which are exact up to here.
constexpr std::int64_t max_sample_size = 1 << 24;

/// A sample of n^(2/3) keys balances its own cache misses against the work on the candidates. That
/// work grows with the summed widths of the brackets, where a median's counts as 1.
double balanced_sample_size(const SelectProblem& problem) {
  double widths = 0;
  for (int query = 0; query < problem.rule.queries; ++query) {
    const double fraction = problem.rule.fraction(query, problem.row_length());
    widths += 2 * std::sqrt(fraction * max(1 - fraction, 0.0));
  }
  const double work = max(widths, 0.25) * static_cast<double>(problem.row_length());
  return std::ceil(std::cbrt(work * work) / 2);
}

/// A number of candidates that a bracket very rarely exceeds.
std::int64_t room_for(const float fraction, const std::int64_t sample, const std::int64_t length,
                      const Tuning& tuning) {
  const Pair<int> ranks = bracket_ranks(fraction, static_cast<int>(sample),
                                        static_cast<float>(tuning.bracket_deviations));
  // The bracket spans this many sampled keys, each of which stands for a random number of
  // candidates.
  const auto span =
      static_cast<double>(min<std::int64_t>(ranks.upper, sample) - max(ranks.lower, -1) + 2);
  const double share = min((span + 5 * std::sqrt(span)) / static_cast<double>(sample), 1.0);
  return std::llround(share * static_cast<double>(length) * tuning.candidate_room);
}

}  // namespace

template <class Key>
SampleSelectParams<Key>::SampleSelectParams(const SelectJob<Key>& job, const Grid& grid) {
  const std::int64_t rows = job.problem.row_count();
  const int queries = job.problem.rule.queries;
  const int workers = job.threads.size();
  const bool tiles = grid.rows_share_lines(job.result.codec.size);
  const std::int64_t wanted_width = min(max_width<Key>, grid.neighbours(job.result.codec.size));
  // Use as few reads as the workspace allows, with about the same number of queries in each.
  for (int reads = ceil_div(queries, tiles ? max_group_size : max_queries_per_read);; reads *= 2) {
    queries_per_read = ceil_div(queries, reads);
    cut_segments(job);
    filters_twice = workers >= 2 * rows * queries_per_read &&
                    job.steps().count >= job.tuning.second_filter_length;
    // If the workspace forced a narrower tile, x would be read in small pieces, and several times.
    const bool fits_tile = wanted_width > 1 &&
                           size_rooms(job, job.workspace_limit() / wanted_width) &&
                           sample_size <= job.steps().count / least_steps_per_sample;
    if (fits_tile || size_rooms(job, job.workspace_limit()) || queries_per_read == 1) {
      break;
    }
  }
  const std::int64_t affordable = max<std::int64_t>(job.workspace_limit() / slot_bytes, 1);
  width = min(wanted_width, affordable);
  // The workspace may hold too few tiles for the threads, while a row has too few segments for
  // them. A narrower tile for each thread is then better than leaving most of them idle.
  if (affordable >= workers && affordable < workers * width && segments < workers) {
    width = affordable / workers;
  }
  shares_rows = affordable < workers * width || !job.threads.is_filled_by(ceil_div(rows, width));
  slots = shares_rows ? min(rows, affordable / width * width) : workers * width;
}

template <class Key>
void SampleSelectParams<Key>::cut_segments(const SelectJob<Key>& job) {
  const Range steps = job.steps();
  const std::int64_t wanted =
      job.result.wants_positions() ? max_segments : min(8 * job.threads.size() - 7, max_segments);
  segment_length = max(job.tuning.segment_length * queries_per_read,
                       round_up(steps.parts(wanted), filter_steps));
  segments = steps.parts(segment_length);
}

template <class Key>
std::int64_t SampleSelectParams<Key>::most_candidates_per_read(const int queries) const {
  std::int64_t fullest = 0;
  for_each_part({0, queries}, queries_per_read, [&](const Range read) {
    fullest =
        max(fullest, std::accumulate(rooms + read.first, rooms + read.end(), std::int64_t{0}));
  });
  return fullest;
}

template <class Key>
bool SampleSelectParams<Key>::size_rooms(const SelectJob<Key>& job, const std::int64_t limit) {
  const RankRule& rule = job.problem.rule;
  const std::int64_t length = job.problem.row_length();
  // Find how many candidates fit. Each takes a key, perhaps the byte for its segment, and part of
  // the second buffer.
  lay_out(job, 0);
  const double candidate_bytes =
      sizeof(Key) * (1 + (filters_twice ? 1.0 / second_room_divisor : 0)) +
      (job.result.wants_positions() ? 1 : 0);
  const std::int64_t left = limit - slot_bytes - 3 * cache_line_bytes;
  const auto most =
      max<std::int64_t>(static_cast<std::int64_t>(static_cast<double>(left) / candidate_bytes), 1);

  const auto size_for = [&](const double sample) {
    sample_size =
        std::min({static_cast<std::int64_t>(min(sample, 1e18)), length, most, max_sample_size});
    for (int i = 0; i < rule.queries; ++i) {
      rooms[i] = room_for(rule.fraction(job.ascending[i], length), sample_size, length, job.tuning);
    }
    return static_cast<double>(most_candidates_per_read(rule.queries)) / static_cast<double>(most);
  };
  // If the candidates do not fit, a larger sample narrows the brackets.
  double excess = size_for(balanced_sample_size(job.problem));
  if (excess > 1) {
    excess = size_for(static_cast<double>(sample_size) * excess * excess + 1);
  }
  for (int i = 0; i < rule.queries && excess > 1; ++i) {
    rooms[i] = static_cast<std::int64_t>(static_cast<double>(rooms[i]) / excess);
  }
  lay_out(job, max(most_candidates_per_read(rule.queries), sample_size));
  // The buffers have a safety margin, so they may be slightly too small.
  return excess <= 1.02;
}

template <class Key>
void SampleSelectParams<Key>::lay_out(const SelectJob<Key>& job, const std::int64_t capacity) {
  const std::int64_t padding = queries_per_read * max_lanes<Key>;
  WorkspaceLayout layout;
  brackets = layout.add<Pair<Key>>(job.problem.rule.queries);
  buffers = layout.add<CandidateBuffer<Key>>(2 * queries_per_read);
  segment_counts = layout.add<BracketCounts>(queries_per_read * segments * (filters_twice ? 2 : 1));
  keys = layout.add<Key>(capacity + padding);
  sources = layout.add<std::uint8_t>(job.result.wants_positions() ? capacity + padding : 0);
  second_keys = layout.add<Key>(filters_twice ? capacity / second_room_divisor + padding : 0);
  slot_bytes = static_cast<std::int64_t>(layout.bytes());
}

template struct SampleSelectParams<std::int32_t>;
template struct SampleSelectParams<std::int64_t>;

}  // namespace kograd::impl::select::host
