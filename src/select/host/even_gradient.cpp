/// \file
/// The gradient that ties share evenly: a count and a masked fill, over tiles of rows. The first
/// pass counts the ties of each row, and stores the zeros of each segment up to its first tie. The
/// second pass stores the rest. It finds the ties from a bit mask that the first pass saved, or
/// reads x again.
#include "select/host/grad_tiles.hpp"

#include <algorithm>
#include <mutex>
#include <new>
#include <optional>

namespace kograd::impl::select::host {
namespace {

/// How the rows of a call are cut into tiles, and those into patches that fit a buffer.
template <class Key>
struct Tiling {
  static constexpr std::int64_t buffer_size = tile_bytes / sizeof(Key);

  TileMover<Key> x;
  TileMover<Key> x_grad;
  bool across;  ///< Whether each SIMD lane takes a different row.
  std::int64_t width;
  std::int64_t patch_steps;
  std::int64_t pitch;
  bool streams = false;
  TieFlags flags{};  ///< One line of bits for each row, or null if x is read again.

  explicit Tiling(const GradJob& job) : Tiling(job.problem) {
    const GradProblem& problem = job.problem;
    const std::int64_t rows = problem.row_count();
    const std::int64_t row_bytes = problem.row_length() * problem.x_grad.size;
    streams = should_stream(job) && !x_grad.grid.rows_share_lines(problem.x_grad.size);
    const std::int64_t words = ceil_div(problem.row_length(), max_lanes<Key>);
    const std::int64_t bytes = rows * words * std::int64_t{sizeof(*flags.words)};
    if (!across && min(width, rows) * row_bytes >= job.tuning.uncached_tile_bytes &&
        bytes <= job.tuning.workspace_limit(rows * row_bytes)) {
      flags = {reinterpret_cast<std::uint16_t*>(job.host.workspace(bytes)), words};
    }
  }

  TieFlags flags_of(const Patch& patch) const {
    return {flags.words + patch.rows.first * flags.pitch + patch.steps.first / max_lanes<Key>,
            flags.pitch};
  }

