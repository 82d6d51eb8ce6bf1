/// \file
/// Sample select, as in Floyd and Rivest's algorithm, for long rows that many teams share.
///
/// A sample of the row gives a bracket for each query: two keys that very likely enclose the
/// answer. One read of the row counts the keys below each bracket, and stores those inside it, the
/// *candidates*, in the workspace. Radix select among the candidates then finds the answer.
///
/// If a bracket misses, or its candidates overflow their buffer, the same radix passes read the row
/// instead. That is decided on the device, so the host never waits. A pass returns at once for a
/// row that is done.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/sample_select_filter.hpp"
#include "select/gpu/sample_select_passes.hpp"
#include "select/gpu/sample_select_positions.hpp"
#include "select/gpu/sample_select_state.hpp"

namespace kograd::impl::select::gpu {

/// Stores the bracket of a task, and clears everything that the later kernels add to.
template <class Team, class Key>
KOGRAD_FUNCTION void start_task(const Team& team, const SampleSelectJob<Key>& job,
                                const std::int64_t task, const Bracket<Key>& bracket) {
  for (int bin = team.rank(); bin < (1 << job.params.log2_bins); bin += team.size()) {
    job.bins(task)[bin] = 0;
  }
  if (team.rank() == 0) {
    job.state(task) = {bracket, {}, {}, false, {}, 0};
  }
}

/// One team draws each sample of each task. If a task has several samples, their brackets are left
/// in its bins for JoinBrackets.
template <class Key>
struct DrawBrackets {
  static constexpr int max_threads = tuning::max_sample_team_size;
  static constexpr int registers = 64;

  // What `sample_select_params` reserves beside the sample.
  static_assert(SearchScratch<Key>::max_bytes(2, 1 << tuning::log2_team_bins) <=
                tuning::search_scratch_bytes);

  SampleSelectJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<Key> sample;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int log2_draws = job.params.log2_draws;
    const std::int64_t task = team.number() >> log2_draws;
    const SampleId draw{static_cast<int>(team.number() - (task << log2_draws)), log2_draws};
    const Bracket<Key> bracket =
        draw_bracket(team, scratch, job, job.rows(job.row_of(task)), job.query_of(task),
                     job.params.sampling, sample.in(team.scratch()), draw);
    if (log2_draws == 0) {
      start_task(team, job, task, bracket);
    } else if (team.rank() == 0) {
      reinterpret_cast<Bracket<Key>*>(job.bins(task))[draw.number] = bracket;
    }
  }
};

/// One team for each task joins the brackets of its samples. Each end is the median of their ends;
/// of the two middle ones it takes the outer.
template <class Key>
struct JoinBrackets {
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = 255;

  SampleSelectJob<Key> job;
  Placed<Bracket<Key>> brackets;  ///< Those of the samples, followed by the joined one.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number();
    const int draws = 1 << job.params.log2_draws;
    Bracket<Key>* const drawn = brackets.in(team.scratch());
    for (int i = team.rank(); i < draws; i += team.size()) {
      drawn[i] = reinterpret_cast<const Bracket<Key>*>(job.bins(task))[i];
    }
    team.barrier();
    Bracket<Key>& joined = drawn[draws];
    for (int i = team.rank(); i < draws; i += team.size()) {
      Pair<int> further_out{0, 0};
      bool counts_ties = false;
      for (int j = 0; j < draws; ++j) {
        const Bracket<Key> other = drawn[j];
        further_out.lower +=
            other.low < drawn[i].low || (other.low == drawn[i].low && j < i) ? 1 : 0;
        further_out.upper +=
            other.high > drawn[i].high || (other.high == drawn[i].high && j < i) ? 1 : 0;
        counts_ties = counts_ties || other.counts_ties;
      }
      if (further_out.lower == draws / 2 - 1) {
        joined.low = drawn[i].low;
        joined.counts_ties = counts_ties;
      }
      if (further_out.upper == draws / 2 - 1) {
        joined.high = drawn[i].high;
      }
    }
    team.barrier();
    start_task(team, job, task, joined);
  }
};

