/// \file
/// Short rows: a sorting network in the registers of one lane, or of two. One read, no workspace,
/// and the same time on all data.
#pragma once

#include "select/gpu/regimes.hpp"
#include "select/gpu/register_row.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

/// If `Staged`, a warp loads its rows together and transposes them in scratch.
template <class Key, int Lanes, int Size, bool Staged>
struct SelectByNetwork {
  static constexpr int max_threads = gpu_tuning::register_team_size;
  static constexpr int min_teams = sizeof(Key) == 4 && Lanes == 1 && Size > 32 && !Staged
                                       ? gpu_tuning::min_wide_network_teams
                                       : gpu_tuning::min_register_teams(Size * sizeof(Key));
  static constexpr int scratch_keys_per_thread = Size + 1;

  RegisterRows<Key> io;
  int pitch;                 ///< Of staged rows: the lanes of a warp then read different banks.
  std::uint32_t reciprocal;  ///< 2^32 / length, rounded up: it divides the steps of a warp exactly.
  Unsigned<Key> one = 1;     ///< Factors that the compiler cannot fold.
  Unsigned<Key> minus_one = ~Unsigned<Key>{0};

  explicit SelectByNetwork(const SelectProblem& problem)
      : io(problem),
        pitch(io.length() + ((Lanes - io.length()) & (2 * Lanes - 1))),
        reciprocal(~std::uint32_t{0} / io.length() + 1) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const LaneGroup<Warp, Lanes> group(team.rank());
    const std::int64_t number = team.number() * (team.size() / Lanes) + team.rank() / Lanes;
    const Batch batch = lane_batch<Size>(group, io.length());

    // The network loses the order of the keys, so they wait in scratch if positions are wanted.
    Key* const scratch = reinterpret_cast<Key*>(team.scratch());
    Key* mine = scratch + team.rank() * scratch_keys_per_thread;
    Key keys[Size];
    const auto load_from_scratch = [&] {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        keys[i] = !Staged || i < batch.count ? mine[Staged ? i * Lanes : i] : missing_key<Key>();
      }
      if constexpr (Staged) {
        io.reader.encode(keys);
      }
    };
    if constexpr (Staged) {
      const int warp_lane = LaneGroup<Warp>(team.rank()).lane();
      Key* const tile = scratch + (team.rank() - warp_lane) * scratch_keys_per_thread;
      stage<Warp>(warp_lane, number - warp_lane / Lanes, tile, keys);
      mine = tile + (warp_lane / Lanes * pitch + group.lane());
      load_from_scratch();
    } else {
      io.reader.template load<Lanes>(io.row_or_last(number)[row_x], batch, keys);
      if (io.result.wants_positions()) {
        KOGRAD_UNROLL
        for (int i = 0; i < Size; ++i) {
          mine[i] = keys[i];
        }
      }
    }

    int values = 0;
    const Pair<Key> selected = select_middle(group, batch.count, keys, values);
    io.write(group, number, values, selected, [&]() -> const Key(&)[Size] {
      load_from_scratch();
      put_nans_last(io.reader.codec, batch.count, keys);
      return keys;
    });
  }

 private:
  /// Copies the words of a warp's rows to `tile`, neighbouring lanes taking neighbouring elements.
  /// The rest of the tile is left as it is; what is made of it is never written.
  template <class Warp>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const int warp_lane, const std::int64_t first_row,
                                         Key* const tile, Key (&words)[Size]) const {
    const auto rows =
        static_cast<int>(clamp<std::int64_t>(io.rows.size - first_row, 0, Warp::width / Lanes));
    const int count = lane_batch<Size>(LaneGroup<Warp>(warp_lane), rows * io.length()).count;
    const auto step = [&](const int i) { return warp_lane + i * Warp::width; };
    const auto row = [&](const int i) {
      return static_cast<int>((std::uint64_t{reciprocal} * static_cast<std::uint32_t>(step(i))) >>
                              32);
    };
    const std::int64_t row_stride = io.rows.run_stride(row_x);
    const int row_gap = static_cast<int>(row_stride) - io.length();
    const std::int64_t start =
        io.rows.origin[row_x] + first_row * row_stride + io.reader.walk.origin[0] + warp_lane;
    with_bits<Key>(io.reader.codec.size, [&](auto bits) {
      const auto* const x = static_cast<const decltype(bits)*>(io.reader.x);
      if (sizeof(bits) == sizeof(Key) && row_gap == 0) {
        const auto address = [&](const int i) { return x + start + i * Warp::width; };
        load_most_words(count, address, words);
      } else {
        const auto address = [&](const int i) {
          return x + (start + (row(i) * row_gap + i * Warp::width));
        };
        load_words<0>(count, address, words);
      }
    });
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (i < count) {
        tile[step(i) + row(i) * (pitch - io.length())] = words[i];
      }
    }
    Warp::sync();
  }

  /// NaNs and padding become the greatest and the least key in turn. That keeps the middle of the
  /// values on the two middle wires, so that a few sizes serve every length and NaN count.
  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION Pair<Key> select_middle(const Group& group, const int count,
                                                      Key (&keys)[Size], int& values) const {
    // Two lanes start at opposite ends, so that their odd fillers cancel.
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
    values = Lanes * Size - group.sum(fillers);
    const int surplus_above = group.sum(group.lane() == 0 ? fillers & 1 : -(fillers & 1));

    // Pairing two sorted halves in opposite order splits their union at its middle.
    constexpr int half = Size / 2;
    const auto exchange = [&](const int i, const int j) {
      // Minima and maxima fill the integer pipe, so some maxima go to the idle multipliers.
      if (sizeof(Key) == 4 && Size >= 24 && (i + j) % 3 == 0) {
        const Unsigned<Key> sum = one * keys[i] + keys[j];
        keys[i] = min(keys[i], keys[j]);
        keys[j] = static_cast<Key>(minus_one * keys[i] + sum);
      } else {
        order(keys[i], keys[j]);
      }
    };
    if constexpr (Lanes == 1) {
      sort_network<half>(exchange);
      sort_network<half, half>(exchange);
    } else {
      sort_network<Size>(exchange);
    }
    Pair<Key> middle{least_key<Key>(), missing_key<Key>()};
    KOGRAD_UNROLL
    for (int i = 0; i < half; ++i) {
      const Key other = Lanes == 1 ? keys[Size - 1 - i] : group.from_partner(keys[Size - 1 - i], 1);
      middle = {max(middle.lower, min(keys[i], other)), min(middle.upper, max(keys[i], other))};
    }
    middle = {group.max(middle.lower), group.min(middle.upper)};
    const Key lower = surplus_above < 0 ? middle.upper : middle.lower;
    return {lower, surplus_above == 0 && io.rule.both_middles ? middle.upper : lower};
  }
};

