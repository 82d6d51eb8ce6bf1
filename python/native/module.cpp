/// \file
/// kograd._native: the C interface, function by function. The caller checks that outputs may be
/// written. After a change here, python/tests/test_stub.py says how to write kograd/_native.pyi.
#include "array.hpp"

#include <kograd/impl/base/large_pages.hpp>

#include <algorithm>
#include <climits>
#include <deque>

namespace kograd::python {
namespace {

using nb::handle;

void* stream_of(const handle address) { return PyLong_AsVoidPtr(address.ptr()); }

int clamped_to_int(const handle integer) {
  return static_cast<int>(std::clamp<std::int64_t>(clamped(integer), INT_MIN, INT_MAX));
}

/// From (axes or None, mode or method, ties, fill_value, mask, count).
struct Selection {
  explicit Selection(const nb::tuple& given) : fill(given[3]), mask(given[4]), count(given[5]) {
    if (!given[0].is_none()) {
      listed = clamped_all(given[0]);
      axis_count = static_cast<int>(listed.size());
      axes = listed.data();
    }
    const int rule = nb::cast<int>(given[1]);
    options = {sizeof options, rule,       nb::cast<int>(given[2]), rule, 0, fill.get(),
               mask.get(),     count.get()};
  }

  Array fill;
  Array mask;
  Array count;
  std::vector<std::int64_t> listed;
  const std::int64_t* axes = nullptr;
  int axis_count = 0;
  kograd_select_options options{};
};

/// From a float or a list of them.
struct QList {
  explicit QList(const handle q) {
    if (!nb::isinstance<nb::list>(q)) {
      values.push_back(nb::cast<double>(q));
      return;
    }
    for (const handle value : q) {
      values.push_back(nb::cast<double>(value));
    }
    count = static_cast<std::int64_t>(values.size());
  }

  std::vector<double> values;
  std::int64_t count = KOGRAD_SINGLE_Q;
};

void median(handle stream, bool skip_nan, handle x, handle out, handle index, nb::tuple settings) {
  const Selection read(settings);
  call(skip_nan ? kograd_nanmedian : kograd_median, stream_of(stream), Array(x).get(),
       Array(out).get(), Array(index).get(), read.axes, read.axis_count, &read.options);
}

void median_grad(handle stream, bool skip_nan, handle x, handle index, handle out_grad,
                 handle x_grad, nb::tuple settings) {
  const Selection read(settings);
  call(skip_nan ? kograd_nanmedian_grad : kograd_median_grad, stream_of(stream), Array(x).get(),
       Array(index).get(), Array(out_grad).get(), Array(x_grad).get(), read.axes, read.axis_count,
       &read.options);
}

void quantile(handle stream, bool skip_nan, handle x, handle q, handle out, handle index,
              nb::tuple settings) {
  const Selection read(settings);
  const QList list(q);
  call(skip_nan ? kograd_nanquantile : kograd_quantile, stream_of(stream), Array(x).get(),
       list.values.data(), list.count, Array(out).get(), Array(index).get(), read.axes,
       read.axis_count, &read.options);
}

void quantile_grad(handle stream, bool skip_nan, handle q, handle index, handle out_grad,
                   handle x_grad, nb::tuple settings) {
  const Selection read(settings);
  const QList list(q);
  call(skip_nan ? kograd_nanquantile_grad : kograd_quantile_grad, stream_of(stream),
       list.values.data(), list.count, Array(index).get(), Array(out_grad).get(),
       Array(x_grad).get(), read.axes, read.axis_count, &read.options);
}

void kth_value(handle stream, handle x, handle k, handle out, handle index, nb::tuple settings) {
  const Selection read(settings);
  call(kograd_kth_value, stream_of(stream), Array(x).get(), clamped(k), Array(out).get(),
       Array(index).get(), read.axes, read.axis_count, &read.options);
}

void kth_value_grad(handle stream, handle index, handle out_grad, handle x_grad,
                    nb::tuple settings) {
  const Selection read(settings);
  call(kograd_kth_value_grad, stream_of(stream), Array(index).get(), Array(out_grad).get(),
       Array(x_grad).get(), read.axes, read.axis_count, &read.options);
}

class Plan {
 public:
  Plan(handle stream, handle index, handle x_shape, handle axis) {
    const std::vector<std::int64_t> shape = clamped_all(x_shape);
    call(kograd_scatter_plan_create, stream_of(stream), Array(index).get(), shape.data(),
         static_cast<int>(shape.size()), clamped(axis), &plan_);
  }

  ~Plan() { kograd_scatter_plan_destroy(plan_); }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const kograd_scatter_plan* get() const { return plan_; }
  std::size_t bytes() const { return kograd_scatter_plan_bytes(plan_); }

