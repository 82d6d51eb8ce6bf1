/// \file
/// Middle rows, held in the registers of a team and probed for each target in turn. One read, no
/// workspace.
#pragma once

#include "primitives/team_group.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/prober.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key>
struct SelectByProbing {
  static constexpr int size = gpu_tuning::team_probe_keys(sizeof(Key));
  static constexpr int max_threads = gpu_tuning::max_team_probe_threads(sizeof(Key));
  static constexpr int min_teams = sizeof(Key) == 4 ? 2 : 1;
  static constexpr std::size_t scratch_bytes = team_group_scratch_bytes + sizeof(ProbeScratch<Key>);

  SelectJob<Key> job;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int width = Team::Warp::width;
    const TeamGroup<Team> group(team, team.scratch());
    auto& scratch =
        *reinterpret_cast<ProbeScratch<Key>*>(team.scratch() + team_group_scratch_bytes);
    const RowReader<Key>& reader = job.reader;
    const auto length = static_cast<int>(reader.length());
    const std::int64_t row = job.rows(team.number())[row_x];

    Key sample[probe_samples / width] = {};
    const auto step = [&](const int i) {
      return sample_step(group.lanes().lane() + i * width, log2_probe_samples,
                         static_cast<std::uint32_t>(length));
    };
    if (group.warp() == 0) {
      reader.gather(row, step, sample);
    }
    const Batch batch = lane_batch<size>(group, length);
    Key keys[size];
    reader.template load<width>(row, batch, keys);
    const std::int64_t mask_row = job.missing.any() ? job.rows(team.number())[row_mask] : 0;
    const LaneMask<size> dropped = job.missing.any() ? job.missing.drop(mask_row, batch, keys) : 0;
    if (group.warp() == 0) {
      const int samples = group.lanes().sum(popcount(job.to_sample(mask_row, step, sample)));
      sort_to_scratch(group.lanes(), sample, scratch.sample);
      if (group.leads()) {
        scratch.samples = samples;
      }
    }
    // The barrier of this sum also publishes the sample.
    const int values = group.sum(
        put_any_nans_last(group.lanes(), reader.codec, batch.count - popcount(dropped), keys));

    const bool undefined = job.is_undefined(values);
    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      const Pair<int> ranks = job.rule.ranks(target, values);
      Pair<Key> selected{};
      if (!undefined) {
        selected = Prober<Team, Key, size>(group, reader, row, keys, values, scratch).select(ranks);
      }
      if (group.leads()) {
        job.write(job.rows(team.number()), target, values, selected);
      }
      if (job.result.wants_positions()) {
        const Pair<int> positions = find_positions(group, keys, dropped, length, job.rule.skip_nan,
                                                   undefined, selected, ranks);
        if (group.leads()) {
          job.result.write_positions(job.result.of_target(job.rows(team.number()), target),
                                     {positions.lower, positions.upper});
        }
      }
    }
  }
};

template <class Space>
void select_by_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) {
    using Kernel = SelectByProbing<decltype(key)>;
    constexpr int width = Teams<Space>::Warp::width;
    const auto warps = static_cast<int>(ceil_div(problem.row_length(), width * Kernel::size));
    Teams<Space>::launch(space, "kograd::select::probing",
                         {problem.row_count(), warps * width, Kernel::scratch_bytes},
                         Kernel{{problem, problem.elements()}});
  });
}

}  // namespace kograd::impl
