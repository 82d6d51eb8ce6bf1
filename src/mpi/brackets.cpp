#include "mpi/brackets.hpp"

#include "select/sampling.hpp"

#include <vector>

namespace kograd::impl::mpi {

Pair<std::uint32_t> select_edges(SelectJob& job, const RankRule& rule, const std::int64_t rows) {
  const int size = 1 << job.params.log2_sample;
  Pair<std::uint32_t> is_open{0, 0};
  std::vector<double> q(2 * rule.queries);
  for (int query = 0; query < rule.queries; ++query) {
    const Pair<int> ranks = bracket_ranks(rule.fraction(query, job.part.whole.row_length), size,
                                          job.tuning.bracket_deviations);
    is_open.lower |= (ranks.lower < 0 ? 1U : 0U) << query;
    is_open.upper |= (ranks.upper >= size ? 1U : 0U) << query;
    q[query] = clamp(ranks.lower / (size - 1.0), 0.0, 1.0);
    q[rule.queries + query] = clamp(ranks.upper / (size - 1.0), 0.0, 1.0);
  }

  // The keys are selected as integers. NaNs have the greatest key, so they sort last unless they
  // are skipped.
  const bool is_wide = size_of(job.problem.type) == 8;
  const DType type = is_wide ? DType::i64 : DType::i32;
  const std::int64_t sample_shape[] = {rows, size};
  const std::int64_t edge_shape[] = {2 * rule.queries, rows};
  QuantileArguments arguments{"kograd::mpi::select_edges",
                              rule.skip_nan,
                              make_tensor(job.params.message.in(job.memory), type, 2, sample_shape),
                              q,
                              make_tensor(job.params.edges.in(job.memory), type, 2, edge_shape),
                              {},
                              1,
                              {Method::nearest}};
  if (rule.skip_nan) {
    arguments.missing.fill = is_wide ? missing_key<std::int64_t>() : missing_key<std::int32_t>();
  }
  for_each_query_batch(arguments,
                       [&](const SelectProblem& problem) { job.backend.run_selection(problem); });
  return is_open;
}

}  // namespace kograd::impl::mpi