 private:
  kograd_scatter_plan* plan_ = nullptr;
};

/// From (an index or a Plan, axis, reduce, include_self, broadcast).
struct AlongAxis {
  explicit AlongAxis(const nb::tuple& given)
      : plan(nb::isinstance<Plan>(given[0]) ? nb::cast<const Plan&>(given[0]).get() : nullptr),
        index(plan != nullptr ? handle(Py_None) : handle(given[0])),
        axis(clamped(given[1])),
        options{sizeof options,
                nb::cast<int>(given[2]),
                !nb::cast<bool>(given[3]),
                !nb::cast<bool>(given[4]),
                0,
                0,
                plan} {}

  const kograd_scatter_plan* plan;
  Array index;
  std::int64_t axis;
  kograd_scatter_options options;
};

void put_along_axis(handle stream, handle x, handle value, handle out, nb::tuple settings) {
  const AlongAxis read(settings);
  call(kograd_put_along_axis, stream_of(stream), Array(x).get(), read.index.get(),
       Array(value).get(), Array(out).get(), read.axis, &read.options);
}

void put_along_axis_grad(handle stream, handle x, handle value, handle out_grad, handle x_grad,
                         handle value_grad, nb::tuple settings) {
  const AlongAxis read(settings);
  call(kograd_put_along_axis_grad, stream_of(stream), Array(x).get(), read.index.get(),
       Array(value).get(), Array(out_grad).get(), Array(x_grad).get(), Array(value_grad).get(),
       read.axis, &read.options);
}

void take_along_axis(handle stream, handle x, handle out, nb::tuple settings) {
  const AlongAxis read(settings);
  call(kograd_take_along_axis, stream_of(stream), Array(x).get(), read.index.get(),
       Array(out).get(), read.axis, &read.options);
}

void take_along_axis_grad(handle stream, handle out_grad, handle x_grad, nb::tuple settings) {
  const AlongAxis read(settings);
  call(kograd_take_along_axis_grad, stream_of(stream), read.index.get(), Array(out_grad).get(),
       Array(x_grad).get(), read.axis, &read.options);
}

/// From a list of None, Ellipsis, slices, bools, ints, arrays and a Plan.
class Key {
 public:
  explicit Key(const handle given) {
    for (const handle item : given) {
      items_.push_back(read(item));
    }
  }

  const kograd_key_item* items() const { return items_.data(); }
  int size() const { return static_cast<int>(items_.size()); }

  kograd_scatter_options options(const bool accumulate = false) const {
    const int reduce = accumulate ? KOGRAD_REDUCE_ADD : KOGRAD_REDUCE_ASSIGN;
    return {sizeof(kograd_scatter_options), reduce, 0, 0, 0, 0, plan_};
  }

 private:
  static std::int64_t field(const handle slice, const char* name, const std::int64_t omitted) {
    const nb::object value = slice.attr(name);
    return value.is_none() ? omitted : clamped(value);
  }

  kograd_key_item read(const handle item) {
    if (item.is_none() || item.is(Py_Ellipsis)) {
      return {item.is_none() ? KOGRAD_KEY_NEW_AXIS : KOGRAD_KEY_ELLIPSIS, 0, 0, 0, nullptr};
    }
    if (nb::isinstance<nb::slice>(item)) {
      return {KOGRAD_KEY_SLICE, field(item, "start", KOGRAD_NO_BOUND),
              field(item, "stop", KOGRAD_NO_BOUND), field(item, "step", 1), nullptr};
    }
    if (nb::isinstance<nb::int_>(item)) {
      const bool is_bool = nb::isinstance<nb::bool_>(item);
      return {is_bool ? KOGRAD_KEY_BOOL : KOGRAD_KEY_INTEGER, clamped(item), 0, 0, nullptr};
    }
    if (nb::isinstance<Plan>(item)) {
      plan_ = nb::cast<const Plan&>(item).get();
      return {KOGRAD_KEY_PLAN, 0, 0, 0, nullptr};
    }
    return {KOGRAD_KEY_TENSOR, 0, 0, 0, arrays_.emplace_back(item).get()};
  }

