#include "kron/gpu/params.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace kograd::impl::kron::gpu {
namespace {

constexpr int warp_width = Device::warp_width;
constexpr int line_bytes = 128;
constexpr int sector_bytes = 32;

/// Whether every strip starts at the start of a sector of memory.
bool are_aligned(const Strips& strips, const int element_bytes) {
  std::uint64_t bits =
      reinterpret_cast<std::uintptr_t>(strips.out) + strips.within.origin[in_out] * element_bytes;
  for (const StridedIndexer<4>* starts : {&strips.fast_starts, &strips.slow_starts}) {
    for (int axis = 0; axis < starts->rank; ++axis) {
      bits |= starts->axes[axis].stride[in_out] * element_bytes;
    }
  }
  return bits % sector_bytes == 0;
}

/// The offsets in `out_grad` of a factor's first steps, as many as a warp has lanes.
class LeadingOffsets {
 public:
  explicit LeadingOffsets(const StridedIndexer<3>& indexer) {
    for (int step = 0; step < min<std::int64_t>(indexer.size, warp_width); ++step) {
      of_[step] = indexer(step)[in_out] - indexer.origin[in_out];
    }
  }

  std::int64_t operator[](const int step) const { return of_[step]; }

 private:
  std::array<std::int64_t, warp_width> of_{};
};

/// Which factor is held, and how a segment of it is spread over the lanes of a warp.
struct WarpMapping {
  bool holds_inner;
  int items;
  int group_bits;
  std::int64_t length;  ///< Of a held segment, in elements.
};

/// Counts the cache lines of `out_grad` that one load of a warp touches.
int count_lines(const LeadingOffsets& held, const LeadingOffsets& streamed, const int group_bits,
                const int element_bytes) {
  std::array<std::int64_t, warp_width> lines{};
  for (int lane = 0; lane < warp_width; ++lane) {
    lines[lane] = (held[lane % (1 << group_bits)] + streamed[lane >> group_bits]) * element_bytes /
                  line_bytes;
  }
  const auto end = lines.end();
  std::sort(lines.begin(), end);
  return static_cast<int>(std::unique(lines.begin(), end) - lines.begin());
}

/// Tries either factor with either number of items per lane, and returns the cheapest mapping.
WarpMapping choose_mapping(const Problem& problem, const Tuning& tuning) {
  const int number_bytes = number_size(problem.type);
  const LeadingOffsets inner(problem.inner.indexer);
  const LeadingOffsets outer(problem.outer.indexer);
  WarpMapping best{};
  double least_cost = std::numeric_limits<double>::infinity();
  for (const bool holds_inner : {true, false}) {
    if (tuning.hold == (holds_inner ? Hold::outer : Hold::inner)) {
      continue;
    }
    const std::int64_t held = (holds_inner ? problem.inner : problem.outer).indexer.size;
    const std::int64_t streamed = (holds_inner ? problem.outer : problem.inner).indexer.size;
    const int capacity = warp_width * many_items(number_bytes);
    const std::int64_t length = even_length(held, capacity, held > capacity ? warp_width : 1);
    for (const int items : {many_items(number_bytes), few_items(number_bytes)}) {
      const int group_bits = ceil_log2(ceil_div(length, items));
      if ((1 << group_bits) > warp_width) {
        continue;
      }
      const double cost =
          count_lines(holds_inner ? inner : outer, holds_inner ? outer : inner, group_bits,
                      size_of(problem.type)) +
          tuning.block_cost / static_cast<double>(max<std::int64_t>(streamed, 1)) +
          tuning.idle_item_cost * static_cast<double>((items << group_bits) - length) / length;
      if (cost < least_cost) {
        least_cost = cost;
        best = {holds_inner, items, group_bits, length};
      }
    }
  }
  return best;
}

/// Returns the most segments of the streamed factor whose partial sums fit the workspace. Both
/// gradients count, whether wanted or not, so that asking for one does not change the bits of the
/// other.
std::int64_t affordable_segments(const Problem& problem, const Blocks& blocks) {
  const std::int64_t size = partial_size(problem.type);
  const std::int64_t budget =
      max(free_workspace_bytes / size,
          problem.size() / (out_grad_per_workspace * size) * size_of(problem.type));
  constexpr std::int64_t padding = 128;
  const std::int64_t taken =
      blocks.held.segments > 1 ? blocks.held.segments * blocks.streamed.indexer.size : 0;
  return max<std::int64_t>(
      (budget - padding - taken) / max<std::int64_t>(blocks.held.indexer.size, 1), 1);
}

/// Also chooses the layout of the partial sums of `factor`.
FoldParams fold_params(BlockedFactor& factor, const int team_size, const Tuning& tuning) {
  if (!factor.needs_folding()) {
    return {};
  }
  const std::int64_t threads_per_element =
      clamp<std::int64_t>(ceil_div(factor.parts, tuning.parts_per_thread), 1, team_size);
  const int width_bits = ceil_log2(team_size) - ceil_log2(threads_per_element);
  // If a team has too few elements to fill a sector, the partial sums of an element lie side by
  // side, and its threads read along those.
  if (width_bits < 3) {
    factor.step_stride = factor.parts;
    factor.part_stride = 1;
  }
  return {width_bits, ceil_div(factor.indexer.size, 1 << width_bits)};
}

}  // namespace

