/// \file
/// The C functions for median, quantile and kth_value.
#include "capi/operands.hpp"
#include "core/error.hpp"

#include <vector>

namespace kograd::impl::capi {
namespace {

static_assert(KOGRAD_MAX_RANK == max_rank);
static_assert(KOGRAD_MODE_MIN == static_cast<int>(Mode::min) &&
              KOGRAD_TIES_EVENLY == static_cast<int>(Ties::evenly) &&
              KOGRAD_METHOD_MIDPOINT == static_cast<int>(Method::midpoint));

/// The last three parameters of every function here.
struct Settings {
  const std::int64_t* axes;
  int axis_count;
  const kograd_select_options* options;
};

struct QList {
  const double* values;
  std::int64_t count;
};

/// Which tensors of the options an operator takes.
struct Accepts {
  bool missing;
  bool count;
};

/// The settings of a call, read and checked.
struct Selection {
  Selection(Operands& operands, const Settings& given, const Accepts accepts)
      : options(operands.options(given.options)) {
    operands.check_list("axes", given.axes, given.axis_count);
    if (given.axes != nullptr) {
      axes = std::vector(given.axes, given.axes + given.axis_count);
    }
    if (!accepts.missing && (options.fill_value != nullptr || options.mask != nullptr)) {
      refuse(operands.op(), "this operator takes no fill_value and no mask");
    }
    if (!accepts.count && options.count != nullptr) {
      refuse(operands.op(), "this operator takes no count");
    }
    if (options.fill_value != nullptr) {
      missing.fill = operands.real_number("fill_value", options.fill_value);
    }
    missing.mask = operands.of_type_if_given("mask", options.mask, DType::boolean);
    count = operands.of_type_if_given("count", options.count, DType::i64);
  }

  MedianOptions of_median() const {
    return {static_cast<Mode>(options.mode), static_cast<Ties>(options.ties)};
  }

  QuantileOptions of_quantile() const { return {static_cast<Method>(options.method)}; }

  kograd_select_options options;
  Axes axes = all_axes;
  MissingData missing;
  std::optional<Tensor> count;
};

Quantiles read_quantiles(const Operands& operands, const QList q) {
  const bool is_single = q.count == KOGRAD_SINGLE_Q;
  operands.check_list("q", q.values, is_single ? 1 : q.count);
  return is_single ? Quantiles(*q.values) : Quantiles(std::vector(q.values, q.values + q.count));
}

/// The `out` of a value that may lie between two elements of `x`.
Tensor read_means(Operands& operands, const DLTensor* out, const Tensor& x) {
  const Tensor tensor = operands.of_any_type("out", out);
  if (tensor.type != x.type && (is_floating(x.type) || tensor.type != DType::f64)) {
    operands.refuse_type("out", tensor.type, "it must have that of x, or float64 for integers");
  }
  return tensor;
}

std::optional<Tensor> index_if_given(Operands& operands, const DLTensor* index) {
  return operands.of_type_if_given("index", index, DType::i64);
}

/// What every gradient here reads and writes.
struct Backward {
  const DLTensor* index;
  const DLTensor* out_grad;
  const DLTensor* x_grad;
};

struct BackwardSelection {
  BackwardSelection(Operands& operands, const Backward& given, const Settings& settings,
                    const Accepts accepts)
      : out_grad(operands.lead("out_grad", given.out_grad, Takes::ordered)),
        index(operands.of_type("index", given.index, DType::i64)),
        selection(operands, settings, accepts),
        x_grad(operands.gradient("x_grad", given.x_grad, selection.options.add_to_x_grad)) {}

