#include "mpi/job.hpp"

#include "core/axes.hpp"
#include "core/tensor.hpp"
#include "mpi/facts.hpp"
#include "select/sampling.hpp"

#include <cstdlib>
#include <type_traits>

namespace kograd::impl::mpi {
namespace {

/// Whether the first kept axis is closer in memory than the last.
bool is_column_major(const Tensor& x, const AxisSet reduced) {
  std::int64_t first = 0;
  std::int64_t last = 0;
  for (int axis = 0; axis < x.shape.rank; ++axis) {
    if (!reduced[axis] && x.shape.extents[axis] > 1) {
      last = std::abs(x.strides[axis]);
      first = first == 0 ? last : first;
    }
  }
  return first < last;
}

}  // namespace

void Job::combine(const Combine how, Word* const words, const std::int64_t count) {
  if (backend.is_host()) {
    communicator.combine(how, words, count);
    return;
  }
  const std::size_t bytes = count * sizeof(Word);
  communicator.attempt([&] { backend.download(host_words_.data(), words, bytes); });
  communicator.combine(how, host_words_.data(), count);
  communicator.attempt([&] { backend.upload(words, host_words_.data(), bytes); });
}

void Job::find_part(const char* op, const Tensor* x, const Axes& axes) {
  // All ranks must visit the rows in the same order. They take the one that suits most of the
  // elements.
  Word length = 0;
  Word column_major_length = 0;
  communicator.attempt([&] {
    if (x != nullptr) {
      const AxisSet reduced = resolve_axes(op, axes, x->shape);
      length = element_count(reduce_shape(x->shape, ~reduced, false));
      column_major_length = is_column_major(*x, reduced) ? length : 0;
    }
  });
  Word sums[] = {length, column_major_length, backend.is_host() ? Word{0} : Word{1}};
  Word before = length;
  communicator.combine(Combine::sum, sums, 3);
  communicator.combine(Combine::exclusive_sum, &before, 1);
  part = {{static_cast<std::int64_t>(before), static_cast<std::int64_t>(length)},
          {static_cast<std::int64_t>(sums[0]), sums[1] > sums[0] / 2},
          communicator.size(),
          sums[2] != 0};
}

void Job::reserve(const Params& params) {
  memory = backend.reserve(params.bytes);
  host_words_.resize(backend.is_host() ? 0 : params.sent_words);
}

template <class Arguments>
SelectJob::SelectJob(const Arguments& arguments, MPI_Comm comm, Backend& backend,
                     const Tuning& tuning)
    : Job(arguments.op, comm, backend, tuning) {
  if constexpr (std::is_same_v<Arguments, QuantileArguments>) {
    q_ = &arguments.q;
  }
  find_part(arguments.op, &arguments.x, arguments.axes);
  Facts facts;
  communicator.attempt([&] {
    problem = make_problem(arguments, part.whole);
    facts = facts_of(arguments, problem);
  });
  communicator.attempt([&] {
    if (problem.row_count() != 0) {
      params = select_params(problem, part, tuning, processor());
      reserve(params);
    }
  });
  communicator.agree(facts);
}

std::size_t SelectJob::query_batches() const {
  return q_ == nullptr ? 1 : ceil_div(q_->values().size(), RankRule::max_queries);
}

SelectProblem SelectJob::query_batch(const std::size_t number) const {
  return q_ == nullptr ? problem : with_queries_from(problem, *q_, number * RankRule::max_queries);
}

Pair<std::uint32_t> SelectJob::select_edges(const RankRule& rule, const std::int64_t rows) {
  const int size = 1 << params.log2_sample;
  Pair<std::uint32_t> is_open{0, 0};
  std::vector<double> q(2 * rule.queries);
  for (int query = 0; query < rule.queries; ++query) {
    const Pair<int> ranks =
        bracket_ranks(rule.fraction(query, part.whole.row_length), size, tuning.bracket_deviations);
    is_open.lower |= (ranks.lower < 0 ? 1U : 0U) << query;
    is_open.upper |= (ranks.upper >= size ? 1U : 0U) << query;
    q[query] = clamp(ranks.lower / (size - 1.0), 0.0, 1.0);
    q[rule.queries + query] = clamp(ranks.upper / (size - 1.0), 0.0, 1.0);
  }

  // The keys are selected as integers. NaNs have the greatest key, so they sort last unless they
  // are skipped.
  const bool is_wide = size_of(problem.type) == 8;
  const DType type = is_wide ? DType::i64 : DType::i32;
  const std::int64_t sample_shape[] = {rows, size};
  const std::int64_t edge_shape[] = {2 * rule.queries, rows};
  QuantileArguments arguments{"kograd::mpi::select_edges",
                              rule.skip_nan,
                              make_tensor(params.message.in(memory), type, 2, sample_shape),
                              q,
                              make_tensor(params.edges.in(memory), type, 2, edge_shape),
                              {},
                              1,
                              {Method::nearest}};
  if (rule.skip_nan) {
    arguments.missing.fill = is_wide ? missing_key<std::int64_t>() : missing_key<std::int32_t>();
  }
  for_each_query_batch(arguments,
                       [&](const SelectProblem& edges) { backend.run_selection(edges); });
  return is_open;
}

template <class Arguments>
GradJob::GradJob(const Arguments& arguments, MPI_Comm comm, Backend& backend, const Tuning& tuning)
    : Job(arguments.op, comm, backend, tuning) {
  const bool is_wanted = arguments.x_grad.store != Gradient::Store::skip;
  find_part(arguments.op, is_wanted ? &arguments.x_grad.tensor : nullptr, arguments.axes);
  Facts facts;
  communicator.attempt([&] {
    problem = make_problem(arguments);
    facts = facts_of(arguments, problem);
  });
  // Which positions are in range depends on the parts of all ranks, so those must pass their checks
  // first.
  communicator.agree(facts);
  communicator.attempt([&] {
    if (problem.row_count() == 0) {
      return;
    }
    backend.check_entries(whole_problem());
    params = grad_params(problem, processor());
    reserve(params);
    if constexpr (std::is_same_v<Arguments, QuantileGradArguments>) {
      if (problem.quantiles.is_long()) {
        const std::vector<GradQuery> queries = sort_queries(arguments.q);
        backend.upload(params.queries.in(memory), queries.data(),
                       queries.size() * sizeof(GradQuery));
        problem.quantiles.many = params.queries.in(memory);
      }
    }
  });
}

GradProblem GradJob::whole_problem() const {
  GradProblem whole = problem;
  whole.by_position.size = part.whole.row_length;
  return whole;
}

template SelectJob::SelectJob(const MedianArguments&, MPI_Comm, Backend&, const Tuning&);
template SelectJob::SelectJob(const QuantileArguments&, MPI_Comm, Backend&, const Tuning&);
template SelectJob::SelectJob(const KthValueArguments&, MPI_Comm, Backend&, const Tuning&);
template GradJob::GradJob(const MedianGradArguments&, MPI_Comm, Backend&, const Tuning&);
template GradJob::GradJob(const QuantileGradArguments&, MPI_Comm, Backend&, const Tuning&);
template GradJob::GradJob(const KthValueGradArguments&, MPI_Comm, Backend&, const Tuning&);

}  // namespace kograd::impl::mpi
