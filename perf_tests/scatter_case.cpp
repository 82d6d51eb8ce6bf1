#include "scatter_case.hpp"

#include <algorithm>
#include <cstring>

namespace kograd::perf {
namespace {

using impl::DType;
using Address = ScatterCase::Address;

/// The shape of what is gathered, or put.
Extents entry_shape(const ScatterCase& c) {
  if (c.address == Address::mask) {
    return {count_set(c.index_data, c.x[0])};
  }
  if (c.address == Address::points) {
    return c.index;
  }
  Extents shape = c.x;
  shape[c.axis] = c.index[c.address == Address::along_axis ? c.axis : 0];
  return shape;
}

Form x_form(const ScatterCase& c) { return {c.type, c.x, c.column_major}; }
Form entry_form(const ScatterCase& c) { return {c.type, entry_shape(c), c.column_major}; }
Form value_form(const ScatterCase& c) { return c.scalar_value ? Form{c.type, {}} : entry_form(c); }

Form index_form(const ScatterCase& c) {
  return {c.address == Address::mask ? DType::boolean : c.index_type, c.index, c.column_major};
}

/// Whether the gradient depends on x and the value.
bool reads_operands(const ScatterCase& c) {
  return c.reduce == Reduce::mul || c.reduce == Reduce::amin || c.reduce == Reduce::amax;
}

std::int64_t count_compulsory_bytes(const ScatterCase& c) {
  const std::int64_t index = index_form(c).bytes() * (c.address == Address::points ? 2 : 1);
  const std::int64_t x = x_form(c).bytes();
  const std::int64_t entries = entry_form(c).bytes();
  const std::int64_t hit = c.address == Address::mask ? x : std::min(x, entries);
  if (c.gathers) {
    return index + entries + (c.is_gradient ? x : hit);
  }
  const std::int64_t value = value_form(c).bytes();
  const bool overwrites = !c.is_gradient && c.reduce == Reduce::assign;
  if (c.in_place) {
    return index + value + (overwrites ? 1 : 2) * hit;
  }
  if (overwrites && c.address == Address::slices) {
    return index + 2 * x;  // A slice comes from x or from the value, not from both.
  }
  return index + value + 2 * x + (c.is_gradient && reads_operands(c) ? x + value : 0);
}

/// Asks for each tensor of a call in the slot that it always has.
class Tensors {
 public:
  Tensors(const ScatterCase& c, Operands& operands) : case_(c), operands_(operands) {}

  impl::Tensor x() { return operands_.input(0, x_form(case_)); }
  impl::Tensor entries() { return operands_.input(1, entry_form(case_)); }
  impl::Tensor gathered() { return operands_.output(1, entry_form(case_)); }

  /// Of the shape of x: `out` or `x_grad`.
  impl::Tensor result() {
    return operands_.output(0, x_form(case_), case_.in_place ? case_.x_data : Data::unset);
  }

  /// What `result` is made from: `x` or `out_grad`.
  impl::Tensor source(const impl::Tensor& result) {
    return case_.in_place ? result : operands_.input(case_.is_gradient ? 2 : 0, x_form(case_));
  }

  impl::Value value() {
    if (!case_.scalar_value) {
      return entries();
    }
    constexpr float single = 0.5F;
    constexpr double wide = 0.5;
    impl::HostScalar scalar;
    std::memcpy(scalar.bytes, case_.type == DType::f64 ? static_cast<const void*>(&wide) : &single,
                size_of(case_.type));
    return scalar;
  }

  impl::Tensor value_grad() { return operands_.output(1, value_form(case_)); }

  impl::Tensor index() { return index_of(3, case_.axis, case_.index_data); }

  impl::KeyItems key() {
    if (case_.address == Address::points) {
      // Sorted points are sorted by their slower coordinate.
      const Data data = case_.index_data == Data::sorted ? Data::uniform : case_.index_data;
      const impl::Tensor other = index_of(4, 1 - case_.axis, data);
      return case_.axis == 0 ? impl::KeyItems{index(), other} : impl::KeyItems{other, index()};
    }
    return case_.axis == 0 ? impl::KeyItems{index()} : impl::KeyItems{Slice{}, index()};
  }

