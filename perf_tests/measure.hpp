/// \file
/// Times on one backend: each the median wall time of a warm call and a fence, in seconds.
#pragma once

#include "workload.hpp"

#include <optional>

namespace kograd::perf {

struct Measurement {
  double seconds;
  std::int64_t compulsory_bytes;
  double workspace_bytes = 0;
  double workspace_share = 0;  ///< Of the work's basis.

  double bytes_per_second() const { return static_cast<double>(compulsory_bytes) / seconds; }
};

class Meter {
 public:
  explicit Meter(const Backend& backend) : operands_(backend) {}

  const Backend& backend() const { return operands_.backend(); }

  Measurement measure(const Workload& workload);

  /// The yardsticks, each measured on first use: a copy of a typical input, and an empty launch.
  Measurement copy();
  Measurement empty_launch();

 private:
  double time(const Call& call, double effort) const;

  Operands operands_;
  std::optional<Measurement> copy_;
  std::optional<Measurement> empty_launch_;
};

}  // namespace kograd::perf
