/// \file
/// Builds a plan. It copies the index, sorts the points by target, and cuts long segments into
/// pieces.
#include "scatter/plan/build.hpp"
#include "core/axes.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/along_axis.hpp"
#include "scatter/axes.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

namespace kograd::impl {
namespace scatter::plan {
namespace {

/// Maps the index under the rule of broadcasting by which it fits, if it fits by any.
IndexMap map_index(const ScatterPlanArguments& arguments) {
  const Shape& index = arguments.index.shape;
  const int axis = index.rank == arguments.x.rank ? wrap_axis(arguments.op, arguments.axis, index)
                                                  : IndexMap::no_axis;
  bool is_within_x = true;
  for (int other = 0; other < index.rank; ++other) {
    is_within_x &= other == axis || index.extents[other] <= arguments.x.extents[other];
  }
  return map_along_axis(arguments.op, "x", arguments.x, arguments.index, arguments.axis,
                        !is_within_x);
}

struct Array {
  Allocation allocation;
  Numbers numbers;
};

class Builder {
 public:
  Builder(Memory& memory, BuildKernels& kernels, const Tuning& tuning, const IndexMap& index_map,
          PlannedIndex& plan)
      : memory_(memory),
        kernels_(kernels),
        tuning_(tuning),
        problem_(index_map.problem(DType::i32)),
        selected_(index_map.shape()),
        plan_(plan),
        segments_(plan.segments),
        points_(problem_.count(Role::entry) * problem_.count(Role::line)),
        targets_(problem_.slot_count() * problem_.count(Role::line)),
        type_(tuning.has_wide_numbers || max(points_, targets_) >= INT32_MAX ? DType::i64
                                                                             : DType::i32) {}

  void run() {
    segments_.point_count = points_;
    segments_.piece_bits = tuning_.piece_bits;
    copy_index();
    segments_.ordinals = keep(points_);
    // A step writes targets that are not hit only if they are this few.
    if (problem_.slot_count() <= ScatterProblem::max_targets_per_point * entries()) {
      segments_.item_count = targets_;
      segments_.starts = keep(targets_ + 1);
      group_densely(key_of_);
      reorder_targets();
    } else {
      group_sparsely();
    }
    while (segments_.levels < Segments::max_levels &&
           entries() > segments_.piece_length(segments_.levels + 1) &&
           cut_segments(segments_.levels + 1)) {
      ++segments_.levels;
    }
    if (plan_.are_points_scattered && kernels_.stages_values() &&
        problem_.count(Role::slice) == 1) {
      plan_staging();
    }
  }

 private:
  std::int64_t entries() const { return problem_.count(Role::entry); }

  Array temporary(const std::int64_t count) {
    Allocation allocation = memory_.allocate(count * size_of(type_));
    const Numbers numbers{TypedData::of(allocation.get(), type_)};
    return {std::move(allocation), numbers};
  }

  Numbers keep(const std::int64_t count) {
    const Array array = temporary(count);
    plan_.allocations.push_back(array.allocation);
    plan_.bytes += count * size_of(type_);
    return array.numbers;
  }

  /// Ordinals follow the memory of the index, which the values are likely to follow too.
  void copy_index() {
    const Index& index = problem_.indices[0];
    AxisOrder order(problem_, {Role::entry, Role::line});
    order.follow(operand_of(index)).keep_entries_in_order(problem_);
    plan_.are_lines_adjacent =
        order.begin() != order.end() && problem_.roles[*order.begin()] == Role::line;

    IndexerBuilder<1> places;
    IndexerBuilder<1> lines;
    std::int64_t strides[max_axes] = {};
    std::int64_t stride = 1;
    std::int64_t line_stride = plan_.are_lines_adjacent ? 1 : index.extent;
    for (const int axis : order) {
      const std::int64_t extent = problem_.shape.extents[axis];
      const bool is_line = problem_.roles[axis] == Role::line;
      places.add(extent, {{index.strides[axis]}});
      lines.add(extent, {{is_line ? line_stride : 0}});
      line_stride *= is_line ? extent : 1;
      strides[axis] = std::exchange(stride, stride * extent);
    }
    key_of_ = {lines.in_order(),
               keep(points_),
               plan_.are_lines_adjacent ? problem_.count(Role::line) : 1,
               {}};
    kernels_.run(
        points_,
        CopyIndex{places.in_order(), {data_of(operand_of(index))}, index.extent, key_of_.slots});

    // The problem has the axes of the selection, but for those of extent 1.
    plan_.index.data = key_of_.slots.bytes;
    plan_.index.type = type_;
    for (int axis = 0, place = 0; axis < plan_.index.shape.rank; ++axis) {
      if (selected_.extents[axis] != 1) {
        plan_.index.strides[axis] = strides[place++];
      }
    }
  }

