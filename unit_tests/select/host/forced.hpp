/// \file
/// Tunings that force each regime for CPUs, and sweeps under them.
#pragma once

#include "select/host/host.hpp"
#include "support/sweep.hpp"

#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

namespace kograd::test {

using impl::select::host::Regime;

/// The library's tuning, and the regime that it is meant to force.
struct Forced : impl::select::host::Tuning {
  std::optional<Regime> regime;

  /// Throws, and so fails the test, if a regime is named and another one has run.
  void require_ran(const Regime ran) const {
    if (regime && ran != *regime) {
      throw std::logic_error("the regime that the test forces did not run");
    }
  }
};

/// These run on the execution space under test.
SelectionRunner forward_with(const Forced& tuning);
DifferentiationRunner gradient_with(const Forced& tuning);

/// Threads and segments even for small tensors.
inline Forced finely_divided() {
  Forced tuning;
  tuning.elements_per_thread = 16;
  tuning.segment_length = 64;
  return tuning;
}

/// For rows that are short enough for the network, whatever their number.
inline Forced in_short_rows(Forced tuning = {}) {
  tuning.regime = Regime::network;
  return tuning;
}

/// Every row that has a few rows beside it.
inline Forced network_only() {
  Forced tuning;
  tuning.regime = Regime::network;
  tuning.sorted_length = std::numeric_limits<int>::max();
  tuning.sorted_length_per_lane = tuning.halved_length_per_lane = tuning.sorted_length;
  tuning.least_workspace_bytes = tuning.sorted_length;
  return tuning;
}

inline Forced pivot_only() {
  Forced tuning = finely_divided();
  tuning.regime = Regime::pivot;
  tuning.short_length = 0;
  tuning.sorted_length = 0;
  tuning.middle_length = std::numeric_limits<std::int64_t>::max();
  tuning.crowded_length = tuning.middle_length;
  return tuning;
}

inline Forced sample_only() {
  Forced tuning = finely_divided();
  tuning.regime = Regime::sample;
  tuning.short_length = 0;
  tuning.sorted_length = 0;
  tuning.middle_length = 0;
  return tuning;
}

/// The gradient's ways for tensors that leave the cache.
inline Forced streamed_and_flagged() {
  Forced tuning = finely_divided();
  tuning.streamed_bytes = tuning.streamed_row_bytes = tuning.uncached_tile_bytes = 0;
  return tuning;
}

inline void check_selection_sweep(const Sweep& sweep, const Forced& tuning) {
  for (const Case& c : selection_cases(sweep)) {
    check_selection(c, forward_with(tuning));
  }
}

/// Plain medians, which have paths of their own, and then any selections.
inline void check_forward_sweep(const Sweep& sweep, const Forced& tuning) {
  for (const Case& c : sweep_cases(sweep)) {
    check_selection(c, forward_with(tuning));
  }
  check_selection_sweep(sweep, tuning);
}

inline void check_gradient_sweep(const Sweep& sweep, const Ties ties, const Forced& tuning) {
  for (Case c : sweep_cases(sweep)) {
    c.ties = ties;
    check_differentiation(c, gradient_with(tuning));
  }
  for (Case c : differentiation_cases(sweep)) {
    c.ties = ties;
    check_differentiation(c, gradient_with(tuning));
  }
}

/// Quantiles of `rows` rows, in the first type that is compiled.
inline Case quantiles_of(const std::int64_t rows, const std::int64_t length,
                         const std::vector<double>& q) {
  Case c;
  c.type = compiled_types().front();
  c.shape = {rows, length};
  c.axes = Extents{1};
  c.pattern = Pattern::wide_range;
  c.statistic = Statistic::quantile;
  c.method = Method::midpoint;
  c.q = q;
  return c;
}

/// The results of short rows are made a vector at a time.
inline void check_vector_results() {
  for (const DType type : compiled_types()) {
    for (const Pattern pattern : all_patterns()) {
      Case c = quantiles_of(70, 2, {0.5});
      c.type = type;
      c.pattern = pattern;
      c.nans = is_floating(type) ? Nans::few : Nans::none;
      check_selection(c, forward_with(in_short_rows()));
    }
  }
  for (const DType type : {DType::f32, DType::f64}) {
    for (const Pattern pattern : all_patterns()) {
      for (const Nans nans : {Nans::none, Nans::by_row}) {
        // Of 5 values, the weights are 0, a half, just over a half, and others to either side.
        Case c = quantiles_of(48, 5, {0.25, 0.375, 0.375 + 1e-13, 0.03, 0.7, 1});
        c.type = type;
        c.method = Method::linear;
        c.pattern = pattern;
        c.nans = nans;
        c.skip_nan = true;
        if (is_compiled(type)) {
          check_selection(c, forward_with(in_short_rows()));
        }
      }
    }
  }
}

}  // namespace kograd::test
