/// \file
/// The workloads of median, nanmedian and their gradients.
#include "workload.hpp"

#include <algorithm>

namespace kograd::perf {
namespace {

using impl::DType;

/// The forward passes use mode avg, the gradients mode min.
enum class Pass { forward, forward_with_index, gradient_indexed, gradient_evenly };

struct Median {
  Extents shape;
  Extents axes;         ///< Ascending.
  float nan_share = 0;  ///< If not 0, the operator is nanmedian.
  Pass pass = Pass::forward;
  DType type = DType::f32;
  Data data = Data::normal;
  bool column_major = false;  ///< Every tensor of the call.

  bool is_gradient() const { return pass >= Pass::gradient_indexed; }

  unsigned axis_bits() const {
    unsigned bits = 0;
    for (const std::int64_t axis : axes) {
      bits |= 1U << axis;
    }
    return bits;
  }

  Form x_form() const { return {type, shape, column_major}; }

  Form out_form() const {
    Form form{type, {}, column_major};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (((axis_bits() >> axis) & 1U) == 0) {
        form.shape.push_back(shape[axis]);
      }
    }
    return form;
  }

  Form index_form() const {
    Form form{DType::i64, out_form().shape, column_major};
    form.shape.push_back(2);
    return form;
  }

  Call prepare(Operands& operands) const {
    const Backend& backend = operands.backend();
    const impl::Tensor x = operands.input(0, x_form(), {data, axis_bits(), nan_share});
    const impl::Tensor out = operands.output(1, out_form());
    std::optional<impl::Tensor> index;
    if (pass != Pass::forward) {
      index = operands.output(2, index_form());
    }
    const MedianOptions options{is_gradient() ? Mode::min : Mode::avg,
                                pass == Pass::gradient_evenly ? Ties::evenly : Ties::indexed};
    const impl::MedianArguments forward{"kograd::median", nan_share > 0, x, out, index, axes,
                                        options};
    if (!index || !is_gradient()) {
      return backend.bind(forward);
    }
    backend.run(forward);
    const impl::Gradient x_grad{impl::Gradient::Store::overwrite, operands.output(0, x_form())};
    // The medians serve as the incoming gradient.
    return backend.bind(
        impl::MedianGradArguments{"kograd::median_grad", x, *index, out, x_grad, axes, options});
  }