ProductParams product_params(const Problem& problem, const Device& device, const Tuning& tuning) {
  const int team_size = min(max_team_size, device.max_team_size);
  const Strips strips = cut_strips(problem, team_size * items_per_thread, tuning.max_band_bytes);
  const int most = are_aligned(strips, size_of(problem.type)) ? tuning.strips_per_team
                                                              : tuning.unaligned_strips_per_team;
  const int of_this_size = max(most * 4 / max(size_of(problem.type), 2), 1);
  const auto strips_per_team =
      static_cast<int>(clamp<std::int64_t>(strips.count() / tuning.wanted_teams, 1, of_this_size));
  const int threads = 1 << ceil_log2(ceil_div(strips.within.size, items_per_thread));
  return {problem.type, strips, max(threads, warp_width), strips_per_team};
}

GradientParams gradient_params(const Problem& problem, const Device& device, const Tuning& tuning) {
  const WarpMapping mapping = choose_mapping(problem, tuning);
  const int depth = streamed_per_iteration(number_size(problem.type), mapping.items);
  const int per_iteration = (warp_width >> mapping.group_bits) * depth;

  // Start from the smallest blocks, which are one iteration of one warp, and then merge them.
  const Blocks finest(problem, mapping.holds_inner, mapping.length, per_iteration);
  const std::int64_t iterations = max<std::int64_t>(finest.streamed.segments, 1);
  const std::int64_t max_iterations = max(tuning.max_serial_terms / depth, 1);
  const std::int64_t iterations_per_warp =
      clamp<std::int64_t>(finest.held.segments * iterations / tuning.wanted_warps,
                          tuning.min_iterations, max_iterations);
  const std::int64_t max_warps = min(max_team_size, device.max_team_size) / warp_width;
  const std::int64_t warps =
      min(std::int64_t{1} << ceil_log2(ceil_div(iterations, iterations_per_warp)), max_warps);
  const std::int64_t affordable_iterations =
      ceil_div(ceil_div(iterations, warps), affordable_segments(problem, finest));
  const std::int64_t unit = warps * per_iteration;
  const std::int64_t length =
      even_length(finest.streamed.indexer.size,
                  unit * clamp(affordable_iterations, iterations_per_warp, max_iterations), unit);

  GradientParams params{Blocks(problem, mapping.holds_inner, mapping.length, length),
                        static_cast<int>(warps) * warp_width,
                        mapping.group_bits,
                        mapping.items,
                        min(max_fold_team_size, device.max_team_size),
                        {},
                        {}};
  params.held_fold = fold_params(params.blocks.held, params.fold_team_size, tuning);
  params.streamed_fold = fold_params(params.blocks.streamed, params.fold_team_size, tuning);
  return params;
}

}  // namespace kograd::impl::kron::gpu