  /// Writes the ordinals, and returns the sorted targets.
  Sorted sort_points(const TargetOf& target_of) {
    Sorted sorted = kernels_.sort(memory_, points_, targets_, type_, [&](const Numbers targets) {
      kernels_.run(points_, ListTargets{target_of, targets});
    });
    kernels_.run(points_, CopyNumbers{sorted.places, segments_.ordinals});
    return sorted;
  }

  void group_densely(const TargetOf& item_of) {
    const Sorted sorted = sort_points(item_of);
    kernels_.run(ceil_div(targets_, search_stride) + 1,
                 FindStarts{sorted.keys, points_, targets_, true, segments_.starts});
    kernels_.run(targets_, FindStarts{sorted.keys, points_, targets_, false, segments_.starts});
  }

  void group_sparsely() {
    const Sorted sorted = sort_points(key_of_);
    segments_.item_count = points_;
    segments_.keys = keep(points_);
    segments_.starts = keep(points_ + 1);
    kernels_.run(points_, CopyNumbers{sorted.keys, segments_.keys});
    kernels_.run(points_ + 1, FindSparseStarts{sorted.keys, points_, segments_.starts});
  }

  TargetOf through(const Numbers places) const {
    TargetOf target_of = key_of_;
    target_of.places = places;
    return target_of;
  }

  /// Estimates the fraction of neighbouring points whose targets are far apart.
  double far_share(const TargetOf& target_of) {
    const Allocation room = memory_.allocate(order_samples);
    kernels_.run(order_samples, SamplePairs{target_of, tuning_.near_targets,
                                            reinterpret_cast<std::uint8_t*>(room.get())});
    std::array<std::uint8_t, order_samples> are_far{};
    memory_.read(are_far.data(), room.get(), order_samples);
    return static_cast<double>(std::count(are_far.begin(), are_far.end(), 1)) / order_samples;
  }

  /// Label propagation, which finds an order of the keys in which those that share groups of points
  /// are close. Labels spread between targets and groups, and the least one wins.
  Sorted cluster(const int group_bits) {
    const std::int64_t groups = ceil_div(points_, std::int64_t{1} << group_bits);
    const Array of_groups = temporary(groups);
    return kernels_.sort(memory_, targets_, groups + 1, type_, [&](const Numbers labels) {
      kernels_.run(targets_, LabelTargets{segments_, group_bits, {}, labels});
      for (int round = 0; round < cluster_rounds; ++round) {
        kernels_.run(groups, LabelGroups{through(labels), group_bits, of_groups.numbers});
        kernels_.run(targets_, LabelTargets{segments_, group_bits, of_groups.numbers, labels});
      }
    });
  }

  /// If the numbering of the targets has no locality, as in a mesh with shuffled nodes, every value
  /// costs a cache line. The order of the items changes no result, so this looks for a better one.
  void reorder_targets() {
    if (points_ < 2 || targets_ <= tuning_.near_targets) {
      return;
    }
    const double share_by_key = far_share(key_of_);
    double best_share = share_by_key - misses_per_target * static_cast<double>(targets_) /
                                           static_cast<double>(points_);
    if (best_share <= 0) {
      return;
    }
    Array best_places;
    for (const int group_bits : cluster_group_bits) {
      const Array places = temporary(targets_);
      const Sorted order = cluster(group_bits);
      kernels_.run(targets_, InvertOrder{order.places, places.numbers});
      const double share = far_share(through(places.numbers));
      if (share < best_share) {
        best_share = share;
        best_places = places;
      }
      if (share < good_far_share) {
        break;
      }
    }
    plan_.are_points_scattered =
        (best_places.numbers ? best_share : share_by_key) > scattered_far_share &&
        points_ > cached_points_per_near_target * tuning_.near_targets;
    if (best_places.numbers) {
      segments_.keys = keep(targets_);
      kernels_.run(targets_, InvertOrder{best_places.numbers, segments_.keys});
      group_densely(through(best_places.numbers));
    }
  }

