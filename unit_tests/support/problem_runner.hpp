/// \file
/// Runners for the checks of check.hpp that hand problems to a regime of a test's choice.
#pragma once

#include "select/problem.hpp"
#include "support/check.hpp"

#include <type_traits>

namespace kograd::test {

/// Calls `launch` once for each batch of queries of a selection.
inline SelectionRunner through(
    const std::function<void(const impl::select::SelectProblem&)>& launch) {
  return [launch](const SelectCall& selection) {
    std::visit(
        [&](const auto& arguments) {
          if constexpr (std::is_same_v<decltype(arguments), const impl::QuantileArguments&>) {
            impl::select::for_each_query_batch(arguments, launch);
          } else {
            launch(impl::select::make_problem(arguments));
          }
        },
        selection);
  };
}

/// `launch` must wait for its kernels, which read a long list of quantiles from `memory`.
inline DifferentiationRunner gradient_through(
    const std::function<void(const impl::select::GradProblem&)>& launch,
    const Memory& memory = backend_memory()) {
  return [launch, &memory](const GradCall& differentiation) {
    impl::select::GradProblem problem =
        std::visit([](const auto& arguments) { return impl::select::make_problem(arguments); },
                   differentiation);
    Allocation staged{nullptr, nullptr};
    if (problem.quantiles.is_long()) {
      const auto queries =
          impl::select::sort_queries(std::get<impl::QuantileGradArguments>(differentiation).q);
      const std::size_t bytes = queries.size() * sizeof(impl::select::GradQuery);
      staged = memory.allocate(bytes);
      memory.copy_in(staged.get(), queries.data(), bytes);
      problem.quantiles.many = reinterpret_cast<const impl::select::GradQuery*>(staged.get());
    }
    launch(problem);
  };
}

}  // namespace kograd::test
