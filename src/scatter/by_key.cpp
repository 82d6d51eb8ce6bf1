#include "scatter/by_key.hpp"

#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/subscript.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

namespace kograd::impl::scatter {
namespace {

using Targets = std::initializer_list<const Tensor*>;

/// The length of the masks' lists, if the shape of the argument at the points tells it.
std::optional<std::int64_t> length_from(const PointsArgument& points, const Subscript& subscript) {
  const int axis = subscript.list_axis() + points.shape.rank - subscript.rank();
  const bool tells = points.stretches ? axis >= 0 && points.shape.extents[axis] != 1
                                      : points.shape.rank == subscript.rank();
  return tells ? std::optional(points.shape.extents[axis]) : std::nullopt;
}

/// Sets the length of the lists. Returns the place among the masks of one that must have exactly
/// this count, if there is one; the others may have a single true element instead.
std::optional<std::size_t> set_list_length(Engine& engine, Subscript& subscript,
                                           const std::optional<std::int64_t> told) {
  std::int64_t& length = subscript.list_length();
  if (length != 1) {
    return std::nullopt;
  }
  if (told && (subscript.masks.size() == 1 || *told == 1)) {
    length = *told;
    return 0;
  }
  // Of several masks any may be the one that does not stretch.
  for (std::size_t place = 0; place < subscript.masks.size(); ++place) {
    const std::int64_t count = engine.count_true(*subscript.masks[place].tensor);
    if (count != 1) {
      length = told.value_or(count);
      return place;
    }
  }
  length = told.value_or(1);
  return 0;
}

/// Adds the axes in the order of the shape; `add_block` adds those of the advanced items.
template <class AddBlock>
IndexMap lay_out(const char* op, const Shape& x, const Subscript& subscript,
                 const AddBlock& add_block) {
  IndexMap index_map(op, x, subscript.shape());
  for (int x_axis = 0; x_axis < x.rank; ++x_axis) {
    index_map.start_at(x_axis, subscript.starts[x_axis]);
  }
  for (int place = 0; place <= subscript.basic_count; ++place) {
    if (place == subscript.block_place) {
      add_block(index_map);
    }
    if (place < subscript.basic_count) {
      const Subscript::BasicAxis& basic = subscript.basic_axes[place];
      index_map.add_axis(place < subscript.block_place ? place : place + subscript.block.rank,
                         basic.extent, basic.x_axis, basic.step);
    }
  }
  return index_map;
}

/// The points run over all of the mask, which picks those that count.
IndexMap map_by_filter(const char* op, const Shape& x, const Subscript& subscript) {
  const Subscript::AdvancedItem& mask = subscript.masks.front();
  IndexMap index_map = lay_out(op, x, subscript, [&](IndexMap& growing) {
    for (int axis = 0; axis < mask.tensor->shape.rank; ++axis) {
      growing.add_axis(subscript.list_axis(), mask.tensor->shape.extents[axis], mask.x_axis + axis);
    }
  });
  index_map.filter_by(*mask.tensor, mask.x_axis);
  return index_map;
}

void add_index(IndexMap& index_map, const char* op, const Shape& x, const Subscript& subscript,
               const Subscript::AdvancedItem& index) {
  const Tensor in_block = broadcast_to(op, "an index of the key", *index.tensor, subscript.block);
  Tensor at_points{in_block.data, in_block.type, index_map.shape()};
  std::copy_n(in_block.strides, subscript.block.rank, at_points.strides + subscript.block_place);
  index_map.add_index(at_points, index.x_axis);
  if (element_count(subscript.block) > 0) {
    index_map.add_check({*index.tensor, x.extents[index.x_axis], index.item});
  }
}

/// Axes of the mask that merge in all of `targets` share one list.
void add_list(IndexMap& index_map, const char* op, const Targets targets,
              const Subscript& subscript, const Subscript::AdvancedItem& mask,
              const bool may_stretch) {
  const Shape& shape = mask.tensor->shape;
  Shape parts{1, {1}};
  int x_axes[max_rank] = {mask.x_axis};
  for (int axis = 0; axis < shape.rank; ++axis) {
    const std::int64_t extent = shape.extents[axis];
    if (extent == 1) {
      continue;
    }
    const int x_axis = mask.x_axis + axis;
    const int outer = x_axes[parts.rank - 1];
    const auto merges = [&](const Tensor* tensor) {
      return tensor == nullptr || tensor->strides[outer] == tensor->strides[x_axis] * extent;
    };
    if (parts.extents[parts.rank - 1] > 1 && !std::all_of(targets.begin(), targets.end(), merges)) {
      parts.extents[parts.rank++] = 1;
    }
    parts.extents[parts.rank - 1] *= extent;
    x_axes[parts.rank - 1] = x_axis;
  }

  const int axis = subscript.list_axis();
  std::int64_t count = index_map.shape().extents[axis];
  // No list is longer than its mask, whatever the other shapes claim.
  if (count > element_count(shape)) {
    if (!may_stretch) {
      throw std::out_of_range(op + (": " + name_of_item(mask.item)) + " is a mask of shape " +
                              to_string(shape) + ", but the other shapes need " +
                              std::to_string(count) + " true elements");
    }
    count = 1;
  }
  index_map.add_listed_mask({*mask.tensor, mask.item, count, may_stretch, parts, nullptr}, axis,
                            shape.rank == 0 ? nullptr : x_axes);
  if (!may_stretch && count == element_count(subscript.block)) {
    index_map.mark_unique();
  }
}

}  // namespace

IndexMap map_by_key(Engine& engine, const char* op, const char* x_name, const KeyItems& key,
                    const Targets targets, const PointsArgument& points) {
  const Shape& x = (*targets.begin())->shape;
  Subscript subscript(op, x_name, x, key);

  std::optional<std::size_t> exact_mask;
  if (!subscript.masks.empty()) {
    const std::optional<std::int64_t> told = length_from(points, subscript);
    if (points.stretches && !told && subscript.list_length() == 1 && subscript.masks.size() == 1 &&
        subscript.indices.empty()) {
      return map_by_filter(op, x, subscript);
    }
    exact_mask = set_list_length(engine, subscript, told);
  }

  IndexMap index_map = lay_out(op, x, subscript, [&](IndexMap& growing) {
    for (int axis = 0; axis < subscript.block.rank; ++axis) {
      growing.add_axis(subscript.block_place + axis, subscript.block.extents[axis],
                       IndexMap::no_axis);
    }
  });
  for (const Subscript::AdvancedItem& index : subscript.indices) {
    add_index(index_map, op, x, subscript, index);
  }
  for (std::size_t place = 0; place < subscript.masks.size(); ++place) {
    add_list(index_map, op, targets, subscript, subscript.masks[place],
             place != exact_mask && subscript.list_length() != 1);
  }
  if (subscript.plan != nullptr) {
    index_map.use_plan(*subscript.plan);
  }
  return index_map;
}

Shape shape_by_key(Engine& engine, const char* op, const Shape& x, const KeyItems& key) {
  Subscript subscript(op, "x", x, key);
  for (const Subscript::AdvancedItem& mask : subscript.masks) {
    subscript.block = broadcast_shapes(op, subscript.block, {1, {engine.count_true(*mask.tensor)}});
  }
  return IndexMap(op, x, subscript.shape()).shape();
}

}  // namespace kograd::impl::scatter
