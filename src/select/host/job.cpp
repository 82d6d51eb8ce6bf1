#include "select/host/job.hpp"

#include <algorithm>

namespace kograd::impl::select::host {

template <class Key>
SelectJob<Key>::SelectJob(Host& host, const SelectProblem& problem, const Tuning& tuning)
    : host(host),
      problem(problem),
      tuning(tuning),
      threads(host, problem.row_count() * problem.row_length(), tuning.elements_per_thread),
      result(problem) {
  const auto is_less = [&](const int a, const int b) {
    return problem.rule.q[a] < problem.rule.q[b];
  };
  for (int query = 0; query < problem.rule.queries; ++query) {
    int* const end = ascending + query;
    *end = query;
    std::rotate(std::upper_bound(ascending, end, query, is_less), end, end + 1);
  }
  if (problem.missing.any() && result.codec.greatest == missing_key<Key>()) {
    exact_reader_.emplace(reader_of(problem.type, problem.rows, problem.elements(), problem.missing,
                                    least_key<Key>(), missing_key<Key>()));
  }
}

template <class Key>
TileMover<Key> SelectJob<Key>::reader(const ElementIndexer& elements) const {
  return reader_of(problem.type, problem.rows, elements, problem.missing, missing_key<Key>(),
                   exact_reader_ ? shared_key : missing_key<Key>());
}

template <class Key>
void SelectJob<Key>::write_undefined(const Row& row, const std::int64_t position) const {
  for (int query = 0; query < problem.rule.queries; ++query) {
    const RowOffsets offsets = result.of_query(row.offsets, query);
    result.write_undefined(offsets);
    if (result.wants_positions()) {
      result.write_positions(offsets, {position, position});
    }
  }
}

template <class Key>
QueryResult<Key> SelectJob<Key>::resolve_shared_key(const std::int64_t row,
                                                    const std::int64_t values,
                                                    const Pair<std::int64_t> ranks,
                                                    QueryResult<Key> answer) const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `write` has tested it
  const TileMover<Key>& exact = *exact_reader_;
  // Find the first rank of each of the two values that share the key.
  std::int64_t first_of_lesser = values;
  std::int64_t first_of_greatest = values;
  scan_row(exact, problem.x, row, steps(), [&](Key* keys, const Range part) {
    first_of_lesser -= part.count - exact.kernels.count_up_to(keys, part.count, shared_key - 1);
    first_of_greatest -= part.count - exact.kernels.count_up_to(keys, part.count, shared_key);
    return true;
  });
  const auto correct = [&](const std::int64_t rank, Key& key, std::int64_t& position) {
    if (key != shared_key) {
      return;
    }
    const bool is_greatest = rank >= first_of_greatest;
    key = is_greatest ? missing_key<Key>() : shared_key;
    if (result.wants_positions()) {
      position = find_tie_in_row(exact, problem.x, row, steps(), key,
                                 rank - (is_greatest ? first_of_greatest : first_of_lesser));
    }
  };
  correct(ranks.lower, answer.keys.lower, answer.positions.lower);
  correct(ranks.upper, answer.keys.upper, answer.positions.upper);
  return answer;
}

template class SelectJob<std::int32_t>;
template class SelectJob<std::int64_t>;

}  // namespace kograd::impl::select::host
