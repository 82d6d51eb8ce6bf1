#include "workloads.hpp"

#include <kograd/config.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <sstream>
#include <utility>

namespace kograd::perf {
namespace {

using impl::DType;
using Workloads = std::vector<Workload>;

constexpr std::int64_t host_shrink = 16;

constexpr std::int64_t two_to(const int power) { return std::int64_t{1} << power; }

Workloads list_targets(const bool on_gpu) {
  const auto large = [&](const std::int64_t extent) {
    return on_gpu ? extent : extent / host_shrink;
  };
  const auto aim = [](const double h100_ms, const double cpu_speedup, Workload workload) {
    workload.h100_target_ms = h100_ms;
    workload.cpu_target_speedup = cpu_speedup;
    return workload;
  };
  const Extents rows = {large(two_to(18)), 1024};
  const Extents flat = {large(two_to(28))};
  return {
      aim(0.44, 8, {"median-stack", {64, large(2048), 2048}, {0}, 0.05}),
      aim(0.75, 8, {"median-year", {365, large(720), 1024}, {0}, 0.05}),
      aim(0.55, 8, {"median-long", {large(256), two_to(20)}, {1}, 0.05}),
      aim(0.55, 8, {"median-axes", {64, 64, large(256), 256}, {0, 2, 3}, 0.05}),
      aim(0.32, 8, {"median-short", {large(two_to(24)), 9}, {1}}),
      aim(0.46, 8, {"median-rows", rows, {1}}),
      aim(0.50, 8, {"median-flat", flat, {0}}),
      aim(0.60, 8, {"median-ties", flat, {0}, 0, Pass::forward, DType::f32, Data::few_valued}),
      aim(0.70, 4,
          {"median-f64", {large(two_to(13)), two_to(14)}, {1}, 0, Pass::forward, DType::f64}),
      aim(0.42, 1.2, {"median-grad-index", rows, {1}, 0, Pass::gradient_indexed}),
      aim(0.90, 2.5, {"median-grad-evenly", flat, {0}, 0, Pass::gradient_evenly}),
  };
}

void ask_for_index(Workload& workload) {
  workload.pass = workload.is_gradient() ? workload.pass : Pass::forward_with_index;
}

/// The same memory, seen with the axes in the opposite order.
void transpose(Workload& workload) {
  std::reverse(workload.shape.begin(), workload.shape.end());
  std::reverse(workload.axes.begin(), workload.axes.end());
  for (std::int64_t& axis : workload.axes) {
    axis = static_cast<std::int64_t>(workload.shape.size()) - 1 - axis;
  }
  workload.column_major = workload.shape.size() > 1;
}

void make_extents_odd(Workload& workload, const std::int64_t step) {
  for (std::int64_t& extent : workload.shape) {
    extent += extent % 2 == 0 ? step : 0;
  }
}

/// Variant by variant, so that neighbours in the list can share their data.
void add_neighbours(const Workloads& targets, Workloads& list) {
  using Change = void (*)(Workload&);
  const std::pair<const char*, Change> variants[] = {
      {"index", ask_for_index},
      {"odd-below", [](Workload& w) { make_extents_odd(w, -1); }},
      {"odd-above", [](Workload& w) { make_extents_odd(w, 1); }},
      {"left", transpose},
      {"left-index",
       [](Workload& w) {
         transpose(w);
         ask_for_index(w);
       }},
      {"f64", [](Workload& w) { w.type = DType::f64; }},
      {"f16", [](Workload& w) { w.type = DType::f16; }},
      {"i8",
       [](Workload& w) {
         w.type = DType::i8;
         w.nan_share = 0;
       }},
      {"sorted", [](Workload& w) { w.data = Data::sorted; }},
      {"few-valued", [](Workload& w) { w.data = Data::few_valued; }},
      {"all-equal", [](Workload& w) { w.data = Data::all_equal; }},
  };
  std::set<std::string> known;
  const auto is_new = [&](Workload& workload) {
    workload.h100_target_ms = workload.cpu_target_speedup = 0;
    return known.insert(workload.to_json()).second;
  };
  for (Workload target : targets) {
    is_new(target);
  }
  for (const auto& [variant, change] : variants) {
    for (Workload neighbour : targets) {
      change(neighbour);
      neighbour.name = "near/" + neighbour.name + "/" + variant;
      if (is_new(neighbour)) {
        list.push_back(neighbour);
      }
    }
  }
}

void add_sweep(const std::string& suffix, const Pass pass, const std::set<std::int64_t>& lengths,
               const std::int64_t elements, Workloads& list) {
  for (const bool strided : {false, true}) {
    const std::string prefix = (strided ? "sweep/strided" : "sweep/contiguous") + suffix + "/";
    for (const std::int64_t length : lengths) {
      // One row alone would be contiguous.
      const std::int64_t rows = std::max<std::int64_t>(elements / length, strided ? 2 : 1);
      const Extents shape = strided ? Extents{length, rows} : Extents{rows, length};
      list.push_back({prefix + std::to_string(length), shape, {strided ? 0 : 1}, 0, pass});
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

std::string json_list(const Extents& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) {
    text += (text.empty() ? "" : ",") + std::to_string(number);
  }
  return "[" + text + "]";
}

}  // namespace

std::int64_t count_elements(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

bool Workload::reduces(const std::size_t axis) const {
  return std::binary_search(axes.begin(), axes.end(), static_cast<std::int64_t>(axis));
}

Extents Workload::result_shape() const {
  Extents kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduces(axis)) {
      kept.push_back(shape[axis]);
    }
  }
  return kept;
}

std::int64_t Workload::input_bytes() const { return count_elements(shape) * size_of(type); }

std::int64_t Workload::compulsory_bytes() const {
  const std::int64_t pair_bytes = pass == Pass::forward ? 0 : 2 * size_of(DType::i64);
  return input_bytes() * (pass == Pass::gradient_evenly ? 2 : 1) +
         count_elements(result_shape()) * (size_of(type) + pair_bytes);
}

std::string Workload::to_json() const {
  constexpr const char* passes[] = {"forward", "forward_with_index", "gradient_indexed",
                                    "gradient_evenly"};
  constexpr const char* kinds[] = {"normal", "few_valued", "sorted", "all_equal"};
  std::ostringstream json;
  json << R"({"shape":)" << json_list(shape) << R"(,"axes":)" << json_list(axes)
       << R"(,"nan_share":)" << nan_share << R"(,"step":")" << passes[static_cast<int>(pass)]
       << R"(","dtype":")" << (is_floating(type) ? "float" : "int") << 8 * size_of(type)
       << R"(","data":")" << kinds[static_cast<int>(data)] << R"(","column_major":)"
       << std::boolalpha << column_major << R"(,"h100_target_ms":)" << h100_target_ms
       << R"(,"cpu_target_speedup":)" << cpu_target_speedup << "}";
  return json.str();
}

std::int64_t typical_element_count(const bool on_gpu) {
  return two_to(28) / (on_gpu ? 1 : host_shrink);
}

std::vector<Workload> list_workloads(const bool on_gpu) {
  const Workloads targets = list_targets(on_gpu);
  Workloads list = targets;
  for (Workload& target : list) {
    target.name = "target/" + target.name;
  }
  add_neighbours(targets, list);
  add_sweeps(typical_element_count(on_gpu), list);
  list.insert(list.end(), {{"small/median", {1000}, {0}},
                           {"small/median-index", {1000}, {0}, 0, Pass::forward_with_index},
                           {"small/median-rows", {100, 10}, {1}},
                           {"small/median-grad-index", {1000}, {0}, 0, Pass::gradient_indexed},
                           {"small/median-grad-evenly", {1000}, {0}, 0, Pass::gradient_evenly}});
  const auto is_missing = [](const Workload& workload) {
    return (KOGRAD_TYPE_MASK & (1 << static_cast<int>(workload.type))) == 0;
  };
  list.erase(std::remove_if(list.begin(), list.end(), is_missing), list.end());
  return list;
}

}  // namespace kograd::perf
