/// \file
/// Middle rows, held in the registers of a team, for any targets. One read, no workspace.
///
/// A Prober's steps mostly wait for each other, so several targets first get one *attempt* side by
/// side: a histogram guesses a range of keys around each, the team collects what lies in it, and a
/// warp sorts that. Only targets whose range missed or overflowed are then probed, one by one.
#pragma once

#include "select/gpu/add_up.hpp"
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
  static constexpr int room = gpu_tuning::guided_candidates;
  using Sizes = ProberSizes<32, size>;
  static_assert(max_threads * RankGuide<Key>::bins_per_thread <= RankGuide<Key>::max_bins);

  struct Attempt {
    Pair<Key> keys;  ///< The range; once `has_hit`, the keys of the target.
    std::uint32_t below;
    std::uint32_t inside;
    std::uint16_t steps[room];
    bool has_hit;
  };

  struct Scratch {
    alignas(8) std::byte reductions[team_group_scratch_bytes];
    Key of_prober[Sizes::scratch_keys];
    Pair<Key> core;  ///< The second least and the second greatest of a sample.
    std::uint32_t counts[max_threads * RankGuide<Key>::bins_per_thread + 1];
    Attempt attempts[RankRule::max_targets];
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
    const bool is_guided = job.rule.targets > 1;

    using Sample = ProberSizes<width, size>;
    Key sample[Sample::samples / width] = {};
    const auto step = [&](const int i) {
      return sample_step(group.lanes().lane() + i * width, Sample::log2_samples,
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
      if (is_guided) {
        find_core(group.lanes(), sample, valid, scratch.core);
      }
    }
    RankGuide<Key>::clear(team.rank(), scratch.counts);
    // The barrier of this sum serves the two steps above too.
    const int values = group.sum(
        put_any_nans_last(group.lanes(), reader.codec, batch.count - popcount(dropped), keys));
    const bool undefined = job.is_undefined(values);
    if (is_guided && !undefined) {
      guess_ranges(team, group, keys, values, scratch);
      collect(group, keys, scratch);
      sort_collected(team, group, row, values, scratch);
    }

    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      const bool has_hit = is_guided && !undefined && scratch.attempts[target].has_hit;
      if (has_hit && !job.result.wants_positions()) {
        continue;
      }
      const Pair<int> ranks = job.rule.ranks(target, values);
      Pair<Key> selected = has_hit ? scratch.attempts[target].keys : Pair<Key>{};
      if (!has_hit) {
        Prober<TeamGroup<Team>, Key, size> prober(group, reader, row, keys, values,
                                                  scratch.of_prober);
        selected = prober.select(sample, ranks, !undefined);
        if (group.leads()) {
          job.write(job.rows(team.number()), target, values, selected);
        }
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

 private:
  template <class Lanes, int PerLane>
  KOGRAD_FUNCTION static void find_core(const Lanes& lanes, Key (&sample)[PerLane], const int valid,
                                        Pair<Key>& core) {
    sort_group(lanes, sample);
    const int outer = valid > 3 ? 1 : 0;
    const Pair<Key> found{key_of_rank(lanes, sample, outer),
                          key_of_rank(lanes, sample, max(valid - 1 - outer, 0))};
    if (lanes.leads()) {
      core = found;
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void guess_ranges(const Team& team, const TeamGroup<Team>& group,
                                                const Key (&keys)[size], const int values,
                                                Scratch& scratch) const {
    const KeyCodec<Key>& codec = job.reader.codec;
    const RankGuide<Key> guide(codec, scratch.core, team.size(), scratch.counts);
    guide.count(group, team.rank(), keys);
    // Padding shares the greatest key of an integer type, and must not be collected.
    const Key greatest = min<Key>(codec.greatest, missing_key<Key>() - 1);
    for (int target = team.rank(); target < job.rule.targets; target += team.size()) {
      const Pair<int> ranks = job.rule.ranks(target, values);
      const Pair<int> outer{ranks.lower - room / 3, ranks.upper + room / 3};
      const Pair<Key> guess{guide.key_near(outer.lower), guide.key_near(outer.upper)};
      const Key low = outer.lower < 0 ? codec.least : clamp(guess.lower, codec.least, greatest);
      Attempt& attempt = scratch.attempts[target];
      attempt.keys = {low, outer.upper >= values ? greatest : clamp(guess.upper, low, greatest)};
      attempt.below = 0;
      attempt.inside = 0;
    }
    team.barrier();
  }

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void collect(const Group& group, const Key (&keys)[size],
                                           Scratch& scratch) const {
    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      Attempt& attempt = scratch.attempts[target];
      const Pair<Key> range = attempt.keys;
      const auto below = mark_if<size>([&](const int i) { return keys[i] < range.lower; });
      auto inside = mark_if<size>([&](const int i) { return keys[i] <= range.upper; }) & ~below;
      add_up(group.lanes(), popcount(below), attempt.below);
      std::uint32_t place = inside != 0 ? fetch_add(&attempt.inside, popcount(inside)) : 0;
      for (; inside != 0 && place < room; inside &= inside - 1) {
        attempt.steps[place++] =
            static_cast<std::uint16_t>(lane_batch<size>(group, 0).step(lowest_bit(inside)));
      }
    }
    group.sync();
  }

  /// Each warp takes its own targets, and writes those that it finds.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort_collected(const Team& team, const TeamGroup<Team>& group,
                                                  const std::int64_t row, const int values,
                                                  Scratch& scratch) const {
    constexpr int width = Team::Warp::width;
    const auto& lanes = group.lanes();
    KOGRAD_NO_UNROLL
    for (int target = group.warp(); target < job.rule.targets; target += team.size() / width) {
      Attempt& attempt = scratch.attempts[target];
      const auto inside = static_cast<int>(attempt.inside);
      const Pair<int> in_row = job.rule.ranks(target, values);
      const Pair<int> ranks{in_row.lower - static_cast<int>(attempt.below),
                            in_row.upper - static_cast<int>(attempt.below)};
      const bool has_hit = inside <= room && ranks.lower >= 0 && ranks.upper < inside;
      if (has_hit) {
        Key candidates[room / width];
        sort_steps(lanes, job.reader, row, attempt.steps, inside, candidates);
        const Pair<Key> selected{key_of_rank(lanes, candidates, ranks.lower),
                                 key_of_rank(lanes, candidates, ranks.upper)};
        if (lanes.leads()) {
          attempt.keys = selected;
          job.write(job.rows(team.number()), target, values, selected);
        }
      }
      if (lanes.leads()) {
        attempt.has_hit = has_hit;
      }
    }
    team.barrier();
  }
};

template <class Space>
void select_by_guided_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) {
    using Kernel = ProbeWithGuide<decltype(key)>;
    static_assert(Kernel::max_threads * Kernel::size <= 1 << 16, "steps are kept in 16 bits");
    constexpr int width = Teams<Space>::Warp::width;
    const auto warps = static_cast<int>(ceil_div(problem.row_length(), width * Kernel::size));
    Teams<Space>::launch(space, "kograd::select::guided_probing",
                         {problem.row_count(), warps * width, sizeof(typename Kernel::Scratch)},
                         Kernel{{problem, problem.elements()}});
  });
}

}  // namespace kograd::impl
