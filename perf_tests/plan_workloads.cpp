/// \file
/// The workloads of ScatterPlan. The baseline of each is the call with its index and
/// Summation::fastest.
#include "scatter_case.hpp"

namespace kograd::perf {
namespace {

using Case = ScatterCase;
using Planning = ScatterCase::Planning;

Case planned_sum(const Extents& x, const Extents& index) {
  Case c{Case::Address::along_axis, x, index};
  c.reduce = Reduce::add;
  c.planning = Planning::replay;
  return c;
}

Case mesh(const std::int64_t layers, const std::int64_t unknowns) {
  const std::int64_t nodes = (layers + 1) * (mesh_side + 1) * (mesh_side + 1);
  const std::int64_t corners = 8 * layers * mesh_side * mesh_side;
  Case c = unknowns == 1 ? planned_sum({nodes}, {corners})
                         : planned_sum({nodes, unknowns}, {corners, 1});
  c.index_data = Data::hexahedra;
  return c;
}

void to_atomics(Case& c) {
  c.planning = Planning::none;
  c.summation = Summation::fastest;
}

std::vector<Target<Case>> list_targets(const Scale large) {
  const Case edges = planned_sum({large(two_to(17)), 128}, {large(two_to(21)), 1});
  const Case bins = planned_sum({large(two_to(22))}, {large(two_to(26))});
  const Goal no_slower = {0, 0, 0, large.on_gpu ? 1.0 : 0.0};
  return {
      {"plan-edges", no_slower, edges},
      {"plan-mesh", no_slower, mesh(large(128), 1)},
      {"plan-mesh-vectors", no_slower, mesh(large(64), 3)},
      {"plan-bins", {}, bins},
  };
}

std::vector<Variant<Case>> list_variants() {
  return {
      {"build", [](Case& c) { c.planning = Planning::build; }},
      {"no-plan", [](Case& c) { c.planning = Planning::none; }},
      {"f64", [](Case& c) { c.type = impl::DType::f64; }},
      {"few-valued", [](Case& c) { c.index_data = Data::few_valued; }},
      {"shuffled",
       [](Case& c) {
         c.index_data = c.index_data == Data::hexahedra ? Data::shuffled : c.index_data;
       }},
      {"in-place", [](Case& c) { c.in_place = true; }},
      {"assign", [](Case& c) { c.reduce = Reduce::assign; }},
      {"amax", [](Case& c) { c.reduce = Reduce::amax; }},
      {"gradient", [](Case& c) { c.is_gradient = true; }},
      {"take", [](Case& c) { c.gathers = true; }},
      {"take-grad", [](Case& c) { c.gathers = c.is_gradient = true; }},
  };
}

}  // namespace

Workloads list_plan_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants(), to_atomics);
  list.push_back({"small/plan-bins", planned_sum({1000}, {1000}).work()});
  return list;
}

}  // namespace kograd::perf
