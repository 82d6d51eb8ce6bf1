/// \file
/// What the arguments of all ranks must have in common, in words.
#pragma once

#include "mpi/communicator.hpp"
#include "select/problem.hpp"

#include <array>
#include <cstdint>

namespace kograd::impl::distributed {

/// \pre `make_problem` has accepted the arguments, and has given `problem`.
Facts facts_of(const MedianArguments& arguments, const SelectProblem& problem);
Facts facts_of(const QuantileArguments& arguments, const SelectProblem& problem);
Facts facts_of(const KthValueArguments& arguments, const SelectProblem& problem);
Facts facts_of(const MedianGradArguments& arguments, const GradProblem& problem);
Facts facts_of(const QuantileGradArguments& arguments, const GradProblem& problem);
Facts facts_of(const KthValueGradArguments& arguments, const GradProblem& problem);

/// Of the `index`, `count` and `out_grad` of a gradient.
using Checksums = std::array<std::uint64_t, 3>;

Facts facts_of(const Checksums& checksums);

}  // namespace kograd::impl::distributed
