/// \file
/// The gradient that ties share: one pass over a tile of rows counts them, and a second stores.
/// The second reads x again only in the segments that hold a tie.
#include "select/host/grad_tiles.hpp"

#include <algorithm>
#include <mutex>
#include <new>
#include <optional>

namespace kograd::impl::cpu {
namespace {

/// How the rows of a call are cut into tiles, and those into patches that fit a buffer.
template <class Key>
struct Tiling {
  static constexpr std::int64_t buffer_size = tile_bytes / sizeof(Key);

  TileMover<Key> x;
  TileMover<Key> x_grad;
  bool across;  ///< Whether the rows lie in the lanes of the vectors.
  std::int64_t width;
  std::int64_t patch_steps;
  std::int64_t pitch;

  explicit Tiling(const GradProblem& problem)
      : x(problem.x_grad.type,
          {walk_of(problem.rows, grad_row_x), walk_of(problem.by_address, grad_x)}),
        x_grad(problem.x_grad.type, x_grad_grid(problem)) {
    constexpr std::int64_t lanes = max_lanes<Key>;
    const std::int64_t length = problem.row_length();
    const int size = problem.x_grad.size;
    const bool is_wide = x.grid.rows_share_lines(size) || x_grad.grid.rows_share_lines(size);
    across = problem.row_count() >= lanes && (x_grad.grid.interleaves() || length < 2 * lanes);
    // Either way, the buffer holds a multiple of `lanes` lines, which a transposition reads.
    if (across) {
      // Short rows get a tile that stays in the first-level cache between the passes.
      const std::int64_t in_cache = slice_bytes / sizeof(Key) / length / lanes * lanes;
      width = x_grad.grid.interleaves() ? max_tile_rows
                                        : clamp<std::int64_t>(in_cache, lanes, max_tile_rows);
      width = min(width, problem.row_count());
      pitch = width % lanes == 0 && width == problem.row_count() ? width : pitch_for<Key>(width);
      patch_steps = buffer_size / pitch / lanes * lanes;
    } else {
      pitch =
          round_up(min(length, is_wide ? std::int64_t{filter_steps} : buffer_size / lanes), lanes);
      patch_steps = pitch;
      const std::int64_t lines = buffer_size / pitch / lanes * lanes;
      width = is_wide ? lines : clamp<std::int64_t>(slice_bytes / sizeof(Key) / length, 1, lines);
      width = min<std::int64_t>(width, max_tile_rows);
    }
  }
};

template <class Key>
class TileGradient {
 public:
  TileGradient(const Differentiation& job, const Tiling<Key>& tiling, const Range rows)
      : job_(job), tiling_(tiling), rows_(rows) {
    // The last vector across the rows has lanes to spare.
    const std::int64_t padded = round_up(rows.count, max_lanes<Key>);
    std::fill_n(tie_keys_, padded, 0);
    std::fill_n(shares_, padded, 0);
    std::fill_n(ties_, rows.count, 0);
  }

  void run(const Team& team) {
    const Range steps{0, job_.problem.row_length()};
    const std::int64_t length =
        round_up(max(job_.tuning.segment_length / rows_.count, steps.parts(max_segments)),
                 tiling_.patch_steps);
    const std::int64_t segments = steps.parts(length);
    bool has_ties[max_segments];

    for_each_grad_row(
        job_.problem, rows_,
        [&](const std::int64_t i, const GradRowOffsets& row, const GradProblem& problem) {
          new (&takers_[i].value) Takers<Key>(
              checked_takers(problem, tiling_.x.codec, row, /*evenly=*/true, job_.errors));
          tie_keys_[i] = takers_[i].value.tie_key;
        });
    if (job_.problem.missing.any()) {
      leave_out_missing();
    }
    team.for_each("kograd::median_grad::count_ties", segments,
                  [&](const std::int64_t segment, int /*worker*/) {
                    has_ties[segment] = count_ties(steps.part(segment, length));
                  });
    for_each_grad_row(
        job_.problem, rows_,
        [&](const std::int64_t i, const GradRowOffsets& row, const GradProblem& problem) {
          const Takers<Key>& takers = takers_[i].value;
          extra_shares_[i] = takers.share(problem, row, takers.has_ties ? ties_[i] : 0);
          shares_[i] = takers.has_ties ? extra_shares_[i] : no_share<Key>(problem.x_grad);
        });
    team.for_each("kograd::median_grad::store", segments,
                  [&](const std::int64_t segment, int /*worker*/) {
                    if (has_ties[segment]) {
                      store_shares(steps.part(segment, length));
                    } else if (!job_.problem.x_grad.add) {
                      store_zeros(job_.problem.x_grad, tiling_.x_grad.grid,
                                  {rows_, steps.part(segment, length)});
                    }
                  });
    for (std::int64_t i = 0; i < rows_.count; ++i) {
      takers_[i].value.store_extras(job_.problem, extra_shares_[i]);
    }
  }