  void plan_staging() {
    const std::int64_t chunks = ceil_div(points_, std::int64_t{1} << tuning_.chunk_bits);
    if (chunks <= max_unstaged_chunks) {
      return;
    }
    const Sorted staged = kernels_.sort(memory_, points_, chunks, type_, [&](const Numbers keys) {
      kernels_.run(points_, CopyNumbers{segments_.ordinals, keys, tuning_.chunk_bits});
    });
    plan_.staged_ordinals = keep(points_);
    plan_.staged_places = keep(points_);
    kernels_.run(points_, PickNumbers{segments_.ordinals, staged.places, plan_.staged_ordinals});
    kernels_.run(points_, InvertOrder{staged.places, plan_.staged_places});
  }

  /// Lists the pieces of this level, and returns whether there are any.
  bool cut_segments(const int level) {
    const std::int64_t cells = segments_.cell_count(level);
    const Sorted sorted =
        kernels_.sort(memory_, cells, points_ + 1, type_, [&](const Numbers keys) {
          kernels_.run(cells, FindPieces{segments_, level, keys});
        });
    const Allocation room = memory_.allocate(sizeof(std::int64_t));
    kernels_.run(
        1, CountPieces{sorted.keys, cells, points_, reinterpret_cast<std::int64_t*>(room.get())});
    std::int64_t count = 0;
    memory_.read(&count, room.get(), sizeof(count));
    if (count > 0) {
      Pieces& pieces = segments_.pieces[level - 1];
      pieces = {count, keep(count), keep(count)};
      kernels_.run(count, ListPieces{segments_, level, sorted.places, pieces});
    }
    return count > 0;
  }

  Memory& memory_;
  BuildKernels& kernels_;
  const Tuning& tuning_;
  ScatterProblem problem_;
  const Shape& selected_;
  PlannedIndex& plan_;
  Segments& segments_;
  std::int64_t points_;
  std::int64_t targets_;
  DType type_;
  TargetOf key_of_{};
};

}  // namespace

void check_plan_arguments(Engine& engine, const ScatterPlanArguments& arguments) {
  if (!is_coordinate(arguments.index.type)) {
    refuse(arguments.op, "index must hold signed integers of 32 or 64 bits");
  }
  check_tensor(arguments.op, "index", arguments.index);
  engine.begin(map_index(arguments).checks(), false);
  engine.end();
}

PlanHandle build_plan(Memory& memory, BuildKernels& kernels, const ScatterPlanArguments& arguments,
                      const Tuning& tuning) {
  const auto plan = std::make_shared<PlannedIndex>();
  plan->x = arguments.x;
  plan->axis = wrap_axis(arguments.op, arguments.axis, arguments.x);
  // No step reads the index of an empty selection, but it needs an address.
  plan->index = {&plan->axis, DType::i32, arguments.index.shape};
  const IndexMap index_map = map_index(arguments);
  if (!index_map.is_empty()) {
    Builder(memory, kernels, tuning, index_map, *plan).run();
  }
  return plan;
}

}  // namespace scatter::plan

ScatterPlanArguments connectivity_arguments(const Tensor& connectivity,
                                            const std::int64_t target_count) {
  if (connectivity.shape.rank == 0) {
    refuse(ScatterPlanArguments::op, "connectivity has rank 0, but it needs at least one axis");
  }
  if (target_count < 0) {
    refuse(ScatterPlanArguments::op,
           "target_count is " + std::to_string(target_count) + ", which is negative");
  }
  Shape x{connectivity.shape.rank, {target_count}};
  std::fill_n(x.extents + 1, x.rank - 1, 1);
  return {connectivity, x, 0};
}

void check_is_built(const char* op, const PlanHandle& plan) {
  if (!plan) {
    refuse(op, "the plan was not built from an index, or was moved from");
  }
}

std::size_t bytes_of(const PlanHandle& plan) { return plan ? plan->bytes : 0; }

}  // namespace kograd::impl
