/// \file
/// One call of a median, quantile or kth_value operator, or of its gradient.
#pragma once

#include "workload.hpp"

#include <optional>

namespace kograd::perf {

struct SelectCase {
  /// A median's forward passes use mode avg, and its gradients mode min.
  enum class Pass { forward, forward_with_index, gradient_indexed, gradient_evenly };

  /// What marks a missing element.
  enum class Marker { nan, fill, mask };

  Extents shape;
  Extents axes;             ///< Ascending.
  float missing_share = 0;  ///< If not 0, the operator is one that skips them.
  Pass pass = Pass::forward;
  impl::DType type = impl::DType::f32;
  Data data = Data::normal;
  bool column_major = false;  ///< Every tensor of the call.
  Marker marker = Marker::nan;
  std::vector<double> q = {};  ///< If not empty, the operator is a linear quantile.
  std::optional<std::int64_t> k = std::nullopt;  ///< If given, it is kth_value.

  bool is_gradient() const { return pass >= Pass::gradient_indexed; }

  /// The basis of its workspace is the bytes of x.
  Work work() const;
};

/// The forward workloads of the median, which the quantiles share.
std::vector<Target<SelectCase>> list_forward_medians(Scale large);

/// The changes that suit every operator.
std::vector<Variant<SelectCase>> list_select_variants();

}  // namespace kograd::perf