 private:
  /// Spares a tile of few rows the construction of all `max_tile_rows`.
  union LazyTakers {
    LazyTakers() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
    Takers<Key> value;
  };

  /// Tells the takers, and makes loads give masked elements a key that ties in no row of the tile.
  void leave_out_missing() {
    const GradProblem& problem = job_.problem;
    for_each_step(problem.rows, rows_, [&](const std::int64_t step, const GradRowOffsets& row) {
      takers_[step - rows_.first].value.leave_out_missing(problem, row, load_pair(problem, row));
    });
    if (problem.missing.mask == nullptr) {
      return;
    }
    Holes<Key> holes{{false, 0, problem.missing.mask},
                     {walk_of(problem.rows, grad_row_mask), walk_of(problem.by_address, grad_mask)},
                     least_key<Key>()};
    while (std::count(tie_keys_, tie_keys_ + rows_.count, holes.marker) != 0) {
      // An odd step reaches every key; a long one leaves a run of neighbouring tie keys at once.
      holes.marker = step_up(holes.marker, 0x9e3779b1U);
    }
    masked_x_.emplace(problem.x_grad.type, tiling_.x.grid, holes);
  }

  /// Calls `visit(patch, its keys)` for the patches of `steps`.
  template <class Visit>
  void for_each_patch(const Range steps, const Visit& visit) const {
    alignas(cache_line_bytes) Key keys[Tiling<Key>::buffer_size + max_lanes<Key>];
    const TileMover<Key>& x = masked_x_ ? *masked_x_ : tiling_.x;
    for_each_part(steps, tiling_.patch_steps, [&](const Range part) {
      const Patch patch{rows_, part};
      visit(patch, x.load(job_.problem.x, patch, tiling_.across, keys, tiling_.pitch));
    });
  }

  /// Returns whether there are any.
  bool count_ties(const Range steps) {
    bool found = false;
    // No more at a time than a lane can count.
    for_each_part(steps, std::int64_t{1} << 30, [&](const Range part) {
      Key ties[max_tile_rows];
      std::fill_n(ties, round_up(rows_.count, max_lanes<Key>), 0);
      for_each_patch(part, [&](const Patch& /*patch*/, const Tile<Key>& tile) {
        tiling_.x.kernels.count_ties(tile, tiling_.across, tie_keys_, ties);
      });
      const std::lock_guard<std::mutex> lock(mutex_);
      for (std::int64_t i = 0; i < rows_.count; ++i) {
        ties_[i] += ties[i];
        found = found || ties[i] != 0;
      }
    });
    return found;
  }

  void store_shares(const Range steps) const {
    for_each_patch(steps, [&](const Patch& patch, const Tile<Key>& tile) {
      tiling_.x.kernels.spread_shares(tile, tiling_.across, tie_keys_, shares_,
                                      no_share<Key>(job_.problem.x_grad));
      tiling_.x_grad.store(job_.problem.x_grad, patch, tiling_.across, tile);
    });
  }

  const Differentiation& job_;
  const Tiling<Key>& tiling_;
  Range rows_;
  std::optional<TileMover<Key>> masked_x_;
  std::mutex mutex_;  ///< Guards `ties_`.
  LazyTakers takers_[max_tile_rows];
  std::int64_t ties_[max_tile_rows];
  Key tie_keys_[max_tile_rows];
  Key shares_[max_tile_rows];  ///< Of the ties, in a row that has some.
  Key extra_shares_[max_tile_rows];
};

}  // namespace

template <class Key>
void store_even_gradient(const Differentiation& job) {
  const Tiling<Key> tiling(job.problem);
  for_each_grad_tile(
      job, "kograd::median_grad::evenly", tiling.width,
      [&](const Range rows, const Team& team) { TileGradient<Key>(job, tiling, rows).run(team); });
}

template void store_even_gradient<std::int32_t>(const Differentiation&);
template void store_even_gradient<std::int64_t>(const Differentiation&);

}  // namespace kograd::impl::cpu