  Tensor out_grad;
  Tensor index;
  Selection selection;
  Gradient x_grad;
};

kograd_status median(const char* op, const bool skip_nan, void* stream, const DLTensor* x,
                     const DLTensor* out, const DLTensor* index, const Settings& settings) {
  return enter(op, stream, [&](Operands& operands) {
    const Tensor data = operands.lead("x", x, Takes::ordered);
    const Selection read(operands, settings, {skip_nan, skip_nan});
    const MedianArguments call{op,
                               skip_nan,
                               data,
                               read_means(operands, out, data),
                               index_if_given(operands, index),
                               read.axes,
                               read.of_median(),
                               read.missing,
                               read.count};
    operands.execute(&call);
  });
}

kograd_status median_grad(const char* op, const bool skip_nan, void* stream, const DLTensor* x,
                          const Backward& tensors, const Settings& settings) {
  return enter(op, stream, [&](Operands& operands) {
    const BackwardSelection read(operands, tensors, settings, {skip_nan && x != nullptr, false});
    const Selection& selection = read.selection;
    const MedianGradArguments call{op,
                                   operands.data_if_given("x", x),
                                   read.index,
                                   read.out_grad,
                                   read.x_grad,
                                   selection.axes,
                                   selection.of_median(),
                                   selection.missing};
    operands.execute(&call);
  });
}

kograd_status quantile(const char* op, const bool skip_nan, void* stream, const DLTensor* x,
                       const QList q, const DLTensor* out, const DLTensor* index,
                       const Settings& settings) {
  return enter(op, stream, [&](Operands& operands) {
    const Tensor data = operands.lead("x", x, Takes::ordered);
    const Selection read(operands, settings, {skip_nan, skip_nan});
    const QuantileArguments call{op,
                                 skip_nan,
                                 data,
                                 read_quantiles(operands, q),
                                 read_means(operands, out, data),
                                 index_if_given(operands, index),
                                 read.axes,
                                 read.of_quantile(),
                                 read.missing,
                                 read.count};
    operands.execute(&call);
  });
}

kograd_status quantile_grad(const char* op, const bool skip_nan, void* stream, const QList q,
                            const Backward& tensors, const Settings& settings) {
  return enter(op, stream, [&](Operands& operands) {
    // The positions already say what was missing, so the forward call's options serve as they are.
    const BackwardSelection read(operands, tensors, settings, {skip_nan, skip_nan});
    const Selection& selection = read.selection;
    const QuantileGradArguments call{op,          skip_nan,        read_quantiles(operands, q),
                                     read.index,  selection.count, read.out_grad,
                                     read.x_grad, selection.axes,  selection.of_quantile()};
    operands.execute(&call);
  });
}

}  // namespace

// A function with C linkage is the same function in any namespace.
extern "C" {

kograd_status kograd_median(void* stream, const DLTensor* x, const DLTensor* out,
                            const DLTensor* index, const int64_t* axes, const int axis_count,
                            const kograd_select_options* options) {
  return median("kograd::median", false, stream, x, out, index, {axes, axis_count, options});
}

kograd_status kograd_nanmedian(void* stream, const DLTensor* x, const DLTensor* out,
                               const DLTensor* index, const int64_t* axes, const int axis_count,
                               const kograd_select_options* options) {
  return median("kograd::nanmedian", true, stream, x, out, index, {axes, axis_count, options});
}

kograd_status kograd_median_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                 const DLTensor* out_grad, const DLTensor* x_grad,
                                 const int64_t* axes, const int axis_count,
                                 const kograd_select_options* options) {
  return median_grad("kograd::median_grad", false, stream, x, {index, out_grad, x_grad},
                     {axes, axis_count, options});
}

kograd_status kograd_nanmedian_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const int64_t* axes, const int axis_count,
                                    const kograd_select_options* options) {
  return median_grad("kograd::nanmedian_grad", true, stream, x, {index, out_grad, x_grad},
                     {axes, axis_count, options});
}

kograd_status kograd_quantile(void* stream, const DLTensor* x, const double* q,
                              const int64_t q_count, const DLTensor* out, const DLTensor* index,
                              const int64_t* axes, const int axis_count,
                              const kograd_select_options* options) {
  return quantile("kograd::quantile", false, stream, x, {q, q_count}, out, index,
                  {axes, axis_count, options});
}

kograd_status kograd_nanquantile(void* stream, const DLTensor* x, const double* q,
                                 const int64_t q_count, const DLTensor* out, const DLTensor* index,
                                 const int64_t* axes, const int axis_count,
                                 const kograd_select_options* options) {
  return quantile("kograd::nanquantile", true, stream, x, {q, q_count}, out, index,
                  {axes, axis_count, options});
}

kograd_status kograd_quantile_grad(void* stream, const double* q, const int64_t q_count,
                                   const DLTensor* index, const DLTensor* out_grad,
                                   const DLTensor* x_grad, const int64_t* axes,
                                   const int axis_count, const kograd_select_options* options) {
  return quantile_grad("kograd::quantile_grad", false, stream, {q, q_count},
                       {index, out_grad, x_grad}, {axes, axis_count, options});
}

kograd_status kograd_nanquantile_grad(void* stream, const double* q, const int64_t q_count,
                                      const DLTensor* index, const DLTensor* out_grad,
                                      const DLTensor* x_grad, const int64_t* axes,
                                      const int axis_count, const kograd_select_options* options) {
  return quantile_grad("kograd::nanquantile_grad", true, stream, {q, q_count},
                       {index, out_grad, x_grad}, {axes, axis_count, options});
}

kograd_status kograd_kth_value(void* stream, const DLTensor* x, const int64_t k,
                               const DLTensor* out, const DLTensor* index, const int64_t* axes,
                               const int axis_count, const kograd_select_options* options) {
  return enter("kograd::kth_value", stream, [&](Operands& operands) {
    const Tensor data = operands.lead("x", x, Takes::ordered);
    const Selection read(operands, {axes, axis_count, options}, {false, false});
    const KthValueArguments call{
        operands.op(), data, k, operands.data("out", out), index_if_given(operands, index),
        read.axes};
    operands.execute(&call);
  });
}

kograd_status kograd_kth_value_grad(void* stream, const DLTensor* index, const DLTensor* out_grad,
                                    const DLTensor* x_grad, const int64_t* axes,
                                    const int axis_count, const kograd_select_options* options) {
  return enter("kograd::kth_value_grad", stream, [&](Operands& operands) {
    const BackwardSelection read(operands, {index, out_grad, x_grad}, {axes, axis_count, options},
                                 {false, false});
    const KthValueGradArguments call{operands.op(), read.index, read.out_grad, read.x_grad,
                                     read.selection.axes};
    operands.execute(&call);
  });
}

}  // extern "C"
}  // namespace kograd::impl::capi
