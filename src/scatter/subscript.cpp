#include "scatter/subscript.hpp"

#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/plan/planned_index.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

namespace kograd::impl::scatter {
namespace {

bool is_mask(const Tensor& tensor) { return tensor.type == DType::boolean; }

int axes_used_by(const KeyItem& item) {
  if (const auto* tensor = std::get_if<Tensor>(&item)) {
    return is_mask(*tensor) ? tensor->shape.rank : 1;
  }
  return std::holds_alternative<Slice>(item) || std::holds_alternative<std::int64_t>(item) ||
                 std::holds_alternative<PlanHandle>(item)
             ? 1
             : 0;
}

/// Reads the items from left to right.
class Reader {
 public:
  Reader(const char* op, const char* x_name, const Shape& x, Subscript& subscript)
      : op_(op), x_name_(x_name), x_(x), subscript_(subscript) {}

  void read(const KeyItems& key) {
    std::int64_t used = 0;
    for (const KeyItem& item : key) {
      used += axes_used_by(item);
    }
    if (used > x_.rank) {
      refuse(op_, "the key addresses " + std::to_string(used) + " axes, but " + x_name_ +
                      " has shape " + to_string(x_));
    }
    spare_axes_ = x_.rank - static_cast<int>(used);
    for (const KeyItem& item : key) {
      std::visit(*this, item);
      ++item_;
    }
    take_whole(x_.rank - x_axis_);
    if (subscript_.rank() > max_rank) {
      refuse_rank();
    }
    if (subscript_.plan != nullptr && subscript_.indices.size() + subscript_.masks.size() > 1) {
      refuse(op_, "a key with a plan may have no index tensor, mask or second plan");
    }
  }

  void operator()(const Slice& slice) {
    if (slice.step == 0) {
      refuse(op_, name_of_item(item_) + " is a slice with a step of 0");
    }
    const std::int64_t extent = x_.extents[x_axis_];
    const bool rises = slice.step > 0;
    const std::int64_t low = rises ? 0 : -1;
    const std::int64_t high = low + extent;
    const auto place = [&](const std::optional<std::int64_t> bound, const std::int64_t absent) {
      return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, low, high) : absent;
    };
    const std::int64_t start = place(slice.start, rises ? low : high);
    const std::int64_t span = place(slice.stop, rises ? high : low) - start;
    const bool is_empty = rises ? span <= 0 : span >= 0;
    subscript_.starts[x_axis_] = start;
    add_basic({is_empty ? 0 : (span + (rises ? -1 : 1)) / slice.step + 1, x_axis_++, slice.step});
  }

  void operator()(const std::int64_t coordinate) {
    const std::int64_t extent = x_.extents[x_axis_];
    if (coordinate < -extent || coordinate >= extent) {
      throw std::out_of_range(op_ + (": " + name_of_item(item_)) + " is " +
                              std::to_string(coordinate) + ", which is out of range for extent " +
                              std::to_string(extent));
    }
    subscript_.starts[x_axis_++] = coordinate < 0 ? coordinate + extent : coordinate;
    add_advanced({});
  }

  void operator()(const bool truth) { add_advanced({1, {truth ? 1 : 0}}); }

  void operator()(const Tensor& tensor) {
    if (!is_mask(tensor)) {
      subscript_.indices.push_back({&tensor, item_, x_axis_++});
      add_advanced(tensor.shape);
      return;
    }
    const Shape& shape = tensor.shape;
    if (!std::equal(shape.extents, shape.extents + shape.rank, x_.extents + x_axis_)) {
      refuse(op_, name_of_item(item_) + " is a mask of shape " + to_string(shape) +
                      ", which does not match " + x_name_ + " " + to_string(x_) + " from axis " +
                      std::to_string(x_axis_) + " on");
    }
    const bool has_elements = element_count(shape) > 0;
    if (has_elements) {
      subscript_.masks.push_back({&tensor, item_, x_axis_});
    }
    x_axis_ += shape.rank;
    add_advanced({1, {has_elements ? 1 : 0}});
  }

  void operator()(const PlanHandle& plan) {
    check_is_built(op_, plan);
    const Shape& planned = plan->x;
    for (int axis = 0; axis < planned.rank; ++axis) {
      if (axis != plan->axis && planned.extents[axis] != 1) {
        refuse(op_, name_of_item(item_) + " is a plan for an x of shape " + to_string(planned) +
                        ", but a key needs one that was built from a connectivity and a count");
      }
    }
    if (element_count(planned) != x_.extents[x_axis_]) {
      refuse(op_, name_of_item(item_) + " is a plan for " + std::to_string(element_count(planned)) +
                      " targets, but axis " + std::to_string(x_axis_) + " of " + x_name_ + " " +
                      to_string(x_) + " has another extent");
    }
    subscript_.plan = plan.get();
    (*this)(plan->index);
  }

  void operator()(NewAxis /*new_axis*/) { add_basic({1, 0, 0}); }

  void operator()(Ellipsis /*ellipsis*/) {
    if (has_ellipsis_) {
      refuse(op_, name_of_item(item_) + " is a second ellipsis");
    }
    has_ellipsis_ = true;
    take_whole(spare_axes_);
  }

 private:
  [[noreturn]] void refuse_rank() const {
    refuse(op_, "the key gives " + (x_name_ + (" " + to_string(x_))) +
                    " a selection of more than " + std::to_string(max_rank) + " axes");
  }

  void add_basic(const Subscript::BasicAxis& axis) {
    if (subscript_.basic_count == max_rank) {
      refuse_rank();
    }
    subscript_.basic_axes[subscript_.basic_count++] = axis;
  }

  void take_whole(const int count) {
    for (int taken = 0; taken < count; ++taken, ++x_axis_) {
      add_basic({x_.extents[x_axis_], x_axis_, 1});
    }
  }

  /// Integers always count: where no other item is advanced the block has no axis to place.
  void add_advanced(const Shape& shape) {
    if (last_advanced_item_ < 0) {
      subscript_.block_place = subscript_.basic_count;
    } else if (last_advanced_item_ != item_ - 1) {
      subscript_.block_place = 0;
    }
    last_advanced_item_ = item_;
    subscript_.block = broadcast_shapes(op_, subscript_.block, shape);
  }

  const char* op_;
  const char* x_name_;
  const Shape& x_;
  Subscript& subscript_;
  int item_ = 0;
  int x_axis_ = 0;
  int spare_axes_ = 0;
  int last_advanced_item_ = -1;
  bool has_ellipsis_ = false;
};

}  // namespace

std::string name_of_item(const int item) { return "item " + std::to_string(item) + " of the key"; }

Subscript::Subscript(const char* op, const char* x_name, const Shape& x, const KeyItems& key) {
  Reader(op, x_name, x, *this).read(key);
}

Shape Subscript::shape() const {
  Shape shape{rank()};
  for (int axis = 0; axis < basic_count; ++axis) {
    shape.extents[axis < block_place ? axis : axis + block.rank] = basic_axes[axis].extent;
  }
  std::copy_n(block.extents, block.rank, shape.extents + block_place);
  return shape;
}

}  // namespace kograd::impl::scatter
