/// \file
/// Sample select, as in Floyd and Rivest's algorithm, for long rows.
///
/// A sample of the row gives a bracket for each query: two keys that very likely enclose the
/// answer. One pass over the row counts the keys outside each bracket, and keeps those strictly
/// inside, the *candidates*. A search among those finds the answer. If a bracket misses, or its
/// candidates overflow their buffer, radix select on the row takes over (see row_scanner.hpp).
#include "select/host/row_scanner.hpp"
#include "select/host/sample_select_batch.hpp"

namespace kograd::impl::select::host {
namespace {

/// The counts of a whole row against the inner bracket, from the counts of the outer bracket's
/// candidates against it.
template <class Key>
BracketCounts nested_counts(const Candidates<Key>& inner, const Candidates<Key>& outer) {
  const std::int64_t before = outer.counts.up_to_low;
  const auto up_to = [&](const Key edge, const std::int64_t candidates) {
    return edge == outer.bracket.upper ? outer.counts.up_to_high : before + candidates;
  };
  const std::int64_t up_to_low = up_to(inner.bracket.lower, inner.counts.up_to_low);
  return {inner.bracket.lower == outer.bracket.lower ? outer.counts.below_low
                                                     : before + inner.counts.below_low,
          up_to_low, up_to_low + inner.values(),
          up_to(inner.bracket.upper, inner.counts.up_to_high), outer.counts.values};
}

/// Finishes one query of one row, after the filters.
template <class Key>
class FinalSearch {
 public:
  FinalSearch(const RowBatch<Key>& batch, const std::int64_t row, const Range read,
              const int number)
      : batch_(batch),
        job_(batch.job),
        row_{row, job_.problem.rows(row)},
        number_(number),
        is_first_(read.first + number == 0),
        query_(job_.ascending[read.first + number]),
        buffer_(batch.buffer(row, number)),
        candidates_(batch.contents(buffer_)) {}

  /// Writes the results and returns true. If that needs more passes over the row, and `may_scan` is
  /// false, it returns false instead.
  bool finish(const ThreadGroup& threads, const bool may_scan) const {
    const SelectProblem& problem = job_.problem;
    const std::int64_t values = candidates_.counts.values;
    const bool is_undefined = problem.rule.is_undefined(values, problem.row_length());
    const WeightedRanks wanted = problem.rule.weighted_ranks(query_, values);
    const bool falls_back =
        !is_undefined && !(candidates_.is_complete() && candidates_.holds(wanted.ranks));
    const bool bins_ties = job_.result.wants_positions() && !is_in_position_order(problem);
    if (!may_scan && (falls_back || bins_ties)) {
      return false;
    }
    const RowScanner<Key> scanner(job_, batch_.reader, threads, row_.number,
                                  batch_.params.segment_length);
    const auto find = [&](const Key key, const std::int64_t skip) {
      SegmentTies ties;
      if (falls_back) {
        scanner.count_ties(key, ties);
      } else {
        recall_ties(key, ties);
      }
      return scanner.find_tie(key, skip, ties);
    };
    if (is_first_) {
      job_.result.write_count(row_.offsets, values);
    }
    if (!is_undefined) {
      const Selected<Key> selected =
          falls_back ? scanner.select(wanted.ranks) : select(wanted.ranks);
      job_.write(row_, values, query_, wanted, job_.answer(selected, wanted.ranks, find));
    } else if (is_first_) {
      job_.write_undefined(row_, job_.wants_first_nan() ? find(missing_key<Key>(), 0) : -1);
    }
    return true;
  }

 private:
  /// If the second filter missed or overflowed, the first buffer still has all candidates.
  Selected<Key> select(const Pair<std::int64_t> ranks) const {
    if (batch_.params.filters_twice) {
      Candidates<Key> second = batch_.contents(batch_.second_buffer(row_.number, number_));
      second.counts = nested_counts(second, candidates_);
      if (second.is_complete() && second.holds(ranks)) {
        return batch_.search().select(second, ranks);
      }
    }
    return batch_.search().select(candidates_, ranks);
  }

