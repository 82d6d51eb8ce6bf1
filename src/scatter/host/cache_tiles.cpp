#include "scatter/host/cache_tiles.hpp"

#include "scatter/host/pieces.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace kograd::impl::scatter::host {

void DirectPoints::emit(const Direction direction, const Receiver receiver) const {
  PointTables tables;
  origin_.for_each_located_block(rows_, direction, [&](const Range block) {
    if (direction == Direction::backwards && block.first - block.count >= rows_.first) {
      origin_.request_strips({block.first - block.count, block.count});
    }
    receiver.receive(origin_.points(block, tables), direction);
  });
}

CacheTiles::CacheTiles(const Step& step, const ScatterProblem& problem, const Kernel& kernel)
    : step_(step), problem_(problem), kernel_(kernel) {
  const Tuning& tuning = step.tuning;
  const LoopNest nest = ordered_nest(problem, Columns::lines_too);
  const std::int64_t slots = problem.slot_count();
  const std::int64_t entries = problem.count(Role::entry);
  const std::int64_t fitting_batches = tuning.tile_bytes / kernel.needs().whole_cell_bytes / slots;
  const std::int64_t batches = problem.point_count() / entries;

  columns_ = {0, nest.columns.extent};
  std::int64_t least_strip = ceil_div(tuning.slice_strip_bytes, size_of(problem.type));
  std::int64_t widest_strip = block_size;
  if (nest.columns.role == Role::line) {
    widest_strip = tuning.max_line_strip;
    const std::int64_t affordable = min(
        batches / enough_items, tuning.max_tile_bytes / kernel.needs().whole_cell_bytes / slots);
    least_strip = tuning.line_strip * clamp<std::int64_t>(affordable / tuning.line_strip, 1, 4);
  }
  const bool visits_only_hits = problem.hits_only && kernel.needs().works_in_out;
  const std::int64_t batch_elements = visits_only_hits ? entries : max(entries, slots);
  std::int64_t wanted = min(ceil_div(tuning.min_tile_elements, batch_elements), fitting_batches);
  strip_ =
      even_strip(columns_.count, clamp(max(wanted, min(fitting_batches, batches / ample_items)),
                                       min(least_strip, widest_strip), widest_strip));

  // If a batch axis is the fastest in memory, a tile should take whole cache lines of it.
  const auto is_unit_batch = [leader = leading_part(problem)](const Axis& axis) {
    return axis.is_batch() && std::abs(axis.strides[leader]) == 1;
  };
  if (!nest.rows.is_empty() && (nest.rows.begin()->is_batch() ||
                                std::any_of(nest.rows.begin(), nest.rows.end(), is_unit_batch))) {
    wanted = max(wanted, min(tuning.line_strip, fitting_batches));
  }
  wanted = strip_ < columns_.count ? 1 : max<std::int64_t>(wanted / strip_, 1);

  LoopNest full{{}, nest.columns};
  LoopNest last = full;
  for (Axis axis : nest.rows) {
    if (!axis.is_batch() || axis.extent <= wanted) {
      wanted /= axis.is_batch() ? axis.extent : 1;
      full.rows.add(axis);
      last.rows.add(axis);
    } else if (wanted == 1) {
      outer_.add(axis);
    } else {
      cut_ = axis;
      batches_per_cut_ = axis.extent = std::exchange(wanted, 1);
      full.rows.add(axis);
      axis.extent = cut_.extent % batches_per_cut_;
      last.rows.add(axis);
    }
  }
  space_.emplace(problem, full, IterationSpace::Numbering::cells, step);
  if (cut_.extent % batches_per_cut_ != 0) {
    last_space_.emplace(problem, last, IterationSpace::Numbering::cells, step);
  }
}

bool CacheTiles::fit() const {
  const Kernel::Needs& needs = kernel_.needs();
  return cells() <=
         (needs.has_wide_totals ? 2 : 1) * step_.tuning.max_tile_bytes / needs.whole_cell_bytes;
}

bool CacheTiles::fit_one_thread() const {
  const std::int64_t points = space_->point_rows() * strip_;
  const std::int64_t bytes =
      clamp(lone_tile_factor * step_.tuning.max_tile_bytes, any_tile_bytes_per_point * points,
            lone_tile_bytes_per_point * points);
  return cells() <= bytes / kernel_.needs().whole_cell_bytes;
}

bool CacheTiles::are_in_out() const {
  const auto has_pitch = [&](const IterationSpace& space) {
    return space.pitch_of_out(strip_) != 0 &&
           space.pitch_of_out(columns_.part(columns_.parts(strip_) - 1, strip_).count) != 0;
  };
  return kernel_.needs().works_in_out && has_pitch(*space_) &&
         (!last_space_ || has_pitch(*last_space_));
}