  std::deque<Array> arrays_;
  std::vector<kograd_key_item> items_;
  const kograd_scatter_plan* plan_ = nullptr;
};

nb::tuple indexed_shape(handle stream, handle x, handle items) {
  const Key key(items);
  std::int64_t extents[KOGRAD_MAX_RANK];
  int rank = 0;
  call(kograd_indexed_shape, stream_of(stream), Array(x).get(), key.items(), key.size(), +extents,
       &rank);
  nb::list shape;
  for (int axis = 0; axis < rank; ++axis) {
    shape.append(extents[axis]);
  }
  return nb::tuple(shape);
}

void index_put(handle stream, handle x, handle items, handle value, handle out, bool accumulate) {
  const Key key(items);
  const kograd_scatter_options options = key.options(accumulate);
  call(kograd_index_put, stream_of(stream), Array(x).get(), key.items(), key.size(),
       Array(value).get(), Array(out).get(), &options);
}

void index_put_grad(handle stream, handle items, handle out_grad, handle x_grad, handle value_grad,
                    bool accumulate) {
  const Key key(items);
  const kograd_scatter_options options = key.options(accumulate);
  call(kograd_index_put_grad, stream_of(stream), key.items(), key.size(), Array(out_grad).get(),
       Array(x_grad).get(), Array(value_grad).get(), &options);
}

void index_get(handle stream, handle x, handle items, handle out) {
  const Key key(items);
  const kograd_scatter_options options = key.options();
  call(kograd_index_get, stream_of(stream), Array(x).get(), key.items(), key.size(),
       Array(out).get(), &options);
}

void index_get_grad(handle stream, handle items, handle out_grad, handle x_grad) {
  const Key key(items);
  const kograd_scatter_options options = key.options();
  call(kograd_index_get_grad, stream_of(stream), key.items(), key.size(), Array(out_grad).get(),
       Array(x_grad).get(), &options);
}

void kron(handle stream, handle x, handle y, handle out) {
  call(kograd_kron, stream_of(stream), Array(x).get(), Array(y).get(), Array(out).get(), nullptr);
}

void kron_grad(handle stream, handle x, handle y, handle out_grad, handle x_grad, handle y_grad) {
  call(kograd_kron_grad, stream_of(stream), Array(x).get(), Array(y).get(), Array(out_grad).get(),
       Array(x_grad).get(), Array(y_grad).get(), nullptr);
}

/// From a list of (matrix, transpose, conjugate, its gradient or None), and the axis.
struct Factors {
  Factors(const handle given, const handle axis)
      : options{sizeof options, clamped_to_int(axis), 0, 0, 0} {
    for (const handle item : given) {
      const auto fields = nb::cast<nb::tuple>(item);
      list.push_back({arrays.emplace_back(fields[0]).get(), nb::cast<bool>(fields[1]),
                      nb::cast<bool>(fields[2]), arrays.emplace_back(fields[3]).get(), 0});
    }
  }

  int size() const { return static_cast<int>(list.size()); }

  std::deque<Array> arrays;
  std::vector<kograd_kron_factor> list;
  kograd_kron_apply_options options;
};

void kron_apply(handle stream, handle factors, handle x, handle out, handle axis) {
  const Factors read(factors, axis);
  call(kograd_kron_apply, stream_of(stream), read.list.data(), read.size(), Array(x).get(),
       Array(out).get(), &read.options);
}

void kron_apply_grad(handle stream, handle factors, handle x, handle out_grad, handle x_grad,
                     handle axis) {
  const Factors read(factors, axis);
  call(kograd_kron_apply_grad, stream_of(stream), read.list.data(), read.size(), Array(x).get(),
       Array(out_grad).get(), Array(x_grad).get(), &read.options);
}

int get_num_threads() {
  int count = 0;
  call(kograd_get_num_threads, &count);
  return count;
}

template <class Parameter>
auto taking_none() {
  return nb::arg().none();
}

/// Binds `function` so that None reaches it, which nanobind otherwise refuses.
template <class Result, class... Parameters>
void bind(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  module.def(name, function, taking_none<Parameters>()...);
}

}  // namespace

NB_MODULE(_native, module) {
  // A plan that a daemon thread still holds at exit is no leak.
  nb::set_leak_warnings(false);
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<handle, handle, handle, handle>())
      .def("bytes", &Plan::bytes);

#define KOGRAD_BIND(function) bind(module, #function, function)
  KOGRAD_BIND(median);
  KOGRAD_BIND(median_grad);
  KOGRAD_BIND(quantile);
  KOGRAD_BIND(quantile_grad);
  KOGRAD_BIND(kth_value);
  KOGRAD_BIND(kth_value_grad);
  KOGRAD_BIND(put_along_axis);
  KOGRAD_BIND(put_along_axis_grad);
  KOGRAD_BIND(take_along_axis);
  KOGRAD_BIND(take_along_axis_grad);
  KOGRAD_BIND(indexed_shape);
  KOGRAD_BIND(index_put);
  KOGRAD_BIND(index_put_grad);
  KOGRAD_BIND(index_get);
  KOGRAD_BIND(index_get_grad);
  KOGRAD_BIND(kron);
  KOGRAD_BIND(kron_grad);
  KOGRAD_BIND(kron_apply);
  KOGRAD_BIND(kron_apply_grad);
  KOGRAD_BIND(get_num_threads);
  KOGRAD_BIND(add_array_type);

  module.def("version", kograd_version);
  module.def("get_summation", kograd_get_summation);
  module.def("set_summation", [](const int summation) { call(kograd_set_summation, summation); });
  module.def("set_num_threads",
             [](const handle count) { call(kograd_set_num_threads, clamped_to_int(count)); });
  module.def("prefer_large_pages", [](const handle address, const std::size_t bytes) {
    impl::prefer_large_pages(PyLong_AsVoidPtr(address.ptr()), bytes);
  });
  module.def("release_workspace", [] { call(kograd_release_workspace); });
}

}  // namespace kograd::python
