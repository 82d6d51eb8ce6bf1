/// \file
/// The gradient of a selection: a fill with zeros, and a scatter to the few receivers. If the
/// gradient is shared evenly, the ties of each row are counted first. A tile's zeros and its
/// receivers meet in the L2 cache, so memory sees one write.
///
/// Usually one kernel does all this, and each team takes whole rows. Long rows are split into
/// segments instead. A first kernel then counts the ties, and zeroes the tiles that have none. A
/// second writes the other tiles, and a third writes the extras.
///
/// Tiles of interleaved rows end in the middle of memory sectors, so a large dense gradient is
/// zeroed as one range.
#pragma once

#include "primitives/atomic.hpp"
#include "primitives/fill.hpp"
#include "primitives/workspace_layout.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/sources.hpp"
#include "select/quantile_gradient.hpp"

namespace kograd::impl::select::gpu {

enum class GradPhase : std::uint8_t { whole_rows, count, tiles_with_ties };

/// Which elements receive the gradient: p and q; these and their ties; or the p and q of each
/// quantile, by their weights.
enum class Sharing : std::uint8_t { indexed, evenly, by_weight };

template <class Key, Sharing Rule>
struct GradientOfTiles {
  static constexpr bool evenly = Rule == Sharing::evenly;
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = evenly ? 80 : 64;
  static constexpr int batch_size = RowSource<Key>::batch_size;

  GradProblem problem;
  RowReader<Key> reader;
  StridedIndexer<1> x_grad_indexer;
  GradParams params;
  Divisor tiles;
  IndexErrorSink errors;
  GradPhase phase;
  std::uint64_t* row_ties;  ///< Used only if rows are split into segments.
  bool* tile_has_ties;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (phase == GradPhase::tiles_with_ties && !tile_has_ties[team.number()]) {
      return;
    }
    const ThreadMap map = params.interleaved ? ThreadMap::of(team, params.log2_tile_rows)
                                             : ThreadMap::along_rows(team, params.log2_tile_rows);
    const std::int64_t segment = tiles.quotient(team.number());
    const std::int64_t first_row = (team.number() - segment * tiles.value()) * map.tile_rows;
    const bool is_row = first_row + map.row < problem.row_count();
    const std::int64_t number = is_row ? first_row + map.row : first_row;
    const GradRowOffsets row = problem.rows(number);
    const std::int64_t begin = segment * params.segment;
    const int length = static_cast<int>(min(problem.row_length() - begin, params.segment));
    const RowSource<Key> source{reader, row[grad_row_x], begin, is_row ? length : 0};

    const Pair<std::int64_t> pair = load_pair(problem, row);
    Receivers<Key> receivers;
    std::int64_t ties = 0;
    bool saw_ties = phase == GradPhase::tiles_with_ties;
    if constexpr (evenly) {
      receivers = Receivers<Key>(problem, reader.codec, row, pair, evenly);
      receivers.leave_out_missing(problem, row, pair);
      if (phase == GradPhase::tiles_with_ties) {
        ties = static_cast<std::int64_t>(row_ties[number]);
      } else if (!count_ties(team, map, source, receivers, number, saw_ties, ties)) {
        return;
      }
    }
    if (!problem.x_grad.add && phase != GradPhase::tiles_with_ties) {
      write_zeros(team, map, first_row, row, begin, length, is_row);
    }
    if (phase == GradPhase::count) {
      return;
    }
    if (Rule == Sharing::by_weight) {
      team.barrier();
      if (is_row && map.thread == 0) {
        store_quantile_gradient<Key>(problem, row, errors);
      }
      return;
    }
    if constexpr (!evenly) {
      receivers = Receivers<Key>(problem, reader.codec, row, pair, evenly);
    }
    const Key share = receivers.share(problem, row, ties);
    team.barrier();

    // Usually p and q are the only ties, and a whole row need not be read again.
    if (evenly && phase == GradPhase::whole_rows && receivers.has_ties &&
        ties + receivers.extra_count() == (pair.lower == pair.upper ? 1 : 2)) {
      receivers.lower_is_extra = true;
      receivers.upper_is_extra = pair.lower != pair.upper;
      saw_ties = false;
    }
    if constexpr (evenly) {
      if (saw_ties) {
        const TieTest<Key> is_tie(reader.codec, receivers.tie_key);
        map.stream(source, [&](const Batch& batch, const auto& keys) {
          const std::uint32_t ties_here = receivers.has_ties ? is_tie(keys, batch.count) : 0;
          write_batch(row, begin, batch, unmasked(ties_here, number, begin, batch), share);
        });
      }
      team.barrier();
    }
    if (phase == GradPhase::whole_rows && is_row && map.thread == 0) {
      check_pair(problem, row, pair, errors);
      receivers.store_extras(problem, share);
    }
  }

