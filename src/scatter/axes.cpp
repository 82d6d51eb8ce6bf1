#include "scatter/axes.hpp"

namespace kograd::impl::scatter {
namespace {

/// The bytes that the slice axes at the start of `order` span together.
std::int64_t leading_slice_bytes(const ScatterProblem& problem, const AxisOrder& order) {
  std::int64_t bytes = size_of(problem.type);
  for (const int axis : order) {
    if (role_of(problem, axis) != Role::slice) {
      break;
    }
    bytes *= problem.shape.extents[axis];
  }
  return bytes;
}

}  // namespace

AxisOrder::AxisOrder(const ScatterProblem& problem, const std::initializer_list<Role> roles) {
  for (int axis = problem.shape.rank - 1; axis >= 0; --axis) {
    if (problem.shape.extents[axis] > 1 &&
        std::find(roles.begin(), roles.end(), problem.roles[axis]) != roles.end()) {
      append(axis);
    }
  }
}

void AxisOrder::append_indices(const ScatterProblem& problem) {
  for (int index = problem.index_count - 1; index >= 0; --index) {
    if (problem.indices[index].extent > 1) {
      append(max_axes + index);
    }
  }
}

AxisOrder& AxisOrder::follow(const Operand& leader) {
  const auto is_faster = [&](const int a, const int b) {
    const auto distance = [&](const int axis) {
      return static_cast<std::uint64_t>(std::abs(stride_along(leader, axis)) - 1);
    };
    return distance(a) < distance(b);
  };
  int* const first = axes_.data();
  for (int* axis = first; axis != first + size_; ++axis) {
    std::rotate(std::upper_bound(first, axis, *axis, is_faster), axis, axis + 1);
  }
  return *this;
}

AxisOrder& AxisOrder::begin_with(const int axis) {
  int* const place = std::find(axes_.data(), axes_.data() + size_, axis);
  std::rotate(axes_.data(), place, place + 1);
  return *this;
}

AxisOrder& AxisOrder::keep_entries_in_order(const ScatterProblem& problem) {
  const AxisOrder entries(problem, {Role::entry});
  const int* next = entries.begin();
  for (int place = 0; place < size_; ++place) {
    if (problem.roles[axes_[place]] == Role::entry) {
      axes_[place] = *next++;
    }
  }
  return *this;
}

std::int64_t extent_along(const ScatterProblem& problem, const int axis) {
  return axis < max_axes ? problem.shape.extents[axis] : problem.indices[axis - max_axes].extent;
}

Role role_of(const ScatterProblem& problem, const int axis) {
  return axis < max_axes ? problem.roles[axis] : Role::entry;
}

std::int64_t& stride_of(Operand& operand, const int axis) {
  return axis < max_axes ? operand.strides[axis] : operand.slot_strides[axis - max_axes];
}

std::int64_t stride_along(const Operand& operand, const int axis) {
  if (!operand) {
    return 0;
  }
  return size_of(operand.type) *
         (axis < max_axes ? operand.strides[axis] : operand.slot_strides[axis - max_axes]);
}

Operand operand_of(const Index& index) {
  Operand operand{const_cast<void*>(index.data), index.type};
  std::copy_n(index.strides, max_axes, operand.strides);
  return operand;
}

TypedData data_of(const Operand& operand) {
  return TypedData::of(operand.data, operand.type, operand.add);
}

const Operand& target_leader(const ScatterProblem& problem) {
  if (problem.out) {
    return problem.out;
  }
  return problem.out_grad ? problem.out_grad : problem.x;
}

const Operand& point_leader(const ScatterProblem& problem) {
  return problem.result ? problem.result : problem.value;
}

ScatterProblem copy_along(const ScatterProblem& problem, const AxisOrder& order,
                          const Operand& from, const Operand& to) {
  ScatterProblem copy;
  copy.type = to.type;
  copy.x = {from.data, to.type};
  copy.out = {to.data, to.type};
  for (const int axis : order) {
    const int place = copy.shape.rank++;
    copy.shape.extents[place] = extent_along(problem, axis);
    copy.roles[place] = Role::slice;
    copy.x.strides[place] = stride_along(from, axis) / size_of(to.type);
    copy.out.strides[place] = stride_along(to, axis) / size_of(to.type);
  }
  return copy;
}

bool has_wide_slices(const ScatterProblem& problem, const std::int64_t bytes) {
  AxisOrder order(problem, {Role::line, Role::slice});
  order.append_indices(problem);
  return leading_slice_bytes(problem, order.follow(target_leader(problem))) >= bytes;
}

bool has_wide_points(const ScatterProblem& problem, const std::int64_t bytes) {
  const Operand& leader = point_leader(problem);
  AxisOrder order(problem, {Role::entry, Role::line, Role::slice});
  return leading_slice_bytes(problem, order.follow(leader)) >= bytes &&
         order.begin() != order.end() && stride_along(leader, *order.begin()) != 0;
}

}  // namespace kograd::impl::scatter
