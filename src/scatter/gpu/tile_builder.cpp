#include "scatter/gpu/tile_builder.hpp"

namespace kograd::impl::scatter::gpu {
namespace {

/// What `Warp::match` tells apart.
constexpr int max_cell_bits = 14;

/// Decided by the first operand that moves along both.
bool are_lines_adjacent(const StridedIndexer<3>& lines, const Offsets<3>& item_strides,
                        const std::initializer_list<int> operands) {
  for (const int operand : operands) {
    if (lines.run_stride(operand) != 0 && item_strides[operand] != 0) {
      return std::abs(lines.run_stride(operand)) < std::abs(item_strides[operand]);
    }
  }
  return false;
}

}  // namespace

bool Lines::are_adjacent_for_entries() const {
  return are_lines_adjacent(of_entries, entry_strides, {at_result, at_value, at_index});
}

bool Lines::are_adjacent_for_slots() const {
  return are_lines_adjacent(of_slots, slot_strides, {at_out, at_out_grad});
}

TileBuilder::TileBuilder(const ScatterProblem& problem, const RuleSizes& rule,
                         const LaunchSetup& setup)
    : rule_(rule), setup_(setup), tuning_(setup.tuning) {
  params_.tensors = Tensors(problem, setup.guard);
  flag_bytes_ = is_unordered(rule.needs) ? 0 : 1;
  params_.counts_hits = !problem.out_grad && problem.reduce == Reduce::mean;
  cell_bytes_ = static_cast<int>(rule.cell_bytes) + flag_bytes_ + (params_.counts_hits ? 4 : 0);
  max_cells_ = min(static_cast<int>(tuning_.scratch_bytes) / cell_bytes_, 1 << max_cell_bits);
  max_cells_ -= max_cells_ > warp_batch() ? max_cells_ % warp_batch() : 0;
}

void TileBuilder::cut_lines(const Lines& lines) {
  const int slot_bits = ceil_log2(lines.slots);
  const bool are_adjacent = lines.are_adjacent_for_entries() || lines.are_adjacent_for_slots();
  const int longest_bits = max(slot_bits, ceil_log2(lines.entries));
  const int wanted_bits =
      max(ceil_log2(std::int64_t{tuning_.min_group_warps} * warp_batch()) - longest_bits,
          are_adjacent ? ceil_log2(setup_.warp_width) : 0);
  const int fitting_bits =
      max(cell_bits() - slot_bits,
          lines.are_adjacent_for_slots() ? min(tuning_.min_group_bits, cell_bits() - 1) : 0);
  const int group_bits = min(wanted_bits, min(fitting_bits, ceil_log2(lines.run_length)));
  cut(lines, group_bits, lines.are_adjacent_for_slots(),
      group_bits > 0 ? 1 << min(slot_bits, cell_bits() - group_bits)
                     : static_cast<int>(ceil_div(lines.slots, ceil_div(lines.slots, max_cells_))));
  params_.entries = sweep(lines.of_entries, lines.entry_strides, group_bits,
                          lines.are_adjacent_for_entries(), ceil_log2(lines.entries));
  params_.entry_numbers = (((std::int64_t{1} << group_bits) - 1) << params_.entries.line_shift) +
                          ((lines.entries - 1) << params_.entries.item_shift) + 1;
  choose_team(params_.entry_numbers, params_.slots.item_shift);
}

void TileBuilder::shrink_for_lists(const Lines& lines) {
  const std::int64_t tiles =
      clamp<std::int64_t>(2 * lines.entries / tuning_.min_team_entries, 1, tuning_.min_teams);
  if (lines.entries / tiles <= tuning_.max_entries_of_small_tile) {
    const int bits = max(ceil_log2(ceil_div(lines.slots, tiles)), ceil_log2(warp_batch()));
    max_cells_ = 1 << min(bits, cell_bits());
  }
}

void TileBuilder::cut_for_lists(const Lines& lines, const int group_bits) {
  has_lists_ = true;
  cut(lines, group_bits, true, 1 << (cell_bits() - group_bits));
  params_.entries = sweep(lines.of_entries, lines.entry_strides, 0, false, 0);
  choose_team(ceil_div(lines.entries, params_.tiles.teams), 0);
}

void TileBuilder::split_lines() {
  const std::int64_t wanted = tuning_.pieces / params_.tiles.teams;
  const bool is_too_long = rule_.is_float_sum && steps_of_line() > tuning_.max_compensated_steps;
  if (wanted < 4 && !is_too_long) {
    return;
  }
  const std::int64_t bytes_of_a_piece =
      params_.parts.value() * params_.cells * rows_per_piece() *
      static_cast<std::int64_t>(rule_.total_bytes + sizeof(std::uint32_t));
  const std::int64_t to_fill_device =
      max(params_.entry_numbers * params_.tiles.teams / tuning_.min_teams,
          max(tuning_.min_team_entries, bytes_of_a_piece / tuning_.max_piece_bytes_per_entry));
  const std::int64_t length =
      wanted < 4 ? longest_piece()
                 : min(longest_piece(), max(ceil_div(params_.entry_numbers, wanted),
                                            min(shortest_piece(), to_fill_device)));
  params_.piece_length = batch() * ceil_div(length, batch());
  const std::int64_t pieces = ceil_div(params_.entry_numbers, params_.piece_length);
  // Two short pieces save less than the further launches cost.
  if (is_too_long || pieces > (length < shortest_piece() ? 2 : 1)) {
    params_.pieces_per_tile = Divisor(pieces);
    params_.piece_count = pieces * params_.tiles.teams;
    // A thread merges at least a batch of pieces, and a warp reads at least a sector of each.
    const int range_bits = min(ceil_log2(ceil_div(pieces, batch_length)), merge_bits() - 3);
    shape_merge(params_.tiles.teams, merge_bits() - max(range_bits, 0), params_.cells);
  }
}

void TileBuilder::split_lists() {
  params_.piece_length = std::int64_t{1} << ceil_log2(max(
                             ceil_div(params_.entry_count, tuning_.list_pieces), shortest_piece()));
  params_.piece_length = min(params_.piece_length, longest_piece() / max_unsplit_pieces);
  if (params_.entry_count > max_unsplit_pieces * params_.piece_length) {
    const std::int64_t spans = ceil_div(params_.entry_count, params_.piece_length);
    params_.piece_count = 2 * spans;
    shape_merge(ceil_div(spans, max_unsplit_pieces), merge_bits(), tuning_.max_merge_teams);
  }
}

void TileBuilder::reserve(WorkspaceLayout& layout) {
  const bool is_product = rule_.needs == Needs::other_values;
  const auto total_bytes = static_cast<std::int64_t>(rule_.total_bytes);
  const std::int64_t cells = rows_per_piece() * params_.piece_count * params_.cells;
  totals_ = layout.add<std::byte>(cells * total_bytes);
  counts_ = layout.add<std::uint32_t>(cells);
  const TypedData& result = params_.tensors.result;
  if (is_product && result && has_lists_) {
    kept_ = layout.add<std::byte>(params_.entry_count * total_bytes);
  } else if (is_product && result && !params_.is_one_batch && !can_keep_totals_in_result()) {
    const std::int64_t groups = params_.tiles.teams / params_.parts.value();
    kept_ = layout.add<std::byte>(groups * params_.entry_numbers * total_bytes);
  }
}

const TileParams& TileBuilder::in(std::byte* const workspace) {
  const std::int64_t team_entries = params_.piece_length * (has_lists_ ? max_unsplit_pieces : 1);
  const bool are_pieces_short =
      params_.piece_count > 0 && team_entries <= max_float_chain * setup_.warp_width;
  params_.is_compensated =
      rule_.is_float_sum && steps_of_line() > max_float_chain && !are_pieces_short;
  params_.piece_totals = totals_.in(workspace);
  params_.piece_counts = counts_.in(workspace);
  params_.kept_totals = kept_ ? kept_->in(workspace) : nullptr;
  return params_;
}

bool TileBuilder::can_keep_totals_in_result() const {
  const TypedData& result = params_.tensors.result;
  return !result || (!result.add && result.size == static_cast<int>(rule_.total_bytes));
}

std::int64_t TileBuilder::shortest_piece() const {
  return max(tuning_.min_piece_entries, tuning_.piece_entries_per_cell * params_.cells);
}

std::int64_t TileBuilder::steps_of_line() const {
  return ceil_div(params_.entry_count, popcount(params_.lanes_of_first_line));
}

std::int64_t TileBuilder::longest_piece() const {
  return rule_.is_float_sum ? tuning_.max_compensated_steps * setup_.warp_width : INT64_MAX;
}

void TileBuilder::shape_merge(const std::int64_t count, const int cell_bits,
                              const int max_teams_each) {
  params_.merge_cell_bits = cell_bits;
  params_.merge_teams_each = Divisor(min(ceil_div(params_.cells, 1 << cell_bits), max_teams_each));
  params_.merges = {count * params_.merge_teams_each.value(), 1 << merge_bits()};
}

void TileBuilder::cut(const Lines& lines, const int group_bits, const bool are_adjacent,
                      const int part_slots) {
  params_.group_bits = group_bits;
  params_.part_slots = part_slots;
  params_.cells = part_slots << group_bits;
  params_.padded_cells = ceil_div(params_.cells, warp_batch()) * warp_batch();
  params_.slot_count = static_cast<int>(lines.slots);
  params_.run_length = lines.run_length;
  params_.parts = Divisor(ceil_div(lines.slots, part_slots));
  params_.groups_per_run = Divisor(ceil_div(lines.run_length, 1 << group_bits));
  params_.interleaved_runs = Divisor(lines.interleaved_runs);
  params_.entry_count = lines.entries;
  params_.tiles.teams = lines.of_slots.size / lines.run_length * params_.groups_per_run.value() *
                        params_.parts.value();
  params_.slots =
      sweep(lines.of_slots, lines.slot_strides, group_bits, are_adjacent, ceil_log2(part_slots));

  WorkspaceLayout scratch(16);
  const auto add = [&](const std::size_t bytes_each) {
    return static_cast<int>(
        scratch.add<std::byte>(static_cast<std::int64_t>(bytes_each) * params_.padded_cells)
            .offset);
  };
  add(rule_.cell_bytes);
  params_.flags_offset = add(flag_bytes_);
  params_.counts_offset = add(params_.counts_hits ? 4 : 0);
  params_.scratch_bytes = static_cast<int>(scratch.bytes());
}

std::int64_t TileBuilder::wanted_warps() const {
  const int bytes_per_warp =
      params_.tensors.out_grad ? tuning_.grad_bytes_per_warp : tuning_.scatter_bytes_per_warp;
  const std::int64_t for_scratch = max(params_.scratch_bytes / bytes_per_warp, 2);
  return has_lists_ ? max(for_scratch, tuning_.min_list_warps / params_.tiles.teams) : for_scratch;
}

void TileBuilder::choose_team(const std::int64_t entries, const int match_shift) {
  const std::int64_t batches = ceil_div(entries, warp_batch());
  // A product takes a team above the usual size only to spare the workspace.
  const int most_for_product = can_keep_totals_in_result() ? max_tile_warps : max_team_warps;
  params_.is_one_batch = rule_.needs == Needs::other_values && !has_lists_ &&
                         batches <= min(tuning_.tile_warps, most_for_product);
  std::int64_t warps = max<std::int64_t>(batches, ceil_div(params_.cells, warp_batch()));
  // With few tiles, a team's speed counts, and not how many fit.
  if (params_.tiles.teams * entries >= tuning_.max_points_of_small_call) {
    warps = min(warps, params_.is_one_batch ? batches : wanted_warps());
  }
  warps = min<std::int64_t>(warps, params_.is_one_batch ? max_team_warps : max_tile_warps);
  const int warp_bits = params_.is_one_batch ? ceil_log2(warps) : bit_width(warps * 3 / 2) - 1;
  params_.tiles.team_size = min(1 << warp_bits, tuning_.tile_warps) * setup_.warp_width;
  order_entries(match_shift);
}

TileIndexer TileBuilder::sweep(const StridedIndexer<3>& lines, const Offsets<3>& item_strides,
                               const int group_bits, const bool are_adjacent,
                               const int item_bits) const {
  TileIndexer sweep{lines, item_strides, 0, group_bits, (1 << group_bits) - 1, -1, {}, {}, {}};
  if (!are_adjacent && group_bits > 0) {
    sweep.line_shift = item_bits;
    sweep.item_shift = 0;
    sweep.line_mask = -1;
    sweep.item_mask = (std::int64_t{1} << item_bits) - 1;
  }
  for (int k = 0; k < batch_length; ++k) {
    const std::int64_t number = std::int64_t{k} * setup_.warp_width;
    sweep.line_steps[k] = sweep.line(number);
    sweep.item_steps[k] = static_cast<int>(sweep.item(number));
    for (int operand = 0; operand < 3; ++operand) {
      sweep.steps[operand][k] = sweep.line_steps[k] * lines.run_stride(operand) +
                                sweep.item_steps[k] * item_strides[operand];
    }
  }
  return sweep;
}

void TileBuilder::order_entries(const int match_shift) {
  const TileIndexer& sweep = params_.entries;
  for (int lane = 0; lane < setup_.warp_width; ++lane) {
    params_.lanes_of_first_line |= sweep.line(lane) == 0 ? 1U << lane : 0;
    params_.line_bits_of_lane |= sweep.item(lane) == 0 ? lane : 0;
  }
  const bool has_groups = sweep.line_mask != 0;
  params_.match_shift = match_shift;
  params_.match_bits = params_.lanes_of_first_line == 1
                           ? 0
                           : ceil_log2(has_groups ? params_.part_slots : params_.cells);
  int item_bits_of_warp = 0;
  for (int warp = 0; warp < params_.tiles.team_size / setup_.warp_width; ++warp) {
    item_bits_of_warp |= sweep.line(std::int64_t{warp} * warp_batch()) == 0 ? warp : 0;
  }
  const auto bits = static_cast<std::uint32_t>(item_bits_of_warp);
  params_.turns = 1 << popcount(bits);
  params_.turn_shift = bits == 0 ? 0 : lowest_bit(bits);
}

bool is_too_sparse(const ScatterProblem& problem, const Tuning& tuning) {
  return problem.target_count() > tuning.negligible_targets &&
         problem.target_count() / tuning.max_targets_per_point > problem.point_count();
}

}  // namespace kograd::impl::scatter::gpu