 private:
  explicit Tiling(const GradProblem& problem)
      : x(problem.x_grad.type,
          {indexer_of(problem.rows, grad_row_x), indexer_of(problem.by_address, grad_x)}),
        x_grad(problem.x_grad.type, x_grad_grid(problem)) {
    constexpr std::int64_t lanes = max_lanes<Key>;
    const std::int64_t length = problem.row_length();
    const int size = problem.x_grad.size;
    const bool is_wide = x.grid.rows_share_lines(size) || x_grad.grid.rows_share_lines(size);
    across = problem.row_count() >= lanes && (x_grad.grid.interleaves() || length < 2 * lanes);
    // In both cases the buffer holds a multiple of `lanes` lines, because a transpose reads that
    // many.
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
  TileGradient(const GradJob& job, const Tiling<Key>& tiling, const Range rows)
      : job_(job), tiling_(tiling), rows_(rows) {
    // The last vector may reach beyond the rows, so its spare lanes are initialised too.
    const std::int64_t padded = round_up(rows.count, max_lanes<Key>);
    std::fill_n(tie_keys_, padded, 0);
    std::fill_n(shares_, padded, 0);
    std::fill_n(ties_, rows.count, 0);
  }

  void run(const ThreadGroup& threads) {
    const Range steps{0, job_.problem.row_length()};
    const std::int64_t length =
        round_up(max(job_.tuning.segment_length / rows_.count, steps.parts(max_segments)),
                 tiling_.patch_steps);
    const std::int64_t segments = steps.parts(length);
    Range tied[max_segments];
    const auto for_each_segment = [&](const char* label, const auto& visit) {
      threads.for_each(label, segments, [&](const std::int64_t segment, int /*worker*/) {
        visit(segment);
        if (tiling_.streams && (threads.size() > 1 || segment == segments - 1)) {
          finish_streaming();
        }
      });
    };

    for_each_grad_row(
        job_.problem, rows_,
        [&](const std::int64_t i, const GradRowOffsets& row, const GradProblem& problem) {
          new (&receivers_[i].value) Receivers<Key>(
              checked_receivers(problem, tiling_.x.codec, row, /*evenly=*/true, job_.errors));
          tie_keys_[i] = receivers_[i].value.tie_key;
        });
    if (job_.problem.missing.any()) {
      leave_out_missing();
    }
    for_each_segment("kograd::median_grad::count_ties", [&](const std::int64_t segment) {
      tied[segment] = count_ties(steps.part(segment, length));
    });
    for_each_grad_row(
        job_.problem, rows_,
        [&](const std::int64_t i, const GradRowOffsets& row, const GradProblem& problem) {
          const Receivers<Key>& receivers = receivers_[i].value;
          extra_shares_[i] = receivers.share(problem, row, receivers.has_ties ? ties_[i] : 0);
          shares_[i] = receivers.has_ties ? extra_shares_[i] : no_share<Key>(problem.x_grad);
        });
    for_each_segment("kograd::median_grad::store",
                     [&](const std::int64_t segment) { store_shares(tied[segment]); });
    for (std::int64_t i = 0; i < rows_.count; ++i) {
      receivers_[i].value.store_extras(job_.problem, extra_shares_[i]);
    }
  }

 private:
  /// Leaves the receivers unconstructed, so that a tile of few rows does not pay for
  /// `max_tile_rows` of them.
  union LazyReceivers {
    LazyReceivers() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
    Receivers<Key> value;
  };

  /// Removes missing elements from the receivers. Later loads give masked elements a key that is no
  /// row's tie.
  void leave_out_missing() {
    const GradProblem& problem = job_.problem;
    for_each_step(problem.rows, rows_, [&](const std::int64_t step, const GradRowOffsets& row) {
      receivers_[step - rows_.first].value.leave_out_missing(problem, row, load_pair(problem, row));
    });
    if (problem.missing.mask == nullptr) {
      return;
    }
    MissingMarker<Key> marking{
        {false, 0, problem.missing.mask},
        {indexer_of(problem.rows, grad_row_mask), indexer_of(problem.by_address, grad_mask)},
        least_key<Key>()};
    while (std::count(tie_keys_, tie_keys_ + rows_.count, marking.marker) != 0) {
      // An odd step reaches every key, and a long one escapes a run of neighbouring tie keys at
      // once.
      marking.marker = step_up(marking.marker, 0x9e3779b1U);
    }
    masked_x_.emplace(problem.x_grad.type, tiling_.x.grid, marking);
  }

  using Buffer = Key[Tiling<Key>::buffer_size + max_lanes<Key>];

  Tile<Key> load(const Patch& patch, Buffer& keys) const {
    const TileMover<Key>& x = masked_x_ ? *masked_x_ : tiling_.x;
    return x.load(job_.problem.x, patch, tiling_.across, keys, tiling_.pitch);
  }

  /// Returns the steps from the first patch with a tie to the end. The gradient of the steps before
  /// those is complete.
  Range count_ties(const Range steps) {
    const GradientStore& x_grad = job_.problem.x_grad;
    const Kernels<Key>& kernels = tiling_.x.kernels;
    alignas(cache_line_bytes) Buffer keys;
    std::int64_t first_tied = steps.first;
    // The parts are short enough that the count in a SIMD lane cannot overflow.
    for_each_part(steps, tiling_.patch_steps << 16, [&](const Range counted) {
      Key ties[max_tile_rows];
      std::fill_n(ties, round_up(rows_.count, max_lanes<Key>), 0);
      for_each_part(counted, tiling_.patch_steps, [&](const Range part) {
        const Patch patch{rows_, part};
        const Tile<Key> tile = load(patch, keys);
        kernels.count_ties(tile, tiling_.across, tie_keys_, ties);
        if (first_tied == part.first && std::count(ties, ties + rows_.count, 0) == rows_.count) {
          first_tied = part.end();
          if (!x_grad.add) {
            store_zeros(x_grad, tiling_.x_grad.grid, patch, tiling_.streams);
          }
        } else if (tiling_.flags.words != nullptr) {
          kernels.flag_ties(tile, tie_keys_, tiling_.flags_of(patch));
        }
      });
      const std::lock_guard<std::mutex> lock(mutex_);
      for (std::int64_t i = 0; i < rows_.count; ++i) {
        ties_[i] += ties[i];
      }
    });
    return {first_tied, steps.end() - first_tied};
  }

  void store_shares(const Range steps) const {
    const GradientStore& x_grad = job_.problem.x_grad;
    const Kernels<Key>& kernels = tiling_.x.kernels;
    alignas(cache_line_bytes) Buffer words;
    for_each_part(steps, tiling_.patch_steps, [&](const Range part) {
      const Patch patch{rows_, part};
      Tile<Key> tile{words, rows_.count, part.count, tiling_.pitch};
      if (tiling_.flags.words != nullptr) {
        kernels.spread_by_flags(tile, tiling_.flags_of(patch), shares_, no_share<Key>(x_grad));
      } else {
        tile = load(patch, words);
        kernels.spread_shares(tile, tiling_.across, tie_keys_, shares_, no_share<Key>(x_grad));
      }
      tiling_.x_grad.store(x_grad, patch, tiling_.across, tile, tiling_.streams);
    });
  }

  const GradJob& job_;
  const Tiling<Key>& tiling_;
  Range rows_;
  std::optional<TileMover<Key>> masked_x_;
  std::mutex mutex_;  ///< Guards `ties_`.
  LazyReceivers receivers_[max_tile_rows];
  std::int64_t ties_[max_tile_rows];
  Key tie_keys_[max_tile_rows];
  Key shares_[max_tile_rows];  ///< What each tie gets; `no_share` in a row without ties.
  Key extra_shares_[max_tile_rows];
};

}  // namespace

template <class Key>
void store_even_gradient(const GradJob& job) {
  const Tiling<Key> tiling(job);
  const Range rows{0, job.problem.row_count()};
  const int workers = job.threads.size();
  std::int64_t width = min(tiling.width, rows.count);
  // If the tiles are large, and too few for the threads, all threads work on one tile at a time.
  if (!job.threads.is_filled_by(rows.parts(width))) {
    if (width * job.problem.row_length() / workers >= job.tuning.elements_per_thread) {
      for_each_part(rows, width, [&](const Range tile) {
        TileGradient<Key>(job, tiling, tile).run(job.threads);
      });
      return;
    }
    width = min(width, rows.parts(workers));
  }
  job.threads.for_each(
      "kograd::median_grad::evenly", rows.parts(width),
      [&](const std::int64_t number, int /*worker*/) {
        TileGradient<Key>(job, tiling, rows.part(number, width)).run(ThreadGroup());
      });
}

template void store_even_gradient<std::int32_t>(const GradJob&);
template void store_even_gradient<std::int64_t>(const GradJob&);

}  // namespace kograd::impl::select::host
