/// \file
/// Middle rows, held in the registers of a team, for any targets. One read, no workspace.
///
/// A Prober's steps mostly wait for each other, so the targets first get one *attempt* side by
/// side: a histogram gives a range of keys around each, the team collects what lies in it, and a
/// warp sorts that. Only targets whose range holds too many are then probed, one by one.
#pragma once

#include "primitives/team_group.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/prober.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/row_histogram.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key>
struct ProbeWithGuide {
  static constexpr int size = gpu_tuning::team_probe_keys(sizeof(Key));
  static constexpr int max_threads = gpu_tuning::max_team_probe_threads(sizeof(Key));
  static constexpr int registers = sizeof(Key) == 4 ? 96 : 128;
  static constexpr int room = gpu_tuning::guided_candidates;
  using Histogram = RowHistogram<Key, max_threads>;
  using ThreadBins = typename Histogram::ThreadBins;

  struct Attempt {
    KeyRange<Key> range;
    Pair<Key> selected;
    std::uint32_t collected;
    std::uint16_t steps[room];

    /// Padding shares the greatest key of an integer type, and must not be collected.
    KOGRAD_FUNCTION bool fits() const {
      return range.end - range.before <= room && range.keys.upper != missing_key<Key>();
    }
  };

  /// The histogram follows it.
  struct alignas(ThreadBins) Scratch {
    std::byte reductions[team_group_scratch_bytes];
    Key of_prober[ProberSizes<32, size>::scratch_keys];
    KeyBins<Key> bins;
    bool is_guided;
    Attempt attempts[RankRule::max_targets];
  };

  SelectJob<Key> job;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int width = Team::Warp::width;
    auto& scratch = *reinterpret_cast<Scratch*>(team.scratch());
    auto* const bins = reinterpret_cast<ThreadBins*>(team.scratch() + sizeof(Scratch));
    const TeamGroup<Team> group(team, scratch.reductions);
    const RowReader<Key>& reader = job.reader;
    const auto length = static_cast<int>(reader.length());
    const std::int64_t row = job.rows(team.number())[row_x];

    Key sample[ProberSizes<width, size>::samples / width] = {};
    const auto step = sample_steps<size>(group.lanes(), length);
    if (group.warp() == 0) {
      reader.gather(row, step, sample);
    }
    const Batch batch = lane_batch<size>(group, length);
    Key keys[size];
    reader.template load<width>(row, batch, keys);
    const std::int64_t mask_row = job.missing.any() ? job.rows(team.number())[row_mask] : 0;
    const LaneMask<size> dropped = job.missing.any() ? job.missing.drop(mask_row, batch, keys) : 0;
    if (group.warp() == 0) {
      job.to_sample(mask_row, step, sample);
      const KeyBins<Key> placed =
          Histogram::place_bins(group.lanes(), reader.codec, sample, team.size());
      // Among ties a probe or two find one target, while round numbers crowd a bank of the
      // histogram (15000 of 35 values: 0.58 ms against 0.85).
      const bool is_guided = job.rule.targets > 1 || count_equal_pairs(group.lanes(), sample) == 0;
      if (group.leads()) {
        scratch.bins = placed;
        scratch.is_guided = is_guided;
      }
    }
    bins[team.rank()] = {};
    // The barrier of this sum serves the two steps above too.
    const int values = group.sum(
        put_any_nans_last(group.lanes(), reader.codec, batch.count - popcount(dropped), keys));
    const bool undefined = job.is_undefined(values);
    const bool is_guided = scratch.is_guided && !undefined;
    if (is_guided) {
      const Histogram histogram(reader.codec, scratch.bins, team.size(), bins);
      histogram.count(group, team.rank(), keys);
      find_ranges(team, group, histogram, values, scratch);
      collect(group, keys, scratch);
      sort_collected(team, group, row, values, scratch);
    }

    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      const Attempt& attempt = scratch.attempts[target];
      const bool has_hit = is_guided && attempt.fits();
      if (has_hit && !job.result.wants_positions()) {
        continue;
      }
      const Pair<int> ranks = job.rule.ranks(target, values);
      Pair<Key> selected = has_hit ? attempt.selected : Pair<Key>{};
      if (!has_hit && !undefined) {
        Prober<TeamGroup<Team>, Key, size> prober(group, reader, row, keys, values,
                                                  scratch.of_prober);
        if (is_guided) {
          prober.restrict_to(attempt.range);
        }
        selected = prober.select(sample, ranks, true);
      }
      if (!has_hit && group.leads()) {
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

 private:
  /// Here and in `sort_collected`, each warp takes its own targets.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_ranges(const Team& team, const TeamGroup<Team>& group,
                                               const Histogram& histogram, const int values,
                                               Scratch& scratch) const {
    KOGRAD_NO_UNROLL
    for (int target = group.warp(); target < job.rule.targets;
         target += team.size() / Team::Warp::width) {
      const KeyRange<Key> range =
          histogram.around(group.lanes(), job.rule.ranks(target, values), values);
      if (group.lanes().leads()) {
        scratch.attempts[target].range = range;
        scratch.attempts[target].collected = 0;
      }
    }
    team.barrier();
  }

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void collect(const Group& group, const Key (&keys)[size],
                                           Scratch& scratch) const {
    KOGRAD_NO_UNROLL
    for (int target = 0; target < job.rule.targets; ++target) {
      Attempt& attempt = scratch.attempts[target];
      const LaneMask<size> inside = attempt.fits() ? mark_range(keys, attempt.range.keys) : 0;
      if (inside != 0) {
        list_steps<size>(group, inside,
                         attempt.steps + fetch_add(&attempt.collected, popcount(inside)));
      }
    }
    group.sync();
  }

  /// Writes the targets whose ranges fit.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort_collected(const Team& team, const TeamGroup<Team>& group,
                                                  const std::int64_t row, const int values,
                                                  Scratch& scratch) const {
    constexpr int width = Team::Warp::width;
    const auto& lanes = group.lanes();
    KOGRAD_NO_UNROLL
    for (int target = group.warp(); target < job.rule.targets; target += team.size() / width) {
      Attempt& attempt = scratch.attempts[target];
      if (!attempt.fits()) {
        continue;
      }
      Key candidates[room / width];
      sort_steps(lanes, job.reader, row, attempt.steps, static_cast<int>(attempt.collected),
                 candidates);
      const Pair<int> ranks = job.rule.ranks(target, values);
      const Pair<Key> selected{key_of_rank(lanes, candidates, ranks.lower - attempt.range.before),
                               key_of_rank(lanes, candidates, ranks.upper - attempt.range.before)};
      if (lanes.leads()) {
        attempt.selected = selected;
        job.write(job.rows(team.number()), target, values, selected);
      }
    }
    if (job.result.wants_positions()) {
      team.barrier();
    }
  }
};

template <class Space>
void select_by_guided_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) {
    using Kernel = ProbeWithGuide<decltype(key)>;
    static_assert(Kernel::max_threads * Kernel::size <= 1 << 16, "steps are kept in 16 bits");
    constexpr int width = Teams<Space>::Warp::width;
    const auto warps = static_cast<int>(ceil_div(problem.row_length(), width * Kernel::size));
    const std::size_t scratch_bytes =
        sizeof(typename Kernel::Scratch) + sizeof(typename Kernel::ThreadBins) * warps * width;
    Teams<Space>::launch(space, "kograd::select::guided_probing",
                         {problem.row_count(), warps * width, scratch_bytes},
                         Kernel{{problem, problem.elements()}});
  });
}

}  // namespace kograd::impl
