#include "support/scatter_case.hpp"

#include <sstream>
#include <utility>

namespace kograd::test {
namespace {

std::string describe_item(const SubscriptItem& item) {
  if (const auto* slice = std::get_if<Slice>(&item)) {
    const auto bound = [](const auto& i) { return i ? std::to_string(*i) : std::string(); };
    return bound(slice->start) + ":" + bound(slice->stop) + ":" + std::to_string(slice->step);
  }
  if (const auto* integer = std::get_if<std::int64_t>(&item)) {
    return std::to_string(*integer);
  }
  if (const auto* flag = std::get_if<bool>(&item)) {
    return *flag ? "true" : "false";
  }
  if (const auto* array = std::get_if<Array>(&item)) {
    return (array->type == DType::boolean ? "mask" : "indices") + describe(array->shape);
  }
  return std::holds_alternative<NewAxis>(item) ? "new_axis" : "...";
}

template <class Enum>
const char* name_in(const std::initializer_list<const char*> names, const Enum value) {
  return names.begin()[static_cast<int>(value)];
}

}  // namespace

ScatterCase along_axis_case(const Extents& shape, const Extents& index_shape,
                            const std::int64_t axis) {
  ScatterCase c;
  c.shape = shape;
  c.index = any_indices(index_shape);
  c.axis = axis;
  return c;
}

ScatterCase subscript_case(const Extents& shape, const Subscript& key) {
  ScatterCase c;
  c.op = ScatterOp::index_put;
  c.shape = shape;
  c.key = key;
  return c;
}

std::vector<Reduce> reductions_of(const DType type) {
  std::vector<Reduce> all = {Reduce::assign, Reduce::add,  Reduce::mul,
                             Reduce::mean,   Reduce::amin, Reduce::amax};
  all.resize(is_ordered(type) ? 6 : (is_complex(type) ? 4 : 2));
  return all;
}

const char* name(const Reduce reduce) {
  return name_in({"assign", "add", "mul", "mean", "amin", "amax"}, reduce);
}

std::string describe(const Subscript& key) {
  std::string text;
  for (const SubscriptItem& item : key) {
    text += (text.empty() ? "" : ", ") + describe_item(item);
  }
  return "[" + text + "]";
}

std::string describe(const ScatterCase& c) {
  std::ostringstream text;
  text << name_in({"put_along_axis", "take_along_axis", "index_put", "index_get"}, c.op)
       << (c.is_gradient ? "_grad " : " ") << name(c.type) << describe(c.shape);
  if (c.has_key()) {
    text << describe(c.key) << ", true count " << c.true_count;
  } else {
    text << ", index " << describe(c.index.shape) << ", axis " << c.axis;
  }
  if (c.is_put()) {
    text << ", " << name(c.options.reduce) << ", value "
         << name_in({"full", "scalar", "one_element", "stretched", "oversized"}, c.value_form);
  }
  text << ", " << name(c.hits) << " " << name(c.index_type) << " indices, " << name(c.numbers)
       << " numbers, " << name_in({"repeatable", "portable", "fastest"}, c.summation)
       << ", layouts x " << name(c.layouts.x) << " index " << name(c.layouts.index) << " value "
       << name(c.layouts.value) << " out " << name(c.layouts.out);
  if (c.is_gradient) {
    const std::initializer_list<const char*> stores = {"none", "overwrite", "add_to"};
    text << " out_grad " << name(c.layouts.out_grad) << " value_grad " << name(c.layouts.value_grad)
         << ", gradients " << name_in(stores, c.x_grad) << "/" << name_in(stores, c.value_grad);
  }
  for (const auto& [is_set, flag] :
       {std::pair{!c.options.include_self, "without self"},
        std::pair{!c.options.broadcast, "no broadcast"}, std::pair{c.in_place, "in place"},
        std::pair{c.has_negative_indices, "negative"}, std::pair{c.omits_unread, "omits unread"}}) {
    if (is_set) {
      text << ", " << flag;
    }
  }
  text << ", seed " << c.seed;
  return text.str();
}

}  // namespace kograd::test
