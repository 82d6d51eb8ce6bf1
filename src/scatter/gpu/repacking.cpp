#include "scatter/gpu/repacking.hpp"

#include "scatter/simplify.hpp"

#include <algorithm>

namespace kograd::impl::scatter::gpu {
namespace {

/// The axes along which the operand moves, the fastest first.
AxisOrder axes_of(const ScatterProblem& problem, const Operand& operand) {
  AxisOrder all(problem, {Role::entry, Role::line, Role::slice});
  all.append_indices(problem);
  AxisOrder moving;
  for (const int axis : all.follow(operand)) {
    if (stride_along(operand, axis) != 0) {
      moving.append(axis);
    }
  }
  return moving;
}

}  // namespace

Repacker::Repacker(const ScatterProblem& problem, const Packing packing, const LaunchSetup& setup)
    : problem_(problem), index_(operand_of(problem.indices[0])), setup_(setup) {
  setup_.workspace = [this, workspace = setup.workspace](const std::size_t own_bytes) {
    workspace_ = workspace_ != nullptr ? workspace_ : workspace(bytes() + own_bytes);
    return workspace_ + bytes();
  };
  const Name source = problem.out_grad ? out_grad : x;
  is_in_place_ = problem.out.data == operand_named(source)->data;
  for (int name = 0; name < names; ++name) {
    Operand& operand = *operand_named(name);
    const bool is_at_points = name == value || name == result;
    std::optional<Copy>& copy = copies_[name];
    if (name == out && is_in_place_) {
      copy = copies_[source];
    } else if (packing == Packing::lines) {
      copy = transposed_copy(operand, Role::entry);
    } else if (packing == Packing::slices && is_at_points) {
      copy = transposed_copy(operand, Role::slice);
    } else if (packing == Packing::flat && name != first_index) {
      copy = flat_copy(operand, (is_at_points ? ordinal_order : key_order)(problem, true));
    }
    if (copy) {
      std::copy_n(copy->packed.strides, max_axes, operand.strides);
      std::copy_n(copy->packed.slot_strides, max_rank, operand.slot_strides);
    }
  }
  std::copy_n(index_.strides, max_axes, problem_.indices[0].strides);
}

Operand* Repacker::operand_named(const int name) {
  Operand* const operands[names] = {&problem_.x,     &problem_.out_grad, &problem_.out,
                                    &problem_.value, &problem_.result,   &index_};
  return operands[name];
}

std::optional<Repacker::Copy> Repacker::transposed_copy(const Operand& operand, const Role packed) {
  const auto is_slice = [&](const int axis) { return role_of(problem_, axis) == Role::slice; };
  const auto is_wanted = [&](const int axis) { return role_of(problem_, axis) == packed; };
  const AxisOrder axes = axes_of(problem_, operand);
  const int* const fastest = std::find_if_not(axes.begin(), axes.end(), is_slice);
  const int* const wanted = std::find_if(fastest, axes.end(), is_wanted);
  if (wanted == fastest || wanted == axes.end() || size_of(operand.type) > 8) {
    return {};
  }

  AxisOrder order;
  std::int64_t slice_bytes = size_of(operand.type);
  std::for_each(axes.begin(), fastest, [&](const int axis) {
    order.append(axis);
    slice_bytes *= extent_along(problem_, axis);
  });
  if (slice_bytes >= sector_bytes) {
    return {};
  }
  for (const bool first : {true, false}) {
    std::for_each(fastest, axes.end(), [&](const int axis) {
      if (is_wanted(axis) == first) {
        order.append(axis);
      }
    });
  }
  return copy_in_order(operand, order, *fastest, *wanted);
}

std::optional<Repacker::Copy> Repacker::flat_copy(const Operand& operand, const AxisOrder& order) {
  if (indexer_along<1>(problem_, order, {operand}).rank == 1 || size_of(operand.type) > 8) {
    return {};
  }
  return copy_in_order(operand, order, *axes_of(problem_, operand).begin(), *order.begin());
}

Repacker::Copy Repacker::copy_in_order(const Operand& operand, const AxisOrder& order,
                                       const int fastest, const int wanted) {
  Copy copy{operand, {operand.data, operand.type}, {fastest, wanted}, {}};
  std::int64_t size = 1;
  for (const int axis : order) {
    stride_of(copy.packed, axis) = size;
    size *= extent_along(problem_, axis);
  }
  copy.place = layout_.add<std::byte>(size * size_of(operand.type));
  return copy;
}

CopyParams Repacker::copy_params(const Copy& copy, const bool is_back) const {
  Operand packed = copy.packed;
  packed.data = copy.place.in(workspace_);
  const Operand& from = is_back ? packed : copy.original;
  const Operand& to = is_back ? copy.original : packed;
  const AxisOrder all = axes_of(problem_, packed);
  if (copy.fastest[0] != copy.fastest[1]) {
    return transpose_params(from, to, all,
                            {copy.fastest[is_back ? 1 : 0], copy.fastest[is_back ? 0 : 1]});
  }
  ScatterProblem transfer = copy_along(problem_, all, from, to);
  simplify(transfer, true, nullptr);
  return transfer_params(transfer, setup_);
}

TransposeParams Repacker::transpose_params(const Operand& from, const Operand& to,
                                           const AxisOrder& all, const int (&axes)[2]) const {
  const auto strides = [&](const int axis) {
    return Offsets<2>{{stride_along(from, axis), stride_along(to, axis)}};
  };

  TransposeParams params{};
  for (int side = 0; side < 2; ++side) {
    params.sides[side] = {extent_along(problem_, axes[side]), strides(axes[side]), 0, 1};
  }
  // As square as the extents allow, with a batch for each thread.
  const int team_bits = ceil_log2(setup_.elementwise_team_size());
  const int patch_bits = team_bits + ceil_log2(batch_length);
  const auto fit = [&](const int side, const int most) {
    params.sides[side].bits = min(ceil_log2(params.sides[side].extent), min(most, team_bits));
  };
  fit(0, patch_bits / 2);
  fit(1, patch_bits - params.sides[0].bits);
  fit(0, patch_bits - params.sides[1].bits);
  params.sides[1].staged_stride = (1 << params.sides[0].bits) + 1;  // Odd, for the banks.

  IndexerBuilder<4> patches;
  for (const int axis : all) {
    Offsets<4> steps{};
    std::int64_t span = 1;
    for (int side = 0; side < 2; ++side) {
      if (axis == axes[side]) {
        span = steps[2 + side] = 1 << params.sides[side].bits;
      }
    }
    steps[0] = span * strides(axis)[0];
    steps[1] = span * strides(axis)[1];
    patches.add(ceil_div(extent_along(problem_, axis), span), steps);
  }
  params.patches = patches.in_order();
  params.from = TypedData::of(from.data, from.type);
  params.to = TypedData::of(to.data, to.type);
  params.threads = {params.patches.size, setup_.elementwise_team_size()};
  params.guard = setup_.guard;
  return params;
}

Repacking Repacker::place() {
  Repacking repacking;
  for (int name = 0; name < names; ++name) {
    const std::optional<Copy>& copy = copies_[name];
    if (!copy) {
      continue;
    }
    operand_named(name)->data = copy->place.in(workspace_);
    const bool is_written = name == out || name == result;
    const bool keeps_elements = operand_named(name)->add || (name == out && problem_.hits_only);
    if (!is_written || (keeps_elements && !(name == out && is_in_place_))) {
      repacking.before.push_back(copy_params(*copy, false));
    }
    if (is_written) {
      repacking.after.push_back(copy_params(*copy, true));
    }
  }
  problem_.indices[0].data = index_.data;
  return repacking;
}

}  // namespace kograd::impl::scatter::gpu
