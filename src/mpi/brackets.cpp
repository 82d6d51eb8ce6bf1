#include "mpi/brackets.hpp"

#include <vector>

namespace kograd::impl::distributed {

Pair<std::uint32_t> select_edges(SelectJob& job, const RankRule& rule, const std::int64_t rows) {
  const int size = 1 << job.plan.log2_sample;
  Pair<std::uint32_t> is_open{0, 0};
  std::vector<double> q(2 * rule.targets);
  for (int target = 0; target < rule.targets; ++target) {
    const Pair<int> ranks = bracket_ranks(rule.fraction(target, job.part.whole.row_length), size,
                                          job.tuning.bracket_deviations);
    is_open.lower |= (ranks.lower < 0 ? 1U : 0U) << target;
    is_open.upper |= (ranks.upper >= size ? 1U : 0U) << target;
    q[target] = clamp(ranks.lower / (size - 1.0), 0.0, 1.0);
    q[rule.targets + target] = clamp(ranks.upper / (size - 1.0), 0.0, 1.0);
  }

  // Keys are integers. Those of NaNs are the greatest, which is where they sort unless skipped.
  const bool is_wide = size_of(job.problem.type) == 8;
  const DType type = is_wide ? DType::i64 : DType::i32;
  const std::int64_t sample_shape[] = {rows, size};
  const std::int64_t edge_shape[] = {2 * rule.targets, rows};
  QuantileArguments arguments{"kograd::mpi::select_edges",
                              rule.skip_nan,
                              make_tensor(job.plan.message.in(job.memory), type, 2, sample_shape),
                              q,
                              make_tensor(job.plan.edges.in(job.memory), type, 2, edge_shape),
                              {},
                              1,
                              {Method::nearest}};
  if (rule.skip_nan) {
    arguments.missing.fill = is_wide ? missing_key<std::int64_t>() : missing_key<std::int32_t>();
  }
  for_each_turn(arguments, [&](const SelectProblem& problem) { job.backend.select(problem); });
  return is_open;
}

}  // namespace kograd::impl::distributed