std::int64_t CacheTiles::pieces() const {
  // Under assign a piece must count its hits, though a whole tile need not. Sorting is then faster,
  // unless results would have to be sorted back.
  const bool outgrows_cache = problem_.reduce == Reduce::assign && !problem_.out_grad &&
                              cells() > step_.tuning.max_tile_bytes / kernel_.needs().cell_bytes;
  if (!fit() || outgrows_cache || count() >= 2 * enough_items) {
    return 1;
  }
  // A piece has at least a point for each cell, and more if that leaves enough pieces.
  const std::int64_t points = space_->point_rows() * strip_;
  const std::int64_t most = space_->point_rows() / space_->target_rows();
  const std::int64_t enough = ceil_div(enough_items, count());
  const std::int64_t worthwhile = points / step_.tuning.piece_elements;
  if (most < min(enough, worthwhile) || most < 2 || worthwhile < 2) {
    return 1;
  }
  // Wide rows are sorted for less than it takes to clear and merge the states of pieces.
  if (space_->is_row_wise() && strip_ * size_of(problem_.type) >= wide_row_bytes &&
      most < cheap_piece_points * min(enough, worthwhile)) {
    return 1;
  }
  const std::int64_t ample = ceil_div(ample_items, count());
  return min(most >= cheap_piece_points * ample ? ample : enough, worthwhile);
}

bool CacheTiles::are_pieces_cheap() const {
  return space_->point_rows() / space_->target_rows() >= cheap_piece_points * pieces();
}

std::int64_t CacheTiles::point_state_bytes() const {
  return round_up(space_->point_rows() * strip_ * kernel_.needs().point_state_bytes,
                  cache_line_bytes);
}

Tile CacheTiles::tile(const std::int64_t number, std::byte* const point_state) const {
  const std::int64_t strips = columns_.parts(strip_);
  const std::int64_t cut = number / strips % cuts();
  Strides origin = outer_.offsets(number / strips / cuts());
  for (int part = 0; part < part::count; ++part) {
    origin[part] += cut * batches_per_cut_ * cut_.strides[part];
  }
  const IterationSpace& space = last_space_ && cut == cuts() - 1 ? *last_space_ : *space_;
  return {TileOrigin(space, origin, columns_.part(number % strips, strip_)),
          {0, space.target_rows()},
          nullptr,
          point_state};
}

void CacheTiles::run(const ThreadGroup& threads) const {
  const ThreadGroup workers = threads.at_most(count());
  const std::int64_t state_bytes =
      are_in_out() ? 0 : round_up(cells() * kernel_.needs().whole_cell_bytes, cache_line_bytes);
  const std::int64_t bytes = state_bytes + point_state_bytes();
  std::byte* const memory = bytes == 0 ? nullptr : step_.host.workspace(workers.size() * bytes);
  workers.for_each(
      "kograd::scatter::cache_tiles", count(), [&](const auto number, const int worker) {
        std::byte* const state = memory + worker * bytes;
        const Tile whole = tile(number, state + state_bytes);
        kernel_.run(whole, state,
                    DirectPoints(whole.origin, {0, whole.origin.space().point_rows()}));
      });
}

void CacheTiles::run_in_pieces(const ThreadGroup& threads) const {
  const std::int64_t piece_count = pieces();
  const std::int64_t stride = piece_stride(cells(), kernel_);
  const auto points_of = [&](const Tile& whole, const std::int64_t piece) {
    return DirectPoints(whole.origin,
                        even_part(whole.origin.space().point_rows(), piece_count, piece));
  };
  if (threads.size() == 1 && kernel_.needs().can_fold) {
    // Two states stay in the cache, and give the same bits.
    const States two{step_.host.workspace(2 * stride), 2, stride};
    threads.for_each("kograd::scatter::fold", count(), [&](const auto number, int /*worker*/) {
      const Tile whole = tile(number, nullptr);
      kernel_.accumulate(whole, two, 0, points_of(whole, 0));
      for (std::int64_t piece = 1; piece < piece_count; ++piece) {
        kernel_.accumulate(whole, two, 1, points_of(whole, piece));
        kernel_.fold(whole, two);
      }
      kernel_.finalize(whole, {two.first}, whole.all_rows());
    });
    return;
  }

  const std::int64_t bytes = piece_count * stride + point_state_bytes();
  std::byte* const memory = step_.host.workspace(count() * bytes);
  run_pieces(threads, problem_, kernel_, count() * piece_count,
             [&](const auto item, const auto& visit) {
               const std::int64_t number = item / piece_count;
               const std::int64_t piece = item % piece_count;
               const States states{memory + number * bytes, piece_count, stride};
               const Tile whole = tile(number, states[piece_count]);
               visit({whole, states, piece, points_of(whole, piece)});
             });
}

}  // namespace kograd::impl::scatter::host
