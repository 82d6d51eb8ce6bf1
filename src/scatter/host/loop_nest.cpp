#include "scatter/host/loop_nest.hpp"

#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  for (int part = 0; part < part::count; ++part) {
    if (inner.strides[part] * inner.extent != outer.strides[part]) {
      return false;
    }
  }
  return inner.role == outer.role;
}

/// How far a step along `axis` moves through the tensors at the points.
std::uint64_t pace_of_points(const Axis& axis) {
  std::uint64_t pace = 0;
  for (int part = part::value; part < part::count; ++part) {
    pace = max<std::uint64_t>(pace, std::abs(axis.strides[part]));
  }
  return pace;
}

bool is_faster_than_slots(const ScatterProblem& problem, const Axis& batch) {
  const int leader = leading_part(problem);
  for (int index = 0; index < problem.index_count; ++index) {
    const Axis slots = slot_axis(problem, index);
    if (slots.extent > 1 && std::abs(slots.strides[leader]) < std::abs(batch.strides[leader])) {
      return false;
    }
  }
  return true;
}

bool is_faster_than_entries(const Axes& entries, const Axis& batch) {
  const std::uint64_t pace = pace_of_points(batch);
  return pace != 0 && std::all_of(entries.begin(), entries.end(),
                                  [&](const Axis& entry) { return pace < pace_of_points(entry); });
}

/// The layout of the targets decides, unless they have none or the points outweigh them.
bool makes_good_columns(const ScatterProblem& problem, const Axes& entries, const Axis& batch) {
  if (batch.strides[leading_part(problem)] == 0) {
    return is_faster_than_entries(entries, batch);
  }
  const auto leads_index = [&](const Axis& entry) {
    const std::int64_t pace = std::abs(entry.strides[part::index]);
    return pace != 0 && pace < std::abs(batch.strides[part::index]);
  };
  if (entries.size() >= problem.slot_count() &&
      std::any_of(entries.begin(), entries.end(), leads_index)) {
    return false;
  }
  return is_faster_than_slots(problem, batch) ||
         (batch.role == Role::slice && entries.size() >= problem.slot_count() &&
          is_faster_than_entries(entries, batch));
}

}  // namespace

const Operand& operand_of(const ScatterProblem& problem, const int part) {
  using P = ScatterProblem;
  static constexpr Operand P::*operands[] = {&P::x,     &P::out_grad, &P::out,
                                             &P::value, &P::mask,     &P::result};
  return problem.*operands[part];
}

int leading_part(const ScatterProblem& problem) {
  if (problem.out) {
    return part::out;
  }
  return problem.out_grad ? part::out_grad : part::x;
}

bool is_in_place(const ScatterProblem& problem, const Operand& source) {
  const Operand& out = problem.out;
  bool is_same = out && !out.add && out.data == source.data;
  for (int axis = 0; axis < problem.shape.rank; ++axis) {
    is_same &= problem.shape.extents[axis] == 1 || out.strides[axis] == source.strides[axis];
  }
  for (int index = 0; index < problem.index_count; ++index) {
    is_same &=
        problem.indices[index].extent == 1 || out.slot_strides[index] == source.slot_strides[index];
  }
  return is_same;
}

void Axes::sort_by_stride(const int part) {
  sort_by([part](const Axis& axis) { return std::abs(axis.strides[part]); });
}

void Axes::merge() {
  for (int axis = count_ - 1; axis > 0; --axis) {
    if (continues(axes_[axis - 1], axes_[axis])) {
      axes_[axis - 1].extent *= take(&axes_[axis]).extent;
    }
  }
}

std::int64_t Axes::size() const {
  std::int64_t size = 1;
  for (const Axis& axis : *this) {
    size *= axis.extent;
  }
  return size;
}

StridedIndexer<1> Axes::indexer(const int part) const {
  IndexerBuilder<1> builder;
  for (const Axis& axis : *this) {
    builder.add(axis.extent, {{axis.strides[part]}});
  }
  return builder.in_order();
}

Strides Axes::offsets(std::int64_t step) const {
  Strides offsets{};
  for (const Axis& axis : *this) {
    const std::int64_t coordinate = step % axis.extent;
    step /= axis.extent;
    for (int part = 0; part < part::count; ++part) {
      offsets[part] += coordinate * axis.strides[part];
    }
  }
  return offsets;
}

Axes point_axes(const ScatterProblem& problem) {
  Axes axes;
  for (int number = problem.shape.rank - 1; number >= 0; --number) {
    Axis axis{problem.shape.extents[number], problem.roles[number]};
    for (int part = 0; part < part::cell; ++part) {
      const Operand& operand = operand_of(problem, part);
      axis.strides[part] = operand ? operand.strides[number] : 0;
    }
    for (int index = 0; index < problem.index_count; ++index) {
      axis.strides[part::index + index] = problem.indices[index].strides[number];
    }
    axes.add(axis);
  }
  return axes;
}

Axis slot_axis(const ScatterProblem& problem, const int index) {
  Axis axis{problem.indices[index].extent, Role::entry};
  for (const int part : {part::x, part::out_grad, part::out}) {
    const Operand& operand = operand_of(problem, part);
    axis.strides[part] = operand ? operand.slot_strides[index] : 0;
  }
  return axis;
}

LoopNest ordered_nest(const ScatterProblem& problem, const Columns allowed) {
  Axes batches;
  Axes entries;
  for (const Axis& axis : point_axes(problem)) {
    (axis.is_batch() ? batches : entries).add(axis);
  }
  batches.sort_by_stride(leading_part(problem));
  batches.merge();

  LoopNest nest;
  if (!batches.is_empty() && makes_good_columns(problem, entries, *batches.begin()) &&
      (allowed == Columns::lines_too || batches.begin()->role == Role::slice)) {
    nest.columns = batches.take(batches.begin());
  }
  const Axis* batch = batches.begin();
  for (const Axis& entry : entries) {
    for (; batch != batches.end() && pace_of_points(*batch) != 0 &&
           pace_of_points(*batch) < pace_of_points(entry);
         ++batch) {
      nest.rows.add(*batch);
    }
    nest.rows.add(entry);
  }
  for (; batch != batches.end(); ++batch) {
    nest.rows.add(*batch);
  }
  return nest;
}

}  // namespace kograd::impl::scatter::host