  Work work() const {
    constexpr const char* passes[] = {"forward", "forward_with_index", "gradient_indexed",
                                      "gradient_evenly"};
    const Description description = Description()
                                        .list("shape", shape)
                                        .list("axes", axes)
                                        .number("nan_share", nan_share)
                                        .word("step", passes[static_cast<int>(pass)])
                                        .type("dtype", type)
                                        .data("data", data)
                                        .flag("column_major", column_major);
    const std::int64_t bytes = x_form().bytes() * (pass == Pass::gradient_evenly ? 2 : 1) +
                               out_form().bytes() +
                               (pass == Pass::forward ? 0 : index_form().bytes());
    return {description, type, bytes, x_form().bytes(),
            [*this](Operands& operands) { return prepare(operands); }};
  }
};

std::vector<Target<Median>> list_targets(const Scale large) {
  const Extents rows = {large(two_to(18)), 1024};
  const Extents flat = {large(two_to(28))};
  constexpr Pass forward = Pass::forward;
  return {
      {"median-stack", {0.44, 8}, {{64, large(2048), 2048}, {0}, 0.05F}},
      {"median-year", {0.75, 8}, {{365, large(720), 1024}, {0}, 0.05F}},
      {"median-long", {0.55, 8}, {{large(256), two_to(20)}, {1}, 0.05F}},
      {"median-axes", {0.55, 8}, {{64, 64, large(256), 256}, {0, 2, 3}, 0.05F}},
      {"median-short", {0.32, 8}, {{large(two_to(24)), 9}, {1}}},
      {"median-rows", {0.46, 8}, {rows, {1}}},
      {"median-flat", {0.50, 8}, {flat, {0}}},
      {"median-ties", {0.60, 8}, {flat, {0}, 0, forward, DType::f32, Data::few_valued}},
      {"median-f64", {0.70, 4}, {{large(two_to(13)), two_to(14)}, {1}, 0, forward, DType::f64}},
      {"median-grad-index", {0.42, 1.2}, {rows, {1}, 0, Pass::gradient_indexed}},
      {"median-grad-evenly", {0.90, 2.5}, {flat, {0}, 0, Pass::gradient_evenly}},
  };
}

void ask_for_index(Median& median) {
  median.pass = median.is_gradient() ? median.pass : Pass::forward_with_index;
}

/// The same memory, seen with the axes in the opposite order.
void transpose(Median& median) {
  std::reverse(median.shape.begin(), median.shape.end());
  std::reverse(median.axes.begin(), median.axes.end());
  for (std::int64_t& axis : median.axes) {
    axis = static_cast<std::int64_t>(median.shape.size()) - 1 - axis;
  }
  median.column_major = median.shape.size() > 1;
}

std::vector<Variant<Median>> list_variants() {
  return {
      {"index", ask_for_index},
      {"odd-below", [](Median& m) { make_odd(m.shape, -1); }},
      {"odd-above", [](Median& m) { make_odd(m.shape, 1); }},
      {"left", transpose},
      {"left-index",
       [](Median& m) {
         transpose(m);
         ask_for_index(m);
       }},
      {"f64", [](Median& m) { m.type = DType::f64; }},
      {"f16", [](Median& m) { m.type = DType::f16; }},
      {"i8",
       [](Median& m) {
         m.type = DType::i8;
         m.nan_share = 0;
       }},
      {"sorted", [](Median& m) { m.data = Data::sorted; }},
      {"few-valued", [](Median& m) { m.data = Data::few_valued; }},
      {"all-equal", [](Median& m) { m.data = Data::all_equal; }},
  };
}

void add_sweep(const std::string& suffix, const Pass pass, const std::set<std::int64_t>& lengths,
               const std::int64_t elements, Workloads& list) {
  for (const bool strided : {false, true}) {
    const std::string prefix = (strided ? "sweep/strided" : "sweep/contiguous") + suffix + "/";
    for (const std::int64_t length : lengths) {
      // One row alone would be contiguous.
      const std::int64_t rows = std::max<std::int64_t>(elements / length, strided ? 2 : 1);
      const Extents shape = strided ? Extents{length, rows} : Extents{rows, length};
      list.push_back(
          {prefix + std::to_string(length), Median{shape, {strided ? 0 : 1}, 0, pass}.work()});
    }
  }
}

void add_sweeps(const std::int64_t elements, Workloads& list) {
  std::set<std::int64_t> dense = {7, 100, 365, 1000, elements};
  std::set<std::int64_t> sparse = {2, 9, 33, 365};
  for (int power = 1; two_to(power) < elements; ++power) {
    // Regimes change at powers of two, so the worst length is often the next one.
    dense.insert({two_to(power), two_to(power) + 1, 3 * two_to(power - 1)});
    if (power % 2 == 1) {
      sparse.insert(two_to(power + 1));
    }
  }
  add_sweep("", Pass::forward, dense, elements, list);
  add_sweep("-grad-index", Pass::gradient_indexed, sparse, elements, list);
  add_sweep("-grad-evenly", Pass::gradient_evenly, sparse, elements, list);
}

}  // namespace

Workloads list_median_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants());
  add_sweeps(large(two_to(28)), list);
  const auto flat = [](const Pass pass) { return Median{{1000}, {0}, 0, pass}.work(); };
  list.insert(list.end(), {{"small/median", flat(Pass::forward)},
                           {"small/median-index", flat(Pass::forward_with_index)},
                           {"small/median-rows", Median{{100, 10}, {1}}.work()},
                           {"small/median-grad-index", flat(Pass::gradient_indexed)},
                           {"small/median-grad-evenly", flat(Pass::gradient_evenly)}});
  return list;
}

}  // namespace kograd::perf
