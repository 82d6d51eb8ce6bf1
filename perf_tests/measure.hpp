/// \file
/// Times on one backend: each the median wall time of a warm call and a fence, in seconds.
#pragma once

#include "backend.hpp"
#include "workloads.hpp"

#include <optional>
#include <tuple>

namespace kograd::perf {

struct Measurement {
  double seconds;
  std::int64_t compulsory_bytes;
  double workspace_share = 0;  ///< Of the input.

  double bytes_per_second() const { return static_cast<double>(compulsory_bytes) / seconds; }
};

class Meter {
 public:
  explicit Meter(Backend& backend) : backend_(&backend) {}

  const Backend& backend() const { return *backend_; }

  Measurement measure(const Workload& workload);

  /// The yardsticks, each measured on first use: a copy of a typical input, and an empty launch.
  Measurement copy();
  Measurement empty_launch();

 private:
  double time(const std::function<void()>& call, double effort) const;
  impl::Tensor place(Buffer buffer, impl::DType type, const Extents& shape, bool column_major);
  impl::Tensor prepare_x(const Workload& workload);

  Backend* backend_;
  std::optional<Measurement> copy_;
  std::optional<Measurement> empty_launch_;

  /// What the buffer of x holds. Making data takes a host longer than timing a call on it.
  std::tuple<impl::DType, Data, double> x_kind_;
  std::int64_t x_elements_ = 0;
};

}  // namespace kograd::perf