template <class Key, class Shape, bool Staged, class Space>
void launch_network(const Space& space, const SelectProblem& problem) {
  using Kernel = SelectByNetwork<Key, Shape::lanes, Shape::size, Staged>;
  const int team_size =
      min(gpu_tuning::register_team_size, Teams<Space>::device(space).max_team_size);
  const int scratch_keys = Staged || problem.index != nullptr ? Kernel::scratch_keys_per_thread : 0;
  Teams<Space>::launch(space, "kograd::select::network",
                       {ceil_div(problem.row_count() * Shape::lanes, team_size), team_size,
                        team_size * scratch_keys * sizeof(Key)},
                       Kernel(problem));
}

template <class Key, class Space>
void launch_network(const Space& space, const SelectProblem& problem, const bool staged) {
  constexpr int pair = min(2, Teams<Space>::Warp::width);
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    // Two lanes with 32-bit keys halve the conflicts, and are faster without scratch.
    constexpr bool may_stage = (Shape::lanes == 1 || sizeof(Key) == 8) &&
                               Shape::size * sizeof(Key) >= gpu_tuning::staged_stride_bytes;
    staged ? launch_network<Key, Shape, may_stage>(space, problem)
           : launch_network<Key, Shape, false>(space, problem);
  };
  if constexpr (sizeof(Key) == 4) {
    with_first_fit<RegisterShape<1, 4>, RegisterShape<1, 10>, RegisterShape<1, 16>,
                   RegisterShape<1, 24>, RegisterShape<1, 32>, RegisterShape<1, 48>,
                   RegisterShape<1, 64>, RegisterShape<pair, 40>, RegisterShape<pair, 52>,
                   RegisterShape<pair, 64>>(problem.row_length(), launch);
  } else {
    with_first_fit<RegisterShape<1, 4>, RegisterShape<1, 10>, RegisterShape<1, 16>,
                   RegisterShape<1, 24>, RegisterShape<1, 32>, RegisterShape<pair, 24>,
                   RegisterShape<pair, 32>>(problem.row_length(), launch);
  }
}

template <class Space>
void select_by_network(const Space& space, const SelectProblem& problem, const bool staged) {
  with_key_type(problem.type,
                [&](auto key) { launch_network<decltype(key)>(space, problem, staged); });
}

}  // namespace kograd::impl