  /// Counts the ties of `key` in each segment from what the filter recorded, without reading x.
  /// \pre `key` is that of NaN, or lies in the bracket.
  void recall_ties(const Key key, SegmentTies& ties) const {
    const Pair<Key> bracket = buffer_.bracket;
    for (std::int64_t segment = 0; segment < batch_.params.segments; ++segment) {
      const BracketCounts& counts = buffer_.segment_counts[segment];
      if (key == bracket.lower) {
        ties[segment] = counts.up_to_low - counts.below_low;
      } else if (key <= bracket.upper) {
        ties[segment] = key == bracket.upper ? counts.up_to_high - counts.below_high : 0;
      } else {
        ties[segment] =
            job_.steps().part(segment, batch_.params.segment_length).count - counts.values;
      }
    }
    const std::int64_t candidates =
        bracket.lower < key && key < bracket.upper ? candidates_.count : 0;
    for (std::int64_t i = 0; i < candidates; ++i) {
      std::int64_t skip = 0;
      i += batch_.reader.kernels.find_tie(buffer_.keys + i, candidates - i, key, skip);
      if (i < candidates) {
        ++ties[buffer_.sources[i]];
      }
    }
  }

  const RowBatch<Key>& batch_;
  const SelectJob<Key>& job_;
  Row row_;
  int number_;
  bool is_first_;  ///< The first query also writes what belongs to the whole row.
  int query_;
  const CandidateBuffer<Key>& buffer_;
  Candidates<Key> candidates_;
};

template <class Key>
void finish_queries(const RowBatch<Key>& batch, const Range read) {
  // A query that needs further passes over its row is left for all threads to share, unless there
  // are enough rows to keep them busy.
  const bool may_scan_alone = batch.threads.is_filled_by(batch.rows.count);
  batch.for_each_of_rows(
      "kograd::select::finish", read.count, [&](const std::int64_t row, const int number) {
        batch.buffer(row, number).is_done =
            FinalSearch<Key>(batch, row, read, number).finish(ThreadGroup(), may_scan_alone);
      });
  for (std::int64_t row = batch.rows.first; row < batch.rows.end(); ++row) {
    for (int number = 0; number < read.count; ++number) {
      if (!batch.buffer(row, number).is_done) {
        FinalSearch<Key>(batch, row, read, number).finish(batch.threads, true);
      }
    }
  }
}

template <class Key>
void select_batch(const RowBatch<Key>& batch) {
  choose_brackets(batch);
  for_each_part({0, batch.job.problem.rule.queries}, batch.params.queries_per_read,
                [&](const Range read) {
                  filter_rows(batch, read);
                  if (batch.params.filters_twice) {
                    filter_candidates(batch, read);
                  }
                  finish_queries(batch, read);
                });
}

}  // namespace

template <class Key>
void sample_select(const SelectJob<Key>& job) {
  const TileMover<Key> reader = job.reader(job.problem.by_address);
  const SampleSelectParams<Key> params(job, reader.grid);
  std::byte* const slots = job.host.workspace(params.slots * params.slot_bytes);
  if (params.shares_rows) {
    for_each_part(job.rows(), params.slots, [&](const Range rows) {
      select_batch<Key>({job, reader, params, job.threads, rows, slots});
    });
    return;
  }
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    select_batch<Key>({job, reader, params, ThreadGroup(), job.rows().part(number, params.width),
                       slots + worker * params.width * params.slot_bytes});
  };
  job.threads.for_each("kograd::select::long_rows", job.rows().parts(params.width), select_tile);
}

template void sample_select(const SelectJob<std::int32_t>&);
template void sample_select(const SelectJob<std::int64_t>&);

}  // namespace kograd::impl::select::host
