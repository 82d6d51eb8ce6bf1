/// \file
/// The workloads of kron and kron_grad.
#include "workload.hpp"

#include <algorithm>
#include <utility>

namespace kograd::perf {
namespace {

using impl::DType;

enum class Pass { forward, gradients, x_gradient, y_gradient };

struct Kron {
  Extents x;
  Extents y;
  Pass pass = Pass::forward;
  DType type = DType::f32;
  bool column_major = false;  ///< Every tensor of the call.

  Form form(const Extents& shape) const { return {type, shape, column_major}; }

  Extents out_shape() const {
    Extents shape = x.size() > y.size() ? x : y;
    const Extents& other = x.size() > y.size() ? y : x;
    std::transform(other.rbegin(), other.rend(), shape.rbegin(), shape.rbegin(),
                   std::multiplies<>());
    return shape;
  }

  Call prepare(Operands& operands) const {
    const impl::Tensor first = operands.input(1, form(x));
    const impl::Tensor second = operands.input(2, form(y));
    if (pass == Pass::forward) {
      return operands.backend().bind(
          impl::KronArguments{first, second, operands.output(0, form(out_shape()))});
    }
    const auto gradient = [&](const int slot, const Extents& shape, const bool is_wanted) {
      return is_wanted ? into(operands.output(slot, form(shape))) : impl::Gradient{};
    };
    return operands.backend().bind(impl::KronGradArguments{
        first, second, operands.input(0, form(out_shape())),
        gradient(1, x, pass != Pass::y_gradient), gradient(2, y, pass != Pass::x_gradient)});
  }

  Work work() const {
    constexpr const char* passes[] = {"forward", "gradients", "x_gradient", "y_gradient"};
    const Description description = Description()
                                        .list("x_shape", x)
                                        .list("y_shape", y)
                                        .word("step", passes[static_cast<int>(pass)])
                                        .type("dtype", type)
                                        .flag("column_major", column_major);
    const std::int64_t out_bytes = form(out_shape()).bytes();
    const std::int64_t factor_bytes = form(x).bytes() + form(y).bytes();
    return {description, type, out_bytes + factor_bytes * (pass == Pass::gradients ? 2 : 1),
            out_bytes, [*this](Operands& operands) { return prepare(operands); }};
  }
};

std::vector<Target<Kron>> list_targets(const Scale large) {
  const Extents first = {large(128), 128};
  const Extents second = {128, 128};
  const Extents big = {large(8192), 8192};
  return {
      {"kron", {0.40, 1.2}, {first, second}},
      {"kron-grad", {0.45, 5}, {first, second, Pass::gradients}},
      {"kron-grad-big-small", {0.68, 5}, {big, {2, 2}, Pass::gradients}},
      {"kron-grad-small-big", {0.68, 5}, {{2, 2}, big, Pass::gradients}},
      {"kron-grad-complex", {0.48, 5}, {{large(64), 128}, second, Pass::gradients, DType::c64}},
  };
}

/// Gives the same product a small factor, on the left or on the right.
Variant<Kron> with_factor(const std::string& name, const Extents& factor, const bool on_left) {
  return {on_left ? name + "-by" : "by-" + name, [=](Kron& kron) {
            const Extents out = kron.out_shape();
            kron.x = {out[0] / (factor.size() == 2 ? factor[0] : 1), out[1] / factor.back()};
            kron.y = factor;
            if (on_left) {
              std::swap(kron.x, kron.y);
            }
          }};
}

std::vector<Variant<Kron>> list_variants() {
  const auto odd = [](const std::int64_t step) {
    return [step](Kron& k) {
      make_odd(k.x, step);
      make_odd(k.y, step);
    };
  };
  const auto only = [](const Pass pass) {
    return [pass](Kron& k) { k.pass = k.pass == Pass::forward ? k.pass : pass; };
  };
  std::vector<Variant<Kron>> variants = {
      {"odd-below", odd(-1)},
      {"odd-above", odd(1)},
      {"left",
       [](Kron& k) {
         std::reverse(k.x.begin(), k.x.end());
         std::reverse(k.y.begin(), k.y.end());
         k.column_major = true;
       }},
      {"f64", [](Kron& k) { k.type = is_complex(k.type) ? DType::c128 : DType::f64; }},
      {"f16", [](Kron& k) { k.type = is_complex(k.type) ? k.type : DType::f16; }},
      {"x-alone", only(Pass::x_gradient)},
      {"y-alone", only(Pass::y_gradient)},
      {"vectors",
       [](Kron& k) {
         k.x = {count_elements(k.x)};
         k.y = {count_elements(k.y)};
       }},
  };
  const std::pair<const char*, Extents> factors[] = {
      {"2x2", {2, 2}}, {"3x3", {3, 3}}, {"8x8", {8, 8}},  {"32x32", {32, 32}},
      {"3", {3}},      {"64", {64}},    {"64x1", {64, 1}}};
  for (const auto& [name, factor] : factors) {
    variants.push_back(with_factor(name, factor, false));
    variants.push_back(with_factor(name, factor, true));
  }
  return variants;
}

}  // namespace

Workloads list_kron_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants());
  list.push_back({"small/kron", Kron{{5, 5}, {5, 8}}.work()});
  list.push_back({"small/kron-grad", Kron{{5, 5}, {5, 8}, Pass::gradients}.work()});
  return list;
}

}  // namespace kograd::perf