 private:
  impl::Tensor index_of(const int slot, const std::int64_t axis, const Data data) {
    const unsigned row_axes = case_.address == Address::along_axis ? 1U << axis : 1U;
    return operands_.input(slot, index_form(case_), {data, row_axes, 0, case_.x[axis]});
  }

  const ScatterCase& case_;
  Operands& operands_;
};

impl::ScatterArguments gather_arguments(const ScatterCase& c, Tensors t) {
  if (c.address != Address::along_axis) {
    if (c.is_gradient) {
      return impl::IndexGetGradArguments{t.key(), t.entries(), into(t.result())};
    }
    return impl::IndexGetArguments{t.x(), t.key(), t.gathered()};
  }
  if (c.is_gradient) {
    return impl::TakeAlongAxisGradArguments{t.index(), t.entries(), into(t.result()), c.axis, {}};
  }
  return impl::TakeAlongAxisArguments{t.x(), t.index(), t.gathered(), c.axis, {}};
}

impl::ScatterArguments put_arguments(const ScatterCase& c, Tensors t) {
  const impl::Tensor result = t.result();
  const impl::Tensor source = t.source(result);
  if (c.address != Address::along_axis) {
    const IndexPutOptions options{c.reduce == Reduce::add};
    if (c.is_gradient) {
      return impl::IndexPutGradArguments{t.key(), source, into(result), into(t.value_grad()),
                                         options};
    }
    return impl::IndexPutArguments{source, t.key(), t.value(), result, options};
  }
  if (c.is_gradient) {
    return impl::PutAlongAxisGradArguments{t.x(),  t.index(),    t.value(),
                                           source, into(result), into(t.value_grad()),
                                           c.axis, {c.reduce}};
  }
  return impl::PutAlongAxisArguments{source, t.index(), t.value(), result, c.axis, {c.reduce}};
}

Call prepare(const ScatterCase& c, Operands& operands) {
  const Backend& backend = operands.backend();
  backend.set_summation(c.summation);
  Tensors tensors(c, operands);
  const impl::ScatterArguments arguments =
      c.gathers ? gather_arguments(c, tensors) : put_arguments(c, tensors);
  if (c.planning == ScatterCase::Planning::none) {
    return backend.bind(arguments);
  }
  const impl::ScatterPlanArguments indexing{tensors.index(), tensors.x().shape, c.axis};
  if (c.planning == ScatterCase::Planning::build) {
    return [&backend, indexing] { backend.make_plan(indexing); };
  }
  return
      [&backend, arguments, plan = backend.make_plan(indexing)] { backend.run(arguments, plan); };
}

}  // namespace

Work ScatterCase::work() const {
  constexpr const char* addresses[] = {"along_axis", "slices", "points", "mask"};
  constexpr const char* reductions[] = {"assign", "add", "mul", "mean", "amin", "amax"};
  constexpr const char* summations[] = {"repeatable", "portable", "fastest"};
  constexpr const char* plannings[] = {"none", "replay", "build"};
  const Description description = Description()
                                      .word("address", addresses[static_cast<int>(address)])
                                      .list("x_shape", x)
                                      .list("index_shape", index)
                                      .list("entry_shape", entry_shape(*this))
                                      .number("axis", static_cast<double>(axis))
                                      .word("reduce", reductions[static_cast<int>(reduce)])
                                      .flag("gathers", gathers)
                                      .flag("is_gradient", is_gradient)
                                      .flag("scalar_value", scalar_value)
                                      .flag("in_place", in_place)
                                      .flag("column_major", column_major)
                                      .type("dtype", type)
                                      .type("index_dtype", index_type)
                                      .data("index_data", index_data)
                                      .word("summation", summations[static_cast<int>(summation)])
                                      .word("planning", plannings[static_cast<int>(planning)]);
  return {description, type, count_compulsory_bytes(*this), count_elements(index),
          [*this](Operands& operands) { return prepare(*this, operands); }};
}

}  // namespace kograd::perf
