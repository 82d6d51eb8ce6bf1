#include "workload.hpp"

#include <kograd/config.hpp>

namespace kograd::perf {
namespace {

std::string spell(const double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return static_cast<double>(whole) == value ? std::to_string(whole) : std::to_string(value);
}

}  // namespace

Description& Description::add(const char* key, const std::string& value) {
  members_ += (members_.empty() ? "\"" : ",\"") + std::string(key) + "\":" + value;
  return *this;
}

Description& Description::word(const char* key, const std::string& value) {
  return add(key, '"' + value + '"');
}

Description& Description::number(const char* key, const double value) {
  return add(key, spell(value));
}

Description& Description::flag(const char* key, const bool value) {
  return add(key, value ? "true" : "false");
}

Description& Description::list(const char* key, const Extents& values) {
  return list(key, std::vector<double>(values.begin(), values.end()));
}

Description& Description::list(const char* key, const std::vector<double>& values) {
  std::string text;
  for (const double value : values) {
    text += (text.empty() ? "" : ",") + spell(value);
  }
  return add(key, "[" + text + "]");
}

Description& Description::type(const char* key, const impl::DType value) {
  const char* const kind = is_complex(value) ? "complex" : is_floating(value) ? "float" : "int";
  return word(key, kind + std::to_string(8 * size_of(value)));
}

Description& Description::data(const char* key, const Data value) {
  constexpr const char* names[] = {"normal",    "uniform",   "few_valued", "sorted",
                                   "all_equal", "hexahedra", "shuffled",   "unset"};
  return word(key, names[static_cast<int>(value)]);
}

std::string Workload::to_json() const {
  return Description(work.description)
      .number("h100_target_ms", goal.h100_ms)
      .number("cpu_target_speedup", goal.cpu_speedup)
      .number("gpu_target_speedup", goal.gpu_speedup)
      .number("baseline_target_ratio", goal.baseline_ratio)
      .json();
}

void make_odd(Extents& shape, const std::int64_t step) {
  for (std::int64_t& extent : shape) {
    extent += extent % 2 == 0 && extent > 2 ? step : 0;
  }
}

Workloads list_workloads(const Scale large) {
  const auto families = {
      list_median_workloads, list_quantile_workloads, list_scatter_workloads,
      list_plan_workloads,   list_kron_workloads,     list_apply_workloads,
#ifdef KOGRAD_BENCHMARK_SPARSE
      list_sparse_workloads,
#endif
  };
  Workloads list;
  for (const auto family : families) {
    for (const Workload& workload : family(large)) {
      if ((KOGRAD_TYPE_MASK & (1 << static_cast<int>(workload.work.type))) != 0) {
        list.push_back(workload);
      }
    }
  }
  return list;
}

}  // namespace kograd::perf
