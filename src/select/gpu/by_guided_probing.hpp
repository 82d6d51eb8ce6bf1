/// \file
/// Middle rows, held in the registers of a team, for any targets. One histogram aims the probes of
/// all, so each usually needs two. One read, no workspace.
#pragma once

#include "select/gpu/job.hpp"
#include "select/gpu/prober.hpp"
#include "select/gpu/rank_guide.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key>
struct ProbeWithGuide {
  static constexpr int size = gpu_tuning::team_probe_keys(sizeof(Key));
  static constexpr int max_threads = gpu_tuning::max_team_probe_threads(sizeof(Key));
  static constexpr int min_teams = sizeof(Key) == 4 ? 2 : 1;
  using Sizes = ProberSizes<32, size>;

  struct Scratch {
    alignas(8) std::byte reductions[team_group_scratch_bytes];
    Key candidates[Sizes::scratch_keys];
    Pair<Key> core;  ///< The second least and the second greatest of a sample.
    std::uint32_t counts[max_threads * RankGuide<Key>::bins_per_thread + 1];
  };

  SelectJob<Key> job;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int width = Team::Warp::width;
    auto& scratch = *reinterpret_cast<Scratch*>(team.scratch());
    const TeamGroup<Team> group(team, scratch.reductions);
    const RowReader<Key>& reader = job.reader;
    const auto length = static_cast<int>(reader.length());
    const std::int64_t row = job.rows(team.number())[row_x];

    Key sample[Sizes::samples / width] = {};
    const auto step = [&](const int i) {
      return sample_step(group.lanes().lane() + i * width, Sizes::log2_samples,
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
      const int valid = group.lanes().sum(popcount(job.to_sample(mask_row, step, sample)));
      sort_group(group.lanes(), sample);
      const Pair<Key> core{key_of_rank(group.lanes(), sample, valid > 3 ? 1 : 0),
                           key_of_rank(group.lanes(), sample, max(valid - (valid > 3 ? 2 : 1), 0))};
      if (group.leads()) {
        scratch.core = core;
      }
    }
    RankGuide<Key>::clear(team.rank(), scratch.counts);
    // The barrier of this sum serves the two steps above too.
    const int values = group.sum(
        put_any_nans_last(group.lanes(), reader.codec, batch.count - popcount(dropped), keys));
    const RankGuide<Key> guide(reader.codec, scratch.core, team.size(), scratch.counts);
    guide.count(group, team.rank(), keys);

    const bool undefined = job.is_undefined(values);
    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      const Pair<int> ranks = job.rule.ranks(target, values);
      Pair<Key> selected{};
      if (!undefined) {
        using Search = Prober<TeamGroup<Team>, Key, size>;
        selected =
            Search(group, reader, row, keys, values, scratch.candidates).select(guide, ranks);
      }
      // Each by another warp, if there are as many, so that none falls far behind.
      const bool writes = team.rank() == (target + 1) * width % team.size();
      if (writes) {
        job.write(job.rows(team.number()), target, values, selected);
      }
      if (job.result.wants_positions()) {
        const Pair<int> positions = find_positions(group, keys, dropped, length, job.rule.skip_nan,
                                                   undefined, selected, ranks);
        if (writes) {
          job.result.write_positions(job.result.of_target(job.rows(team.number()), target),
                                     {positions.lower, positions.upper});
        }
      }
    }
  }
};

template <class Space>
void select_by_guided_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) {
    using Kernel = ProbeWithGuide<decltype(key)>;
    constexpr int width = Teams<Space>::Warp::width;
    const auto warps = static_cast<int>(ceil_div(problem.row_length(), width * Kernel::size));
    Teams<Space>::launch(space, "kograd::select::guided_probing",
                         {problem.row_count(), warps * width, sizeof(typename Kernel::Scratch)},
                         Kernel{{problem, problem.elements()}});
  });
}

}  // namespace kograd::impl