template <class Key, bool HasMissing, class Space>
void launch_sample_select(const Space& space, const SelectProblem& problem,
                          const SampleSelectParams& params, std::byte* const workspace,
                          const int first_query) {
  const SampleSelectJob<Key> job(problem, problem.by_address, params, workspace, first_query);
  const std::int64_t tasks = job.task_count();
  // The members of a braced list are evaluated in order, so each takes the next part of `scratch`.
  const auto launch = [&](const char* label, const std::int64_t teams, const int team_size,
                          const auto& make_kernel) {
    WorkspaceLayout scratch(scratch_alignment);
    const auto kernel = make_kernel(scratch);
    Teams<Space>::launch(space, label, {teams, team_size, scratch.bytes()}, kernel);
  };

  launch("kograd::select::draw_brackets", tasks << params.log2_draws, params.sample_team_size,
         [&](WorkspaceLayout& scratch) {
           return DrawBrackets<Key>{job,
                                    {scratch, 2, tuning::log2_team_bins},
                                    scratch.add<Key>(1 << params.sampling.log2_samples)};
         });
  if (params.log2_draws > 0) {
    launch("kograd::select::join_brackets", tasks, params.team_size, [&](WorkspaceLayout& scratch) {
      return JoinBrackets<Key>{job, scratch.add<Bracket<Key>>((1 << params.log2_draws) + 1)};
    });
  }
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << params.log2_tile_rows);
  const auto filter = [&](auto queries) {
    launch("kograd::select::filter", tiles * params.segments, params.team_size,
           [&](WorkspaceLayout& scratch) {
             return FilterSegments<Key, HasMissing, decltype(queries)::value>(job, tiles, scratch);
           });
  };
  if (job.queries.value() == 1) {
    filter(std::integral_constant<int, 1>());
  } else {
    filter(std::integral_constant<int, tuning::max_filter_queries>());
  }
  if (params.log2_parts == 0) {
    launch(
        "kograd::select::narrow_alone", tasks, params.round_team_size,
        [&](WorkspaceLayout& scratch) {
          return RadixPassesInOneTeam<Key, HasMissing>{job, {scratch, 1, tuning::log2_team_bins}};
        });
  }
  const int rounds = params.log2_parts == 0 ? 0 : max_radix_passes(problem.type, params.log2_bins);
  for (int round = 0; round < rounds; ++round) {
    launch("kograd::select::narrow_round", tasks << params.log2_parts, params.round_team_size,
           [&](WorkspaceLayout& scratch) {
             return RadixPass<Key, HasMissing>{job,
                                               {scratch, 1, params.log2_bins},
                                               scratch.add<std::uint64_t>(1),
                                               scratch.add<std::uint64_t>(1 << params.log2_bins),
                                               round == 0};
           });
  }
  if (problem.index == nullptr) {
    return;
  }
  const int team_warps = params.team_size / Teams<Space>::Warp::width;
  launch("kograd::select::count_ties", ceil_div(tasks * params.segments, team_warps),
         params.team_size, [&](WorkspaceLayout& /*scratch*/) {
           return CountTies<Key, HasMissing>{job, indexer_of(problem.by_address, element_position),
                                             is_in_position_order(problem)};
         });
  launch("kograd::select::find_position", 2 * tasks, params.team_size,
         [&](WorkspaceLayout& scratch) {
           return FindPosition<Key, HasMissing>{
               {problem, problem.by_position, params, workspace, first_query},
               indexer_of(problem.by_position, element_position),
               {scratch, 1, tuning::log2_team_bins},
               scratch.add<Bin>(1)};
         });
}

template <class Space>
void sample_select(const Space& space, const SelectProblem& problem,
                   const SampleSelectParams& params, std::byte* const workspace) {
  for (int first = 0; first < problem.rule.queries; first += params.queries) {
    with_key_and_missing(problem, [&](auto key, auto has_missing) {
      launch_sample_select<decltype(key), decltype(has_missing)::value>(space, problem, params,
                                                                        workspace, first);
    });
  }
}

}  // namespace kograd::impl::select::gpu
