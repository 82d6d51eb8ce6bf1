#include "scatter/host/panels.hpp"

#include "scatter/host/pieces.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace kograd::impl::host_scatter {

void SiteStream::emit(const Direction direction, const Receiver receiver) const {
  PointTables tables;
  site_.for_each_located_block(rows_, direction, [&](const Range block) {
    if (direction == Direction::backwards && block.first - block.count >= rows_.first) {
      site_.request_strips({block.first - block.count, block.count});
    }
    receiver.receive(site_.points(block, tables), direction);
  });
}

Panels::Panels(const Step& step, const ScatterProblem& problem, const Kernel& kernel)
    : step_(step), problem_(problem), kernel_(kernel) {
  const Tuning& tuning = step.tuning;
  const Frame frame = ordered_frame(problem, Columns::lines_too);
  const std::int64_t slots = problem.slot_count();
  const std::int64_t entries = problem.count(Role::entry);
  const std::int64_t fitting_lanes = tuning.tile_bytes / kernel.needs().whole_cell_bytes / slots;
  const std::int64_t lanes = problem.point_count() / entries;

  columns_ = {0, frame.columns.extent};
  std::int64_t least_strip = ceil_div(tuning.slice_strip_bytes, size_of(problem.type));
  std::int64_t widest_strip = block_size;
  if (frame.columns.role == Role::line) {
    widest_strip = tuning.max_line_strip;
    const std::int64_t affordable =
        min(lanes / enough_items, tuning.max_tile_bytes / kernel.needs().whole_cell_bytes / slots);
    least_strip = tuning.line_strip * clamp<std::int64_t>(affordable / tuning.line_strip, 1, 4);
  }
  const bool visits_only_hits = problem.hits_only && kernel.needs().works_in_out;
  const std::int64_t lane_elements = visits_only_hits ? entries : max(entries, slots);
  std::int64_t wanted = min(ceil_div(tuning.panel_elements, lane_elements), fitting_lanes);
  strip_ = even_strip(columns_.count, clamp(max(wanted, min(fitting_lanes, lanes / ample_items)),
                                            min(least_strip, widest_strip), widest_strip));

  // If the points or the targets run across the lanes, a panel should use whole cache lines of
  // them.
  const auto is_unit_lane = [leader = leading_part(problem)](const Axis& axis) {
    return axis.is_lane() && std::abs(axis.strides[leader]) == 1;
  };
  if (!frame.rows.is_empty() && (frame.rows.begin()->is_lane() ||
                                 std::any_of(frame.rows.begin(), frame.rows.end(), is_unit_lane))) {
    wanted = max(wanted, min(tuning.line_strip, fitting_lanes));
  }
  wanted = strip_ < columns_.count ? 1 : max<std::int64_t>(wanted / strip_, 1);

  Frame full{{}, frame.columns};
  Frame last = full;
  for (Axis axis : frame.rows) {
    if (!axis.is_lane() || axis.extent <= wanted) {
      wanted /= axis.is_lane() ? axis.extent : 1;
      full.rows.add(axis);
      last.rows.add(axis);
    } else if (wanted == 1) {
      outer_.add(axis);
    } else {
      cut_ = axis;
      lanes_per_cut_ = axis.extent = std::exchange(wanted, 1);
      full.rows.add(axis);
      axis.extent = cut_.extent % lanes_per_cut_;
      last.rows.add(axis);
    }
  }
  box_.emplace(problem, full, Box::Numbering::cells, step);
  if (cut_.extent % lanes_per_cut_ != 0) {
    last_box_.emplace(problem, last, Box::Numbering::cells, step);
  }
}

bool Panels::fit() const {
  const Kernel::Needs& needs = kernel_.needs();
  return cells() <=
         (needs.has_wide_totals ? 2 : 1) * step_.tuning.max_tile_bytes / needs.whole_cell_bytes;
}

bool Panels::fit_one_thread() const {
  return cells() <= min(lone_tile_factor * step_.tuning.max_tile_bytes,
                        lone_tile_bytes_per_point * box_->point_rows() * strip_) /
                        kernel_.needs().whole_cell_bytes;
}

bool Panels::are_in_out() const {
  const auto has_pitch = [&](const Box& box) {
    return box.pitch_of_out(strip_) != 0 &&
           box.pitch_of_out(columns_.part(columns_.parts(strip_) - 1, strip_).count) != 0;
  };
  return kernel_.needs().works_in_out && has_pitch(*box_) && (!last_box_ || has_pitch(*last_box_));
}

