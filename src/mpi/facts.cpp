#include "mpi/facts.hpp"

#include "core/axes.hpp"
#include "select/option_checks.hpp"

namespace kograd::impl::mpi {
namespace {

Facts fact(const char* name, const std::string& value) { return name + (" " + value) + "\n"; }

const char* name_of(const DType type) {
  constexpr const char* names[] = {"float16", "bfloat16", "float",  "double", "int8",
                                   "uint8",   "int16",    "uint16", "int32",  "int64"};
  return is_ordered(type) ? names[static_cast<int>(type)] : "no ordered type";
}

/// A shape such as "(*, 90, 180)". The reduced axes are starred, because their extents may differ
/// between ranks.
std::string kept_shape(const char* op, const Shape& shape, const Axes& axes) {
  const AxisSet reduced = resolve_axes(op, axes, shape);
  std::string text = "(";
  for (int axis = 0; axis < shape.rank; ++axis) {
    text += (axis == 0 ? "" : ", ") + (reduced[axis] ? "*" : std::to_string(shape.extents[axis]));
  }
  return text + ")";
}

template <class Arguments>
Facts forward_facts(const Arguments& given) {
  return fact("called", given.op) + fact("x of", name_of(given.x.type)) +
         fact("x of shape", kept_shape(given.op, given.x.shape, given.axes)) +
         fact("out of", name_of(given.out.type)) + fact(given.index ? "an" : "no", "index");
}

template <class Arguments>
Facts backward_facts(const Arguments& given) {
  const bool is_none = given.x_grad.store == Gradient::Store::skip;
  return fact("called", given.op) + fact("out_grad of", name_of(given.out_grad.type)) +
         (is_none ? fact("x_grad", "none")
                  : fact("x_grad of shape",
                         kept_shape(given.op, given.x_grad.tensor.shape, given.axes)));
}

Facts facts_of(const Quantiles& q, const QuantileOptions& options) {
  constexpr const char* methods[] = {"linear", "lower", "higher", "nearest", "midpoint"};
  std::string list;
  for (const double value : q.values()) {
    list += (list.empty() ? "" : ", ") + select::to_text(value);
  }
  return fact("q", q.is_list() ? "{" + list + "}" : list) +
         fact("method", methods[static_cast<int>(options.method)]);
}

Facts facts_of(const MissingData& missing) {
  return missing.fill ? fact("the fill value", select::to_text(*missing.fill))
                      : fact("no", "fill value");
}

Facts facts_of(const Mode mode) { return fact("mode", mode == Mode::avg ? "avg" : "min"); }

}  // namespace

Facts facts_of(const MedianArguments& arguments, const select::SelectProblem& /*problem*/) {
  return forward_facts(arguments) + facts_of(arguments.options.mode) + facts_of(arguments.missing);
}

Facts facts_of(const QuantileArguments& arguments, const select::SelectProblem& /*problem*/) {
  return forward_facts(arguments) + facts_of(arguments.q, arguments.options) +
         facts_of(arguments.missing);
}

Facts facts_of(const KthValueArguments& arguments, const select::SelectProblem& problem) {
  return forward_facts(arguments) + fact("k", std::to_string(problem.rule.k));
}

Facts facts_of(const MedianGradArguments& arguments, const select::GradProblem& problem) {
  return backward_facts(arguments) + facts_of(arguments.options.mode) +
         fact("ties", problem.evenly ? "evenly" : "indexed") +
         (problem.evenly ? facts_of(arguments.missing) : "");
}

Facts facts_of(const QuantileGradArguments& arguments, const select::GradProblem& /*problem*/) {
  return backward_facts(arguments) + facts_of(arguments.q, arguments.options);
}

Facts facts_of(const KthValueGradArguments& arguments, const select::GradProblem& /*problem*/) {
  return backward_facts(arguments);
}

Facts facts_of(const Checksums& checksums) {
  return fact("an index whose values have the checksum", std::to_string(checksums[0])) +
         fact("a count whose values have the checksum", std::to_string(checksums[1])) +
         fact("an out_grad whose values have the checksum", std::to_string(checksums[2]));
}

}  // namespace kograd::impl::mpi
