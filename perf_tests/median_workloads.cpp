/// \file
/// The workloads of median, nanmedian and their gradients.
#include "select_case.hpp"

#include <algorithm>

namespace kograd::perf {
namespace {

using impl::DType;
using Median = SelectCase;
using Pass = SelectCase::Pass;

std::vector<Target<Median>> list_targets(const Scale large) {
  std::vector<Target<Median>> targets = list_forward_medians(large);
  const Median rows{{large(two_to(18)), 1024}, {1}, 0, Pass::gradient_indexed};
  const Median flat{{large(two_to(28))}, {0}, 0, Pass::gradient_evenly};
  targets.push_back({"median-grad-index", {0.42, 1.2}, rows});
  targets.push_back({"median-grad-evenly", {0.90, 2.5}, flat});
  return targets;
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
  std::vector<Variant<Median>> variants = list_select_variants();
  variants.push_back({"i8", [](Median& m) {
                        m.type = DType::i8;
                        m.missing_share = 0;
                      }});
  return variants;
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

std::vector<Target<Median>> list_forward_medians(const Scale large) {
  const Extents flat = {large(two_to(28))};
  constexpr Pass forward = Pass::forward;
  return {
      {"median-stack", {0.44, 8}, {{64, large(2048), 2048}, {0}, 0.05F}},
      {"median-year", {0.75, 8}, {{365, large(720), 1024}, {0}, 0.05F}},
      {"median-long", {0.55, 8}, {{large(256), two_to(20)}, {1}, 0.05F}},
      {"median-axes", {0.55, 8}, {{64, 64, large(256), 256}, {0, 2, 3}, 0.05F}},
      {"median-short", {0.32, 8}, {{large(two_to(24)), 9}, {1}}},
      {"median-rows", {0.46, 8}, {{large(two_to(18)), 1024}, {1}}},
      {"median-flat", {0.50, 8}, {flat, {0}}},
      {"median-ties", {0.60, 8}, {flat, {0}, 0, forward, DType::f32, Data::few_valued}},
      {"median-f64", {0.70, 4}, {{large(two_to(13)), two_to(14)}, {1}, 0, forward, DType::f64}},
  };
}

std::vector<Variant<Median>> list_select_variants() {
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
      {"sorted", [](Median& m) { m.data = Data::sorted; }},
      {"few-valued", [](Median& m) { m.data = Data::few_valued; }},
      {"all-equal", [](Median& m) { m.data = Data::all_equal; }},
  };
}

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
