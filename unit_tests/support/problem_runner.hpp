/// \file
/// Runners for the checks of check.hpp that hand problems to a regime of a test's choice.
#pragma once

#include "select/problem.hpp"
#include "support/check.hpp"

#include <type_traits>

namespace kograd::test {

/// Calls `launch` once for each turn of a selection.
inline SelectionRunner through(const std::function<void(const impl::SelectProblem&)>& launch) {
  return [launch](const SelectCall& selection) {
    std::visit(
        [&](const auto& arguments) {
          if constexpr (std::is_same_v<decltype(arguments), const impl::QuantileArguments&>) {
            impl::for_each_turn(arguments, launch);
          } else {
            launch(impl::make_problem(arguments));
          }
        },
        selection);
  };
}

/// `launch` must wait for its kernels, which read a long list of quantiles from `memory`.
inline DifferentiationRunner gradient_through(
    const std::function<void(const impl::GradProblem&)>& launch,
    const Memory& memory = backend_memory()) {
  return [launch, &memory](const GradCall& differentiation) {
    impl::GradProblem problem = std::visit(
        [](const auto& arguments) { return impl::make_problem(arguments); }, differentiation);
    Allocation staged{nullptr, nullptr};
    if (problem.quantiles.is_long()) {
      const auto targets =
          impl::sort_targets(std::get<impl::QuantileGradArguments>(differentiation).q);
      const std::size_t bytes = targets.size() * sizeof(impl::GradTarget);
      staged = memory.allocate(bytes);
      memory.copy_in(staged.get(), targets.data(), bytes);
      problem.quantiles.many = reinterpret_cast<const impl::GradTarget*>(staged.get());
    }
    launch(problem);
  };
}

}  // namespace kograd::test
