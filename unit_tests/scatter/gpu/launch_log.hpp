/// \file
/// Which kernels and routes the GPU engine has run.
#pragma once

#include "scatter/gpu/runner.hpp"
#include "support/catch.hpp"
#include "support/tool_events.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kograd::test {

using Kernels = std::vector<std::string>;

/// The last word of the label of each kernel that the call launches, in order.
inline Kernels kernels_of(const ScatterRunner& runner, const impl::ScatterArguments& arguments,
                          const Summation summation) {
  Kernels kernels = ToolEvents::during([&] { runner(arguments, summation); }).kernels;
  for (std::string& label : kernels) {
    label.erase(0, label.rfind(':') + 1);
  }
  return kernels;
}

/// Route::automatic stands for a call that needs no route, such as a gather.
inline impl::scatter::gpu::Route route_of(const Kernels& kernels) {
  using impl::scatter::gpu::Route;
  const auto has = [&](const char* name) {
    return std::find(kernels.begin(), kernels.end(), name) != kernels.end();
  };
  if (has("keys")) {
    return has("tiles") ? Route::partition : Route::segments;
  }
  if (has("tiles")) {
    return Route::line_tiles;
  }
  return has("direct") || has("atomic_add") ? Route::direct : Route::automatic;
}

/// Checks cases against the reference, and notes what ran.
class LaunchLog {
 public:
  using Route = impl::scatter::gpu::Route;

  void check(const ScatterCase& c, const impl::scatter::gpu::Tuning& tuning) {
    check_scatter(c, [&](const impl::ScatterArguments& arguments, const Summation summation) {
      const Kernels kernels = kernels_of(gpu_runner(tuning), arguments, summation);
      seen_.insert(kernels.begin(), kernels.end());
      ++calls_[route_of(kernels)];
    });
  }

  int calls(const Route route) { return calls_[route]; }

  /// The calls that took some route, but not this one.
  int calls_off(const Route route) const {
    int count = 0;
    for (const auto& [taken, calls] : calls_) {
      count += taken != route && taken != Route::automatic ? calls : 0;
    }
    return count;
  }

  void expect_only(const Route route) {
    CHECK(calls(route) > 0);
    CHECK(calls_off(route) == 0);
  }

  void expect_kernels(const Kernels& names) const {
    for (const std::string& name : names) {
      CAPTURE(name);
      CHECK(seen_.count(name) == 1);
    }
  }

 private:
  std::set<std::string> seen_;
  std::map<Route, int> calls_;
};

}  // namespace kograd::test
