/// \file
/// Calls of the medians, the quantiles and kth_value.
#include "fuzz/trial.hpp"

#include <algorithm>
#include <cmath>

namespace kograd::fuzz {
namespace {

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// What all calls here have.
struct Rows {
  explicit Rows(Trial& trial)
      : type(trial.any_type()),
        shape(trial.shape(trial.budget())),
        options(trial.options<kograd_select_options>()) {
    const bool reduces_all = trial.one_in(4);
    const bool keeps_axes = trial.flip();
    const auto rank = static_cast<std::int64_t>(shape.size());
    const std::int64_t surely = trial.below(std::max<std::int64_t>(rank, 1));
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const bool is_reduced = reduces_all || axis == surely || trial.one_in(4);
      if (is_reduced) {
        length = std::min(product({length, shape[axis]}), INT64_MAX / 2);
        listed.insert(trial.flip() ? listed.begin() : listed.end(), trial.spell(axis, rank));
      }
      if (!is_reduced || keeps_axes) {
        kept.push_back(is_reduced ? 1 : shape[axis]);
      }
    }
    listed.shrink_to_fit();
    axes = reduces_all ? nullptr : listed.data();
    axis_count = reduces_all ? 0 : trial.count_of(listed.size());
    options.mode = trial.option(2);
    options.ties = trial.option(3);
    options.method = trial.option(5);
    options.add_to_x_grad = trial.small(2);
  }

  void draw_missing(Trial& trial) {
    if (trial.one_in(3)) {
      options.fill_value = trial.input(trial.any_type(), {});
    }
    if (trial.one_in(3)) {
      Shape of_mask(shape.begin() + trial.small(static_cast<int>(shape.size()) + 1) / 2,
                    shape.end());
      for (std::int64_t& extent : of_mask) {
        extent = trial.one_in(4) ? 1 : extent;
      }
      options.mask = trial.input(boolean, of_mask, {0, 1});
    }
  }

  DLDataType type_of_means(Trial& trial) const {
    return (type.code == kDLInt || type.code == kDLUInt) && !trial.one_in(4) ? float64 : type;
  }

  const DLTensor* positions(Trial& trial, const Shape& of_index) const {
    return trial.input(int64, of_index, {trial.one_in(8) ? -1 : 0, length - 1});
  }

  const DLTensor* x_grad(Trial& trial) const {
    return trial.output(type, shape, options.add_to_x_grad != 0);
  }

  DLDataType type;
  Shape shape;
  kograd_select_options options;
  Shape kept;
  std::int64_t length = 1;
  Shape listed;
  const std::int64_t* axes = nullptr;
  int axis_count = 0;
};

/// The inputs and outputs of a forward call, whose results have the axes `front` before the rows.
struct Forward {
  Forward(Trial& trial, Rows& rows, const bool skips_nan, const Shape& front)
      : x(trial.input(rows.type, rows.shape)),
        out(trial.output(rows.type_of_means(trial), joined(front, rows.kept))),
        index(trial.flip() ? trial.output(int64, joined(joined(front, rows.kept), {2})) : nullptr) {
    if (skips_nan || trial.errs()) {
      rows.draw_missing(trial);
      rows.options.count = trial.flip() ? trial.output(int64, rows.kept) : nullptr;
    }
  }

  const DLTensor* x;
  const DLTensor* out;
  const DLTensor* index;
};

void try_median(Trial& trial, Rows& rows) {
  const bool skips_nan = trial.flip();
  if (!trial.one_in(3)) {
    const Forward given(trial, rows, skips_nan, {});
    trial.run(false, [&] {
      return (skips_nan ? kograd_nanmedian : kograd_median)(
          nullptr, given.x, given.out, given.index, rows.axes, rows.axis_count, &rows.options);
    });
    return;
  }
  const DLTensor* x = trial.one_in(8) ? nullptr : trial.input(rows.type, rows.shape);
  if (skips_nan) {
    rows.draw_missing(trial);
  }
  const DLTensor* index = rows.positions(trial, joined(rows.kept, {2}));
  const DLTensor* out_grad = trial.input(rows.type, rows.kept);
  const DLTensor* x_grad = rows.x_grad(trial);
  trial.run(false, [&] {
    return (skips_nan ? kograd_nanmedian_grad : kograd_median_grad)(
        nullptr, x, index, out_grad, x_grad, rows.axes, rows.axis_count, &rows.options);
  });
}

void try_quantile(Trial& trial, Rows& rows) {
  const bool skips_nan = trial.flip();
  const bool is_single = trial.one_in(3);
  std::vector<double> q(is_single ? 1 : trial.small(trial.one_in(8) ? 70 : 6));
  for (double& quantile : q) {
    quantile = trial.flip() ? trial.small(5) / 4.0 : trial.small(256) / 255.0;
  }
  if (!q.empty() && trial.one_in(16)) {
    q.back() = trial.among<double>({NAN, INFINITY, -1e-300, -0.0, 1e-320, 1 - 1e-16, 1 + 1e-15});
  }
  const std::int64_t q_count = is_single ? KOGRAD_SINGLE_Q : trial.count_of(q.size());
  const Shape front(is_single ? 0 : 1, static_cast<std::int64_t>(q.size()));
  if (!trial.one_in(3)) {
    const Forward given(trial, rows, skips_nan, front);
    trial.run(false, [&] {
      return (skips_nan ? kograd_nanquantile : kograd_quantile)(nullptr, given.x, q.data(), q_count,
                                                                given.out, given.index, rows.axes,
                                                                rows.axis_count, &rows.options);
    });
    return;
  }
  if (skips_nan && !trial.one_in(8)) {
    rows.options.count = trial.input(int64, rows.kept, {0, rows.length});
  }
  const DLTensor* index = rows.positions(trial, joined(joined(front, rows.kept), {2}));
  const DLTensor* out_grad = trial.input(rows.type, joined(front, rows.kept));
  const DLTensor* x_grad = rows.x_grad(trial);
  trial.run(false, [&] {
    return (skips_nan ? kograd_nanquantile_grad : kograd_quantile_grad)(
        nullptr, q.data(), q_count, index, out_grad, x_grad, rows.axes, rows.axis_count,
        &rows.options);
  });
}

void try_kth_value(Trial& trial, const Rows& rows) {
  if (!trial.one_in(3)) {
    const std::int64_t k =
        trial.spell(trial.below(std::clamp<std::int64_t>(rows.length, 1, 1 << 20)), rows.length);
    const DLTensor* x = trial.input(rows.type, rows.shape);
    const DLTensor* out = trial.output(rows.type, rows.kept);
    const DLTensor* index = trial.flip() ? trial.output(int64, rows.kept) : nullptr;
    trial.run(false, [&] {
      return kograd_kth_value(nullptr, x, k, out, index, rows.axes, rows.axis_count, &rows.options);
    });
    return;
  }
  const DLTensor* index = rows.positions(trial, rows.kept);
  const DLTensor* out_grad = trial.input(rows.type, rows.kept);
  const DLTensor* x_grad = rows.x_grad(trial);
  trial.run(false, [&] {
    return kograd_kth_value_grad(nullptr, index, out_grad, x_grad, rows.axes, rows.axis_count,
                                 &rows.options);
  });
}

}  // namespace

void try_selection(Trial& trial) {
  const int which = trial.small(5);
  Rows rows(trial);
  if (which < 2) {
    try_median(trial, rows);
  } else if (which < 4) {
    try_quantile(trial, rows);
  } else {
    try_kth_value(trial, rows);
  }
}

}  // namespace kograd::fuzz