 private:
  /// Clears the bits of masked elements in `ties`. The mask is read only where there is a tie.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t unmasked(std::uint32_t ties, const std::int64_t number,
                                                     const std::int64_t begin,
                                                     const Batch& batch) const {
    if (problem.missing.mask != nullptr && ties != 0) {
      const std::int64_t row_start = problem.rows.offset(number, grad_row_mask);
      for (std::uint32_t rest = ties; rest != 0; rest &= rest - 1) {
        const int i = lowest_bit(rest);
        if (is_masked(problem, row_start, problem.by_address, begin + batch.step(i))) {
          ties ^= 1U << i;
        }
      }
    }
    return ties;
  }

  /// Returns whether this kernel goes on to write the tile.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool count_ties(const Team& team, const ThreadMap& map,
                                              const RowSource<Key>& source,
                                              const Receivers<Key>& receivers,
                                              const std::int64_t number, bool& saw_ties,
                                              std::int64_t& ties) const {
    // One count for each row, then one for the tile.
    auto* const counts = reinterpret_cast<std::uint32_t*>(team.scratch());
    for (int slot = team.rank(); slot <= map.tile_rows; slot += team.size()) {
      counts[slot] = 0;
    }
    team.barrier();
    const TieTest<Key> is_tie(reader.codec, receivers.tie_key);
    std::uint32_t mine = 0;
    map.stream(source, [&](const Batch& batch, const auto& keys) {
      mine += popcount(unmasked(is_tie(keys, batch.count), number, source.begin, batch));
    });
    saw_ties = mine != 0 && receivers.has_ties;
    if (saw_ties) {
      fetch_add(counts + map.row, mine);
      fetch_max(counts + map.tile_rows, 1);
    }
    team.barrier();
    ties = counts[map.row];
    if (phase == GradPhase::whole_rows) {
      return true;
    }
    if (map.thread == 0 && ties != 0) {
      fetch_add(row_ties + number, ties);
    }
    if (team.rank() == 0) {
      tile_has_ties[team.number()] = counts[map.tile_rows] != 0;
    }
    return counts[map.tile_rows] == 0;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write_zeros(const Team& team, const ThreadMap& map,
                                               const std::int64_t first_row,
                                               const GradRowOffsets& row, const std::int64_t begin,
                                               const int length, const bool is_row) const {
    const GradientStore& x_grad = problem.x_grad;
    if (params.packed) {
      const std::int64_t rows = min<std::int64_t>(map.tile_rows, problem.row_count() - first_row);
      const std::int64_t start =
          problem.rows(first_row)[grad_row_x_grad] + x_grad_indexer.origin[0] + begin;
      fill_zeros(team, static_cast<std::byte*>(x_grad.data) + start * x_grad.size,
                 static_cast<int>(rows) * length * x_grad.size);
      return;
    }
    map.for_each_batch<batch_size>(
        is_row ? length : 0, [&](const Batch& batch) { write_batch(row, begin, batch, 0, 0); });
  }

  /// Stores `share` where `receivers` has a bit. Unless the gradient is added, it stores zero in
  /// the rest of the batch.
  KOKKOS_FORCEINLINE_FUNCTION void write_batch(const GradRowOffsets& row, const std::int64_t begin,
                                               Batch batch, const std::uint32_t receivers,
                                               const Key share) const {
    const GradientStore& x_grad = problem.x_grad;
    batch.first += begin;
    const auto word = [&](const int i) { return (receivers & (1U << i)) != 0 ? share : 0; };
    const BatchAddress where = address_of(x_grad_indexer, row[grad_row_x_grad], batch);
    if (x_grad.add || !where.is_affine) {
      for (std::uint32_t rest = x_grad.add ? receivers : (1U << batch.count) - 1; rest != 0;
           rest &= rest - 1) {
        const int i = lowest_bit(rest);
        x_grad(row[grad_row_x_grad] + x_grad_indexer(batch.step(i))[0], word(i));
      }
      return;
    }
    with_bits<Key>(x_grad.size, [&](auto bits) {
      auto* const elements = static_cast<decltype(bits)*>(x_grad.data);
      KOGRAD_UNROLL
      for (int i = 0; i < batch_size; ++i) {
        if (i < batch.count) {
          elements[where.offset + i * where.stride].value =
              static_cast<decltype(bits.value)>(word(i));
        }
      }
    });
  }
};

struct ZeroRange {
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = 64;
  static constexpr int team_bytes = tuning::grad_tile;

