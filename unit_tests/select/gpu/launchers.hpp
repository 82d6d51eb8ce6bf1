/// \file
/// The GPU regimes on whatever this executable tests, without a Kokkos header.
#pragma once

#include "select/gpu/params.hpp"
#include "select/problem.hpp"

#include <memory>

namespace kograd::test {

class Launchers {
 public:
  virtual ~Launchers() = default;

  virtual impl::Device device() const = 0;

  /// As the library would.
  virtual void as_planned(const impl::select::SelectProblem& problem) const = 0;
  virtual void as_planned(const impl::select::GradProblem& problem) const = 0;

  virtual void network(const impl::select::SelectProblem& problem, bool staged) const = 0;
  virtual void sort(const impl::select::SelectProblem& problem, bool staged) const = 0;
  virtual void pivot(const impl::select::SelectProblem& problem) const = 0;
  virtual void bucket(const impl::select::SelectProblem& problem) const = 0;
  virtual void radix(const impl::select::SelectProblem& problem,
                     const impl::select::gpu::RadixSelectParams& params) const = 0;
  virtual void sample(const impl::select::SelectProblem& problem,
                      const impl::select::gpu::SampleSelectParams& params) const = 0;
  /// \throws std::out_of_range for a bad pair.
  virtual void gradient(const impl::select::GradProblem& problem,
                        const impl::select::gpu::GradParams& params) const = 0;
};

const Launchers& launchers();

}  // namespace kograd::test
