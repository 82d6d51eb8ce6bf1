#include "scatter/along_axis.hpp"

#include "core/axes.hpp"
#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"

#include <string>

namespace kograd::impl::scatter {

IndexMap map_along_axis(const char* op, const char* x_name, const Shape& x, const Tensor& index,
                        const std::int64_t axis, const bool broadcast) {
  const auto refuse_index = [&](const std::string& cause) {
    refuse(op, "index has shape " + to_string(index.shape) + " and " + x_name + " " + to_string(x) +
                   ", but " + cause);
  };
  if (index.shape.rank != x.rank) {
    refuse_index("they must have the same rank");
  }
  const int indexed = wrap_axis(op, axis, x);

  Shape shape = index.shape;
  for (int other = 0; other < x.rank; ++other) {
    const std::int64_t of_index = index.shape.extents[other];
    const std::int64_t of_x = x.extents[other];
    if (other == indexed || of_index == of_x) {
      continue;
    }
    if (!broadcast) {
      if (of_index > of_x) {
        refuse_index("without broadcast index may not be the longer on axis " +
                     std::to_string(other));
      }
    } else if (of_index == 1) {
      shape.extents[other] = of_x;
    } else if (of_x != 1) {
      refuse_index("on axis " + std::to_string(other) +
                   " their extents must be equal, or one of them 1");
    }
  }

  // Tensors of rank 0 act as if they had one axis.
  IndexMap index_map(op, x.rank == 0 ? Shape{1, {1}} : x, shape);
  for (int each = 0; each < shape.rank; ++each) {
    const bool moves_in_x = each != indexed && x.extents[each] != 1;
    index_map.add_axis(each, shape.extents[each], moves_in_x ? each : IndexMap::no_axis);
  }
  index_map.add_index(broadcast_to(op, "index", index, shape), indexed);
  if (element_count(shape) > 0) {
    index_map.add_check({index, x.rank == 0 ? 1 : x.extents[indexed], -1});
  }
  return index_map;
}

Tensor fit_value_along_axis(const char* op, const char* name, const Tensor& value,
                            const Shape& selected, const bool allows_excess) {
  const int padding = selected.rank - value.shape.rank;
  bool fits = padding >= 0;
  Tensor fitted{value.data, value.type, selected};
  for (int axis = 0; fits && axis < value.shape.rank; ++axis) {
    const std::int64_t extent = value.shape.extents[axis];
    const std::int64_t needed = selected.extents[padding + axis];
    fits = extent == 1 || extent == needed || (allows_excess && extent > needed);
    fitted.strides[padding + axis] = extent == 1 ? 0 : value.strides[axis];
  }
  if (!fits) {
    refuse(op, name + (" has shape " + to_string(value.shape)) + ", which does not " +
                   (allows_excess ? "cover " : "broadcast to ") + to_string(selected) +
                   (padding < 0 ? "; it may have at most the rank of index" : ""));
  }
  return fitted;
}

}  // namespace kograd::impl::scatter
