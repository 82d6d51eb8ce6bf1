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

/// Receives the pairs that `check_pair` refuses.
class PairErrors {
 public:
  virtual void report(std::int64_t position, std::int64_t value) const = 0;

 protected:
  ~PairErrors() = default;
};

void store_gradient(cpu::Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning = {});

}  // namespace kograd::impl::select::host
