/// \file
/// What is timed, and the targets. The peers' timings take their workloads from here too.
#pragma once

#include <kograd/impl/dtype.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kograd::perf {

using Extents = std::vector<std::int64_t>;

/// The forward passes use mode avg, the gradients mode min.
enum class Pass { forward, forward_with_index, gradient_indexed, gradient_evenly };

enum class Data {
  normal,
  few_valued,  ///< Three times normal data, rounded: about 35 values among 2^28.
  sorted,      ///< Rising along each row.
  all_equal,
};

struct Workload {
  std::string name;
  Extents shape;
  Extents axes;          ///< Ascending.
  double nan_share = 0;  ///< If not 0, the operator is nanmedian.
  Pass pass = Pass::forward;
  impl::DType type = impl::DType::f32;
  Data data = Data::normal;
  bool column_major = false;  ///< Every tensor of the call.
  double h100_target_ms = 0;
  double cpu_target_speedup = 0;  ///< Over the fastest peer.

  bool is_gradient() const { return pass >= Pass::gradient_indexed; }
  bool reduces(std::size_t axis) const;
  Extents result_shape() const;

  std::int64_t input_bytes() const;

  /// What any method must read and write.
  std::int64_t compulsory_bytes() const;

  std::string to_json() const;
};

std::int64_t count_elements(const Extents& shape);

/// The size of most inputs: 1 GiB of floats on a GPU, 64 MiB on a host.
std::int64_t typical_element_count(bool on_gpu);

/// target/NAME, near/NAME/VARIANT, sweep/ORIENTATION/LENGTH and small/NAME, for the element types
/// in this build.
std::vector<Workload> list_workloads(bool on_gpu);

}  // namespace kograd::perf