std::int64_t Panels::pieces() const {
  // Under assign a piece must count its hits, though a whole panel need not. Sorting is then
  // faster, unless results would have to be sorted back.
  const bool outgrows_cache = problem_.reduce == Reduce::assign && !problem_.out_grad &&
                              cells() > step_.tuning.max_tile_bytes / kernel_.needs().cell_bytes;
  if (!fit() || outgrows_cache || count() >= 2 * enough_items) {
    return 1;
  }
  // A piece has at least a point for each cell, and more if that leaves enough pieces.
  const std::int64_t points = box_->point_rows() * strip_;
  const std::int64_t most = box_->point_rows() / box_->target_rows();
  const std::int64_t enough = ceil_div(enough_items, count());
  const std::int64_t worthwhile = points / step_.tuning.piece_elements;
  if (most < min(enough, worthwhile) || most < 2 || worthwhile < 2) {
    return 1;
  }
  // Wide rows are sorted for less than it takes to clear and merge the states of pieces.
  if (box_->is_row_wise() && strip_ * size_of(problem_.type) >= wide_row_bytes &&
      most < cheap_piece_points * min(enough, worthwhile)) {
    return 1;
  }
  const std::int64_t ample = ceil_div(ample_items, count());
  return min(most >= cheap_piece_points * ample ? ample : enough, worthwhile);
}

bool Panels::are_pieces_cheap() const {
  return box_->point_rows() / box_->target_rows() >= cheap_piece_points * pieces();
}

std::int64_t Panels::note_bytes() const {
  return round_up(box_->point_rows() * strip_ * kernel_.needs().note_bytes, cache_line_bytes);
}

Tile Panels::tile(const std::int64_t panel, std::byte* const notes) const {
  const std::int64_t strips = columns_.parts(strip_);
  const std::int64_t cut = panel / strips % cuts();
  Strides origin = outer_.offsets(panel / strips / cuts());
  for (int part = 0; part < part::count; ++part) {
    origin[part] += cut * lanes_per_cut_ * cut_.strides[part];
  }
  const Box& box = last_box_ && cut == cuts() - 1 ? *last_box_ : *box_;
  return {Site(box, origin, columns_.part(panel % strips, strip_)),
          {0, box.target_rows()},
          nullptr,
          notes};
}

void Panels::run(const ThreadGroup& threads) const {
  const ThreadGroup workers = threads.at_most(count());
  const std::int64_t state_bytes =
      are_in_out() ? 0 : round_up(cells() * kernel_.needs().whole_cell_bytes, cache_line_bytes);
  const std::int64_t bytes = state_bytes + note_bytes();
  std::byte* const memory = bytes == 0 ? nullptr : step_.host.workspace(workers.size() * bytes);
  workers.for_each("kograd::scatter::panels", count(), [&](const auto panel, const int worker) {
    std::byte* const state = memory + worker * bytes;
    const Tile whole = tile(panel, state + state_bytes);
    kernel_.run(whole, state, SiteStream(whole.site, {0, whole.site.box().point_rows()}));
  });
}

void Panels::run_in_pieces(const ThreadGroup& threads) const {
  const std::int64_t piece_count = pieces();
  const std::int64_t stride = piece_stride(cells(), kernel_);
  const auto points_of = [&](const Tile& whole, const std::int64_t piece) {
    return SiteStream(whole.site, even_part(whole.site.box().point_rows(), piece_count, piece));
  };
  if (threads.size() == 1 && kernel_.needs().can_fold) {
    // Two states stay in the cache, and give the same bits.
    const States two{step_.host.workspace(2 * stride), 2, stride};
    threads.for_each("kograd::scatter::fold", count(), [&](const auto panel, int /*worker*/) {
      const Tile whole = tile(panel, nullptr);
      kernel_.collect(whole, two, 0, points_of(whole, 0));
      for (std::int64_t piece = 1; piece < piece_count; ++piece) {
        kernel_.collect(whole, two, 1, points_of(whole, piece));
        kernel_.fold(whole, two);
      }
      kernel_.settle(whole, {two.first}, whole.all_rows());
    });
    return;
  }

  const std::int64_t bytes = piece_count * stride + note_bytes();
  std::byte* const memory = step_.host.workspace(count() * bytes);
  run_pieces(threads, problem_, kernel_, count() * piece_count,
             [&](const auto item, const auto& visit) {
               const std::int64_t panel = item / piece_count;
               const std::int64_t piece = item % piece_count;
               const States states{memory + panel * bytes, piece_count, stride};
               const Tile whole = tile(panel, states[piece_count]);
               visit({whole, states, piece, points_of(whole, piece)});
             });
}

}  // namespace kograd::impl::host_scatter
