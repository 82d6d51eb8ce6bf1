/// \file
/// Long rows, each split over many teams: draw a bracket for each of a few targets, read the row
/// once to count it and store their survivors, and narrow among those in rounds.
///
/// If the bracket misses or the survivors overflow, the same rounds read the row instead, so the
/// host never waits to find out. Rows that are done leave a round at once.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/filter_positions.hpp"
#include "select/gpu/filter_rounds.hpp"
#include "select/gpu/filter_segments.hpp"
#include "select/gpu/filter_state.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl {

/// Clears all that the later kernels add to.
template <class Team, class Key>
KOGRAD_FUNCTION void start_task(const Team& team, const FilterJob<Key>& job,
                                const std::int64_t task, const Bracket<Key>& bracket) {
  for (int bin = team.rank(); bin < (1 << job.plan.log2_bins); bin += team.size()) {
    job.bins(task)[bin] = 0;
  }
  if (team.rank() == 0) {
    job.state(task) = {bracket, {}, {}, false, {}, 0};
  }
}

/// One team for each draw of each task. Several draws leave their brackets in the task's bins.
template <class Key>
struct DrawBrackets {
  static constexpr int max_threads = gpu_tuning::max_sample_team_size;
  static constexpr int registers = 64;

  FilterJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<Key> sample;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int log2_draws = job.plan.log2_draws;
    const std::int64_t task = team.number() >> log2_draws;
    const Draw draw{static_cast<int>(team.number() - (task << log2_draws)), log2_draws};
    const Bracket<Key> bracket =
        draw_bracket(team, scratch, job, job.rows(job.row_of(task)), job.target_of(task),
                     job.plan.sampling, sample.in(team.scratch()), draw);
    if (log2_draws == 0) {
      start_task(team, job, task, bracket);
    } else if (team.rank() == 0) {
      reinterpret_cast<Bracket<Key>*>(job.bins(task))[draw.number] = bracket;
    }
  }
};

/// One team for each task. Of the two middle ends on each side, it takes the outer.
template <class Key>
struct JoinBrackets {
  static constexpr int max_threads = gpu_tuning::stream_team_size;
  static constexpr int registers = 255;

  FilterJob<Key> job;
  Placed<Bracket<Key>> brackets;  ///< Those of the draws, and then the task's.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number();
    const int draws = 1 << job.plan.log2_draws;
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

template <class Key, bool Drops, class Space>
void launch_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                   std::byte* const workspace, const int first_target) {
  const FilterJob<Key> job(problem, problem.by_address, plan, workspace, first_target);
  const std::int64_t tasks = job.task_count();
  // The members of a braced list are evaluated in order, and each takes its place in `scratch`.
  const auto launch = [&](const char* label, const std::int64_t teams, const int team_size,
                          const auto& make_kernel) {
    WorkspaceLayout scratch(scratch_alignment);
    const auto kernel = make_kernel(scratch);
    Teams<Space>::launch(space, label, {teams, team_size, scratch.bytes()}, kernel);
  };

  launch("kograd::select::draw_brackets", tasks << plan.log2_draws, plan.sample_team_size,
         [&](WorkspaceLayout& scratch) {
           return DrawBrackets<Key>{job,
                                    {scratch, 2, gpu_tuning::log2_team_bins},
                                    scratch.add<Key>(1 << plan.sampling.log2_samples)};
         });
  if (plan.log2_draws > 0) {
    launch("kograd::select::join_brackets", tasks, plan.team_size, [&](WorkspaceLayout& scratch) {
      return JoinBrackets<Key>{job, scratch.add<Bracket<Key>>((1 << plan.log2_draws) + 1)};
    });
  }
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << plan.log2_across);
  const auto filter = [&](auto targets) {
    launch("kograd::select::filter", tiles * plan.segments, plan.team_size,
           [&](WorkspaceLayout& scratch) {
             return FilterSegments<Key, Drops, decltype(targets)::value>(job, tiles, scratch);
           });
  };
  if (job.targets.value() == 1) {
    filter(std::integral_constant<int, 1>());
  } else {
    filter(std::integral_constant<int, gpu_tuning::max_filter_targets>());
  }
  if (plan.log2_parts == 0) {
    launch("kograd::select::narrow_alone", tasks, plan.round_team_size,
           [&](WorkspaceLayout& scratch) {
             return NarrowAlone<Key, Drops>{job, {scratch, 1, gpu_tuning::log2_team_bins}};
           });
  }
  const int rounds = plan.log2_parts == 0 ? 0 : narrowing_rounds(problem.type, plan.log2_bins);
  for (int round = 0; round < rounds; ++round) {
    launch("kograd::select::narrow_round", tasks << plan.log2_parts, plan.round_team_size,
           [&](WorkspaceLayout& scratch) {
             return NarrowRound<Key, Drops>{job,
                                            {scratch, 1, plan.log2_bins},
                                            scratch.add<std::uint64_t>(1),
                                            scratch.add<std::uint64_t>(1 << plan.log2_bins),
                                            round == 0};
           });
  }
  if (problem.index == nullptr) {
    return;
  }
  const int team_warps = plan.team_size / Teams<Space>::Warp::width;
  launch("kograd::select::count_ties", ceil_div(tasks * plan.segments, team_warps), plan.team_size,
         [&](WorkspaceLayout& /*scratch*/) {
           return CountTies<Key, Drops>{job, indexer_of(problem.by_address, element_position),
                                        is_in_position_order(problem)};
         });
  launch("kograd::select::find_position", 2 * tasks, plan.team_size, [&](WorkspaceLayout& scratch) {
    return FindPosition<Key, Drops>{{problem, problem.by_position, plan, workspace, first_target},
                                    indexer_of(problem.by_position, element_position),
                                    {scratch, 1, gpu_tuning::log2_team_bins},
                                    scratch.add<Bin>(1)};
  });
}

template <class Space>
void select_by_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                      std::byte* const workspace) {
  for (int first = 0; first < problem.rule.targets; first += plan.targets) {
    with_key_and_drops(problem, [&](auto key, auto drops) {
      launch_filter<decltype(key), decltype(drops)::value>(space, problem, plan, workspace, first);
    });
  }
}

}  // namespace kograd::impl
