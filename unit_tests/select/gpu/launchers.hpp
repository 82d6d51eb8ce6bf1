/// \file
/// The GPU regimes on whatever this executable tests, without a Kokkos header.
#pragma once

#include "select/gpu/plan.hpp"
#include "select/problem.hpp"

#include <memory>

namespace kograd::test {

class Launchers {
 public:
  virtual ~Launchers() = default;

  virtual impl::Device device() const = 0;

  /// As the library would.
  virtual void as_planned(const impl::SelectProblem& problem) const = 0;
  virtual void as_planned(const impl::GradProblem& problem) const = 0;

  virtual void network(const impl::SelectProblem& problem, bool staged) const = 0;
  virtual void sorting(const impl::SelectProblem& problem, bool staged) const = 0;
  virtual void probing(const impl::SelectProblem& problem) const = 0;
  virtual void guided_probing(const impl::SelectProblem& problem) const = 0;
  virtual void team(const impl::SelectProblem& problem, const impl::TeamPlan& plan) const = 0;
  virtual void filter(const impl::SelectProblem& problem, const impl::FilterPlan& plan) const = 0;
  /// \throws std::out_of_range for a bad pair.
  virtual void gradient(const impl::GradProblem& problem, const impl::GradPlan& plan) const = 0;
};

const Launchers& launchers();

}  // namespace kograd::test
