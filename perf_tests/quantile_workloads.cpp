/// \file
/// The workloads of the quantiles, of kth_value and of missing data. The baseline of each
/// is the median of the same tensor.
#include "select_case.hpp"

namespace kograd::perf {
namespace {

using Case = SelectCase;
using Marker = SelectCase::Marker;

constexpr Goal three_quantiles = {0, 5, 10, 2};

std::vector<Target<Case>> list_targets(const Scale large) {
  std::vector<Target<Case>> targets;
  std::map<std::string, Case> medians;
  for (const Target<Case>& median : list_forward_medians(large)) {
    const std::string name = median.name.substr(median.name.find('-') + 1);
    Case c = medians[name] = median.base;
    c.q = {0.05, 0.5, 0.95};
    targets.push_back({"quantile-" + name, three_quantiles, c});
  }

  Case gradient = medians.at("rows");
  gradient.pass = Case::Pass::gradient_indexed;
  gradient.q = {0.05, 0.5, 0.95};
  targets.push_back({"quantile-grad-rows", {}, gradient});

  for (const std::string name : {"rows", "flat"}) {
    Case c = medians.at(name);
    c.k = c.shape.back() / 10 * 9;
    targets.push_back({"kth-" + name, {}, c});
  }
  for (const auto& [prefix, marker] : {std::pair("fill-", Marker::fill), {"mask-", Marker::mask}}) {
    for (const std::string name : {"stack", "long"}) {
      Case c = medians.at(name);
      c.marker = marker;
      targets.push_back({prefix + name, {}, c});
    }
  }
  return targets;
}

void to_median(Case& c) {
  c.q.clear();
  c.k.reset();
  c.marker = Marker::nan;
}

Variant<Case> with_quantiles(const std::string& name, const std::vector<double>& q) {
  return {name, [q](Case& c) { c.q = c.q.empty() ? c.q : q; }};
}

std::vector<Variant<Case>> list_variants() {
  std::vector<Variant<Case>> variants = {
      with_quantiles("quartiles", {0.25, 0.5, 0.75}),
      with_quantiles("one", {0.9}),
      with_quantiles("deciles", {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}),
  };
  const std::vector<Variant<Case>> shared = list_select_variants();
  variants.insert(variants.end(), shared.begin(), shared.end());
  return variants;
}

}  // namespace

Workloads list_quantile_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants(), to_median);
  Case quantiles{{1000}, {0}};
  Case kth = quantiles;
  Case filled{{10, 100}, {0}, 0.05F};
  Case masked = filled;
  quantiles.q = {0.05, 0.5, 0.95};
  kth.k = 900;
  filled.marker = Marker::fill;
  masked.marker = Marker::mask;
  list.insert(list.end(), {{"small/quantile-flat", quantiles.work()},
                           {"small/kth-flat", kth.work()},
                           {"small/fill-stack", filled.work()},
                           {"small/mask-stack", masked.work()}});
  return list;
}

}  // namespace kograd::perf
