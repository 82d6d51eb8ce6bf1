/// \file
/// What is timed, and the targets. The peers' timings take their workloads from here too.
///
/// Names are target/NAME, near/NAME/VARIANT, sweep/ORIENTATION/LENGTH and small/NAME. The first
/// word of NAME tells the family: median; quantile, kth, fill or mask; put, take or index; plan;
/// kron; apply; sparse.
#pragma once

#include "operands.hpp"

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace kograd::perf {

/// A 0 sets no goal. A workload in target/ that has none must be no slower than PyTorch.
struct Goal {
  double h100_ms = 0;
  double cpu_speedup = 0;  ///< Over the fastest peer.
  double gpu_speedup = 0;
  double baseline_ratio = 0;  ///< The most time, with that of near/NAME/baseline as 1.
};

/// The members of a JSON object.
class Description {
 public:
  Description& word(const char* key, const std::string& value);
  Description& number(const char* key, double value);
  Description& flag(const char* key, bool value);
  Description& list(const char* key, const Extents& values);
  Description& list(const char* key, const std::vector<double>& values);
  Description& type(const char* key, impl::DType value);  ///< By NumPy's name.
  Description& data(const char* key, Data value);

  std::string json() const { return "{" + members_ + "}"; }

 private:
  Description& add(const char* key, const std::string& value);

  std::string members_;
};

/// A piece of work, of any family.
struct Work {
  Description description;  ///< All that tells it from other work.
  impl::DType type;
  std::int64_t compulsory_bytes;  ///< What any method must read and write.
  std::int64_t workspace_basis;   ///< What the family's limit on workspace is a multiple of.
  std::function<Call(Operands&)> prepare;
};

struct Workload {
  std::string name;
  Work work;
  Goal goal = {};
  bool is_headline = false;  ///< A target or a baseline.

  std::string to_json() const;
};

using Workloads = std::vector<Workload>;

constexpr std::int64_t two_to(const int power) { return std::int64_t{1} << power; }

/// Hosts get a sixteenth of a GPU's work.
struct Scale {
  bool on_gpu;

  std::int64_t operator()(const std::int64_t large_extent) const {
    return on_gpu ? large_extent : large_extent / 16;
  }
};

/// Adds `step` to the even extents, but for a 2.
void make_odd(Extents& shape, std::int64_t step);

/// A family's `Case` has the member `Work work() const`.
template <class Case>
struct Target {
  std::string name;
  Goal goal;
  Case base;
};

template <class Case>
struct Variant {
  std::string name;
  std::function<void(Case&)> change;
};

/// The targets, each with the baseline that `to_baseline` makes of it: a like job done another way.
/// Then each variant of each unless the same work is listed already. Variant by variant, so that
/// neighbours in the list can share their data.
template <class Case>
Workloads list_with_neighbours(const std::vector<Target<Case>>& targets,
                               const std::vector<Variant<Case>>& variants,
                               void (*to_baseline)(Case&) = nullptr) {
  Workloads list;
  std::set<std::string> known;
  for (const Target<Case>& target : targets) {
    list.push_back({"target/" + target.name, target.base.work(), target.goal, true});
    known.insert(list.back().work.description.json());
    if (to_baseline != nullptr) {
      Case baseline = target.base;
      to_baseline(baseline);
      list.push_back({"near/" + target.name + "/baseline", baseline.work(), {}, true});
    }
  }
  for (const Variant<Case>& variant : variants) {
    for (const Target<Case>& target : targets) {
      Case neighbour = target.base;
      variant.change(neighbour);
      const Work work = neighbour.work();
      if (known.insert(work.description.json()).second) {
        list.push_back({"near/" + target.name + "/" + variant.name, work});
      }
    }
  }
  return list;
}

Workloads list_median_workloads(Scale large);
Workloads list_quantile_workloads(Scale large);
Workloads list_scatter_workloads(Scale large);
Workloads list_plan_workloads(Scale large);
Workloads list_kron_workloads(Scale large);
Workloads list_apply_workloads(Scale large);
Workloads list_sparse_workloads(Scale large);  ///< Only with Kokkos Kernels.

/// Those of all families, for the element types in this build.
Workloads list_workloads(Scale large);

}  // namespace kograd::perf