  std::byte* data;
  std::int64_t bytes;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t begin = team.number() * team_bytes;
    fill_zeros(team, data + begin, static_cast<int>(min<std::int64_t>(bytes - begin, +team_bytes)));
  }
};

/// One thread for each row that is split into segments. Before the tiles it clears the row's count
/// of ties. After them it checks the pair, and writes the extras.
template <class Key>
struct GradientOfSplitRows {
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = 255;

  GradProblem problem;
  KeyCodec<Key> codec;
  IndexErrorSink errors;
  std::uint64_t* row_ties;
  bool clears;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t number = team.number() * team.size() + team.rank();
    if (number >= problem.row_count()) {
      return;
    }
    if (clears) {
      row_ties[number] = 0;
      return;
    }
    const GradRowOffsets row = problem.rows(number);
    if (problem.quantiles.size != 0) {
      store_quantile_gradient<Key>(problem, row, errors);
      return;
    }
    const Pair<std::int64_t> pair = load_pair(problem, row);
    check_pair(problem, row, pair, errors);
    Receivers<Key> receivers(problem, codec, row, pair, problem.evenly);
    receivers.leave_out_missing(problem, row, pair);
    const auto ties = static_cast<std::int64_t>(problem.evenly ? row_ties[number] : 0);
    receivers.store_extras(problem, receivers.share(problem, row, ties));
  }
};

template <class Key, Sharing Rule, class Space>
void launch_gradient(const Space& space, const GradProblem& problem, const GradParams& params,
                     std::byte* const workspace, const IndexErrorSink& errors) {
  const KeyCodec<Key> codec(problem.x_grad.type);
  const std::int64_t tiles = ceil_div(problem.row_count(), 1 << params.log2_tile_rows);
  const std::int64_t segments = ceil_div(problem.row_length(), params.segment);
  std::uint64_t* const row_ties = params.row_ties.in(workspace);
  const auto launch_tiles = [&](const char* label, const GradPhase phase) {
    const std::size_t counts = problem.evenly ? (1U << params.log2_tile_rows) + 1 : 0;
    Teams<Space>::launch(
        space, label, {tiles * segments, params.team_size, counts * sizeof(std::uint32_t)},
        GradientOfTiles<Key, Rule>{problem,
                                   {problem.x, codec, indexer_of(problem.by_address, grad_x)},
                                   indexer_of(problem.by_address, grad_x_grad),
                                   params,
                                   Divisor(tiles),
                                   errors,
                                   phase,
                                   row_ties,
                                   params.tile_has_ties.in(workspace)});
  };
  const auto launch_rows = [&](const char* label, const bool clears) {
    Teams<Space>::launch(space, label,
                         {ceil_div(problem.row_count(), params.team_size), params.team_size, 0},
                         GradientOfSplitRows<Key>{problem, codec, errors, row_ties, clears});
  };
  if (segments == 1 && !params.zeroes_at_once) {
    launch_tiles("kograd::median_grad::rows", GradPhase::whole_rows);
    return;
  }
  if (problem.evenly) {
    launch_rows("kograd::median_grad::clear", true);
    launch_tiles("kograd::median_grad::count", GradPhase::count);
    launch_tiles("kograd::median_grad::ties", GradPhase::tiles_with_ties);
  } else if (!problem.x_grad.add && params.zeroes_at_once) {
    const GradientStore& x_grad = problem.x_grad;
    const std::int64_t first =
        problem.rows.origin[grad_row_x_grad] + problem.by_address.origin[grad_x_grad];
    const ZeroRange kernel{static_cast<std::byte*>(x_grad.data) + first * x_grad.size,
                           problem.row_count() * problem.row_length() * x_grad.size};
    Teams<Space>::launch(space, "kograd::median_grad::zero_range",
                         {ceil_div(kernel.bytes, ZeroRange::team_bytes), params.team_size, 0},
                         kernel);
  } else if (!problem.x_grad.add) {
    launch_tiles("kograd::median_grad::zeros", GradPhase::count);
  }
  launch_rows("kograd::median_grad::extras", false);
}

template <class Space>
void store_gradient(const Space& space, const GradProblem& problem, const GradParams& params,
                    std::byte* const workspace, const IndexErrorSink& errors) {
  with_key_type(problem.x_grad.type, [&](auto key) {
    using Key = decltype(key);
    if (problem.evenly) {
      launch_gradient<Key, Sharing::evenly>(space, problem, params, workspace, errors);
    } else if (problem.quantiles.size == 0) {
      launch_gradient<Key, Sharing::indexed>(space, problem, params, workspace, errors);
    } else {
      launch_gradient<Key, Sharing::by_weight>(space, problem, params, workspace, errors);
    }
  });
}

}  // namespace kograd::impl::select::gpu
