/// \file
/// The workloads of kron_apply and kron_apply_grad.
#include "workload.hpp"

namespace kograd::perf {
namespace {

using impl::DType;

enum class Pass { forward, gradients, x_gradient };

/// Every tensor is row-major.
struct Apply {
  Extents rows;  ///< Of each factor.
  Extents columns;
  std::int64_t batch;
  Pass pass = Pass::forward;
  DType type = DType::f32;
  int axis = 1;  ///< With 1 each vector is contiguous.

  Form vectors(const Extents& extents) const {
    const std::int64_t length = count_elements(extents);
    return {type, axis == 1 ? Extents{batch, length} : Extents{length, batch}};
  }

  Call prepare(Operands& operands) const {
    std::vector<KronFactor<impl::Tensor>> factors;
    std::vector<impl::Gradient> factor_grads;
    for (int factor = 0; factor < static_cast<int>(rows.size()); ++factor) {
      const Form form{type, {rows[factor], columns[factor]}};
      factors.push_back({operands.input(2 + factor, form)});
      if (pass == Pass::gradients) {
        factor_grads.push_back(into(operands.output(1 + factor, form)));
      }
    }
    const impl::Tensor x = operands.input(0, vectors(columns));
    if (pass == Pass::forward) {
      return operands.backend().bind(
          impl::KronApplyArguments{factors, x, operands.output(0, vectors(rows)), {axis}});
    }
    const impl::Tensor out_grad = operands.input(1, vectors(rows));
    const impl::Gradient x_grad = into(operands.output(0, vectors(columns)));
    return operands.backend().bind(
        impl::KronApplyGradArguments{factors, x, out_grad, factor_grads, x_grad, {axis}});
  }

  Work work() const {
    constexpr const char* passes[] = {"forward", "gradients", "x_gradient"};
    const Description description = Description()
                                        .list("rows", rows)
                                        .list("columns", columns)
                                        .number("batch", static_cast<double>(batch))
                                        .word("step", passes[static_cast<int>(pass)])
                                        .type("dtype", type)
                                        .number("axis", axis);
    const std::int64_t x_bytes = vectors(columns).bytes();
    return {description, type, vectors(rows).bytes() + x_bytes * (pass == Pass::gradients ? 2 : 1),
            x_bytes, [*this](Operands& operands) { return prepare(operands); }};
  }
};

/// `count` square factors of `extent`, on vectors of about `elements` in all.
Apply square(const int count, const std::int64_t extent, const std::int64_t elements,
             const Pass pass = Pass::forward) {
  const Extents extents(count, extent);
  return {extents, extents, elements / count_elements(extents), pass};
}

std::vector<Target<Apply>> list_targets(const Scale large) {
  const std::int64_t elements = large(two_to(28));
  constexpr Goal thrice = {0, 0, 3};
  return {
      {"apply-six-8", thrice, square(6, 8, elements)},
      {"apply-three-16", thrice, square(3, 16, elements)},
      {"apply-three-64", {}, square(3, 64, elements)},
      {"apply-two-256", {}, square(2, 256, elements / 4)},
      {"apply-rectangular", {}, {{10, 10, 10}, {8, 8, 8}, elements / 1024}},
      {"apply-grad-six-8", {}, square(6, 8, elements, Pass::gradients)},
      {"apply-grad-three-16", {}, square(3, 16, elements, Pass::gradients)},
  };
}

Variant<Apply> with_wide_type(const std::string& name, const DType type) {
  return {name, [type](Apply& a) {
            a.type = type;
            a.batch /= 2;
          }};
}

Variant<Apply> with_odd_extents(const std::string& name, const std::int64_t step) {
  return {name, [step](Apply& a) {
            const std::int64_t elements = a.batch * count_elements(a.rows);
            make_odd(a.rows, step);
            make_odd(a.columns, step);
            a.batch = elements / count_elements(a.rows);
          }};
}

std::vector<Variant<Apply>> list_variants() {
  return {
      {"columns", [](Apply& a) { a.axis = 0; }},
      with_odd_extents("odd-below", -1),
      with_odd_extents("odd-above", 1),
      {"x-alone", [](Apply& a) { a.pass = a.pass == Pass::forward ? a.pass : Pass::x_gradient; }},
      with_wide_type("f64", DType::f64),
      with_wide_type("complex", DType::c64),
  };
}

}  // namespace

Workloads list_apply_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants());
  Apply rectangular{{3, 7, 4}, {5, 4, 5}, 10};
  list.push_back({"small/apply-forward", rectangular.work()});
  rectangular.pass = Pass::gradients;
  list.push_back({"small/apply-grad", rectangular.work()});
  return list;
}

}  // namespace kograd::perf
