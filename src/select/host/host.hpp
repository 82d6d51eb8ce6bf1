/// \file
/// The entry points of the regimes for CPUs, which include no Kokkos. Both need at least one row
/// with one element.
#pragma once

#include "primitives/thread_group.hpp"
#include "select/host/tuning.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select::host {

enum class Regime : std::uint8_t { network, pivot, sample };

/// Runs the first regime that suits the problem, and returns which that was.
Regime run_regime(cpu::Host& host, const SelectProblem& problem, const Tuning& tuning = {});

/// Passes the pairs that `check_pair` refuses on to a sink, whose type may need Kokkos.
class PairErrors {
 public:
  template <class Sink>
  explicit PairErrors(const Sink& sink)
      : sink_(&sink),
        report_([](const void* erased, const std::int64_t position, const std::int64_t value) {
          static_cast<const Sink*>(erased)->report(position, value);
        }) {}

  void report(const std::int64_t position, const std::int64_t value) const {
    report_(sink_, position, value);
  }

 private:
  const void* sink_;
  void (*report_)(const void* sink, std::int64_t position, std::int64_t value);
};

void store_gradient(cpu::Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning = {});

}  // namespace kograd::impl::select::host
