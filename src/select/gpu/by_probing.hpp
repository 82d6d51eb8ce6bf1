/// \file
/// The plain median of middle rows, held in registers and probed: by some lanes of a warp, or by a
/// team. One read, no workspace.
#pragma once

#include "primitives/team_group.hpp"
#include "select/gpu/median_rows.hpp"
#include "select/gpu/prober.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key, int Size>
struct ProbedRows {
  MedianRows<Key> io;

  template <class Group>
  KOGRAD_FUNCTION void select(const Group& group, const std::int64_t number,
                              Key* const scratch) const {
    constexpr int width = Group::Lanes::width;
    using Sizes = ProberSizes<width, Size>;
    const RowReader<Key>& reader = io.reader;
    const std::int64_t row = io.start(number);

    constexpr int lane_samples = Sizes::samples / width;
    Key sample[lane_samples] = {};
    if (group.warp() == 0) {
      const auto step = [&](const int i) {
        return sample_step(group.lanes().lane() + i * width, Sizes::log2_samples,
                           static_cast<std::uint32_t>(io.length()));
      };
      reader.gather(row, step, sample);
    }
    const Batch batch = lane_batch<Size>(group, io.length());
    Key keys[Size];
    reader.template load<width>(row, batch, keys);
    reader.encode(sample);
    put_nans_last(reader.codec, lane_samples, sample);
    const int lane_values = put_any_nans_last(group.lanes(), reader.codec, batch.count, keys);
    const int values = group.sum(lane_values);

    Prober<Group, Key, Size> prober(group, reader, row, keys, values, scratch);
    const Pair<Key> selected =
        prober.select(sample, io.rule.ranks(0, values), !io.rule.is_undefined(values, io.length()));
    io.write(group, number, values, selected, [&]() -> const Key(&)[Size] { return keys; });
  }
};

template <class Key, int Lanes, int Size>
struct ProbeByLanes {
  static constexpr int max_threads = gpu_tuning::register_team_size;
  static constexpr int min_teams = gpu_tuning::min_register_teams(Size * sizeof(Key));
  static constexpr int scratch_keys = ProberSizes<Lanes, Size>::scratch_keys;

  ProbedRows<Key, Size> rows;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int place = team.rank() / Lanes;
    rows.select(LaneGroup<typename Team::Warp, Lanes>(team.rank()),
                team.number() * (team.size() / Lanes) + place,
                reinterpret_cast<Key*>(team.scratch()) + place * scratch_keys);
  }
};

template <class Key>
struct ProbeByTeam {
  static constexpr int size = gpu_tuning::team_probe_keys(sizeof(Key));
  static constexpr int max_threads = gpu_tuning::max_team_probe_threads(sizeof(Key));
  static constexpr int min_teams = sizeof(Key) == 4 ? 2 : 1;
  /// Enough for the reductions, and then for the Prober of a warp of any width.
  static constexpr std::size_t group_bytes = team_group_scratch_bytes;
  static constexpr std::size_t scratch_bytes =
      group_bytes + ProberSizes<32, size>::scratch_keys * sizeof(Key);

  ProbedRows<Key, size> rows;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    rows.select(TeamGroup<Team>(team, team.scratch()), team.number(),
                reinterpret_cast<Key*>(team.scratch() + group_bytes));
  }
};

template <class Key, class Space>
void launch_probing(const Space& space, const SelectProblem& problem) {
  constexpr int width = Teams<Space>::Warp::width;
  const Device device = Teams<Space>::device(space);
  const std::int64_t length = problem.row_length();
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    using Kernel = ProbeByLanes<Key, Shape::lanes, Shape::size>;
    const int team_size = min(gpu_tuning::register_team_size, device.max_team_size);
    const int team_rows = team_size / Shape::lanes;
    Teams<Space>::launch(space, "kograd::select::probe_by_lanes",
                         {ceil_div(problem.row_count(), team_rows), team_size,
                          team_rows * Kernel::scratch_keys * sizeof(Key)},
                         Kernel{{MedianRows<Key>(problem)}});
  };
  if (length > max_lanes_length(problem.type, device)) {
    using Kernel = ProbeByTeam<Key>;
    const auto team_size = static_cast<int>(ceil_div(length, width * Kernel::size) * width);
    Teams<Space>::launch(space, "kograd::select::probe_by_team",
                         {problem.row_count(), team_size, Kernel::scratch_bytes},
                         Kernel{{MedianRows<Key>(problem)}});
  } else if constexpr (width == 1) {
    launch(RegisterShape<1, gpu_tuning::max_lane_key_bytes / sizeof(Key)>());
  } else if constexpr (sizeof(Key) == 4) {
    // Few lanes with many keys each, as a warp pays for the search once for all its rows.
    with_first_fit<RegisterShape<4, 48>, RegisterShape<8, 32>, RegisterShape<8, 48>,
                   RegisterShape<8, 64>, RegisterShape<16, 48>, RegisterShape<32, 32>,
                   RegisterShape<32, 48>, RegisterShape<32, 64>>(length, launch);
  } else {
    with_first_fit<RegisterShape<4, 32>, RegisterShape<8, 24>, RegisterShape<8, 32>,
                   RegisterShape<16, 24>, RegisterShape<16, 32>, RegisterShape<32, 24>,
                   RegisterShape<32, 32>>(length, launch);
  }
}

template <class Space>
void select_by_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) { launch_probing<decltype(key)>(space, problem); });
}

}  // namespace kograd::impl
