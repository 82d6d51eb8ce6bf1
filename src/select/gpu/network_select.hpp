/// \file
/// Selection by a sorting network, for the plain median of short rows. One or two lanes hold a row
/// in registers. Each half of the row is sorted, and the middle is found from the two halves
/// without merging them. It reads x once, needs no workspace, and takes the same time on all data.
#pragma once

#include "select/gpu/median_rows.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/staging.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl::select::gpu {

/// `Width` lanes share a row, and each holds `Size` keys. If `Staged`, a warp loads its rows
/// together and transposes them in shared memory.
template <class Key, int Width, int Size, bool Staged>
struct NetworkSelect {
  static constexpr int max_threads = tuning::register_team_size;
  static constexpr int registers = sizeof(Key) == 4 && Width == 1 && Size > 32 && !Staged
                                       ? tuning::wide_network_registers
                                       : tuning::registers_with_keys(Size * sizeof(Key));
  static constexpr int scratch_keys_per_thread = Size + 1;

  MedianRows<Key> io;
  Staging<Key, Width, Size> staging;
  Exchange<Key> exchange;

  explicit NetworkSelect(const SelectProblem& problem) : io(problem), staging(io.length()) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const LaneGroup<Warp, Width> group(team.rank());
    const std::int64_t number = team.number() * (team.size() / Width) + team.rank() / Width;
    const Batch batch = lane_batch<Size>(group, io.length());

    // The network loses the order of the keys, so if positions are wanted, a copy is kept in shared
    // memory.
    Key* const scratch = reinterpret_cast<Key*>(team.scratch());
    Key* const saved = scratch + team.rank() * scratch_keys_per_thread;
    const Key* staged = nullptr;
    Key keys[Size];
    if constexpr (Staged) {
      const int warp_lane = LaneGroup<Warp>(team.rank()).lane();
      staged =
          staging.template stage<Warp>(io.rows, io.reader, warp_lane, number - warp_lane / Width,
                                       saved - warp_lane * scratch_keys_per_thread, keys);
      staging.fetch(io.reader, staged, batch.count, keys);
    } else {
      io.reader.template load<Width>(io.start(number), batch, keys);
      if (io.result.wants_positions()) {
        KOGRAD_UNROLL
        for (int i = 0; i < Size; ++i) {
          saved[i] = keys[i];
        }
      }
    }

    int values = 0;
    const Pair<Key> selected = select_middle(group, batch.count, keys, values);
    io.write(group, number, values, selected, [&]() -> const Key(&)[Size] {
      if constexpr (Staged) {
        staging.fetch(io.reader, staged, batch.count, keys);
      } else {
        KOGRAD_UNROLL
        for (int i = 0; i < Size; ++i) {
          keys[i] = saved[i];
        }
      }
      put_nans_last(io.reader.codec, batch.count, keys);
      return keys;
    });
  }

 private:
  /// NaNs and padding are replaced by the greatest and the least key alternately. That keeps the
  /// middle of the values on the two middle wires, so a few sizes of network serve every length and
  /// every number of NaNs.
  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION Pair<Key> select_middle(const Group& group, const int count,
                                                      Key (&keys)[Size], int& values) const {
    // Two lanes start with opposite fillers, so that if both use an odd number, those cancel.
    Key filler = group.lane() == 0 ? missing_key<Key>() : least_key<Key>();
    int fillers = 0;
    const auto fill = [&](const auto& is_missing) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        const bool missing = is_missing(i);
        fill_and_invert_if(missing, keys[i], filler);
        count_if(missing, fillers);
      }
    };
    if (io.reader.codec.is_nan(missing_key<Key>())) {
      fill([&](const int i) { return io.reader.codec.is_nan(keys[i]); });
    } else {
      fill([&](const int i) { return i >= count; });
    }
    values = Width * Size - group.sum(fillers);
    const int surplus_above = group.sum(group.lane() == 0 ? fillers & 1 : -(fillers & 1));

    // Pairing two sorted halves in opposite order splits their union at its middle.
    constexpr int half = Size / 2;
    const auto on_wires = [&](const int i, const int j) { exchange(keys, i, j); };
    if constexpr (Width == 1) {
      sort_network<half>(on_wires);
      sort_network<half, half>(on_wires);
    } else {
      sort_network<Size>(on_wires);
    }
    Pair<Key> middle{least_key<Key>(), missing_key<Key>()};
    KOGRAD_UNROLL
    for (int i = 0; i < half; ++i) {
      const Key other = Width == 1 ? keys[Size - 1 - i] : group.from_partner(keys[Size - 1 - i], 1);
      middle = {max(middle.lower, min(keys[i], other)), min(middle.upper, max(keys[i], other))};
    }
    middle = {group.max(middle.lower), group.min(middle.upper)};
    const Key lower = surplus_above < 0 ? middle.upper : middle.lower;
    return {lower, surplus_above == 0 && io.rule.both_middles ? middle.upper : lower};
  }
};

template <class Key, class Shape, bool Staged, class Space>
void launch_network_select(const Space& space, const SelectProblem& problem) {
  using Kernel = NetworkSelect<Key, Shape::lanes, Shape::size, Staged>;
  const int scratch_keys = Staged || problem.index != nullptr ? Kernel::scratch_keys_per_thread : 0;
  launch_rows<Shape::lanes>(space, "kograd::select::network", problem.row_count(),
                            Shape::lanes * scratch_keys * sizeof(Key), Kernel(problem));
}

template <class Key, class Space>
void launch_network_select(const Space& space, const SelectProblem& problem, const bool staged) {
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    // Two lanes with 32-bit keys have half the bank conflicts, and are faster without staging.
    constexpr bool may_stage = (Shape::lanes == 1 || sizeof(Key) == 8) &&
                               Shape::size * sizeof(Key) >= tuning::staged_stride_bytes;
    staged ? launch_network_select<Key, Shape, may_stage>(space, problem)
           : launch_network_select<Key, Shape, false>(space, problem);
  };
  if constexpr (sizeof(Key) == 4) {
    with_first_fit<RegisterShape<1, 4>, RegisterShape<1, 10>, RegisterShape<1, 16>,
                   RegisterShape<1, 24>, RegisterShape<1, 32>, RegisterShape<1, 48>,
                   RegisterShape<1, 64>, RegisterShape<2, 40>, RegisterShape<2, 52>,
                   RegisterShape<2, 64>>(problem.row_length(), launch);
  } else {
    with_first_fit<RegisterShape<1, 4>, RegisterShape<1, 10>, RegisterShape<1, 16>,
                   RegisterShape<1, 24>, RegisterShape<1, 32>, RegisterShape<2, 24>,
                   RegisterShape<2, 32>>(problem.row_length(), launch);
  }
}

template <class Space>
void network_select(const Space& space, const SelectProblem& problem, const bool staged) {
  with_key_type(problem.type,
                [&](auto key) { launch_network_select<decltype(key)>(space, problem, staged); });
}

}  // namespace kograd::impl::select::gpu
