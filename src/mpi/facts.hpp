/// \file
/// Describes in words the arguments that must be equal on all ranks.
#pragma once

#include "mpi/communicator.hpp"
#include "select/problem.hpp"

#include <array>
#include <cstdint>

namespace kograd::impl::mpi {

/// \pre `make_problem` has accepted the arguments, and has given `problem`.
Facts facts_of(const MedianArguments& arguments, const select::SelectProblem& problem);
Facts facts_of(const QuantileArguments& arguments, const select::SelectProblem& problem);
Facts facts_of(const KthValueArguments& arguments, const select::SelectProblem& problem);
Facts facts_of(const MedianGradArguments& arguments, const select::GradProblem& problem);
Facts facts_of(const QuantileGradArguments& arguments, const select::GradProblem& problem);
Facts facts_of(const KthValueGradArguments& arguments, const select::GradProblem& problem);

/// The checksums of a gradient's `index`, `count` and `out_grad`.
using Checksums = std::array<std::uint64_t, 3>;

Facts facts_of(const Checksums& checksums);

}  // namespace kograd::impl::mpi
