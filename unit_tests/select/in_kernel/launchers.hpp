/// \file
/// Kernels that answer a SelectProblem through in_kernel.hpp, on the execution space under test.
#pragma once

#include "select/problem.hpp"

#include <cstdint>
#include <vector>

namespace kograd::test {

/// The row lengths for which `select_by_networks` is compiled.
inline constexpr int network_lengths[] = {1, 2, 9, 20};

/// The problem is a median or a k-th value, with no index, count or missing data.
void select_by_networks(const impl::select::SelectProblem& problem);
void select_in_place(const impl::select::SelectProblem& problem);

struct TeamShape {
  int threads;  ///< Both are lowered to what the space allows.
  int lanes;
  bool copies_to_scratch;
};

void select_by_teams(const impl::select::SelectProblem& problem, TeamShape shape);

/// These call the header on the host, outside any kernel. `accesses` counts reads and writes.
std::int64_t kth_in_place(std::vector<std::int64_t>& values, std::int64_t n, std::int64_t k,
                          std::int64_t& accesses);
std::uint64_t median_in_place(std::vector<std::uint64_t> values, std::int64_t n);

}  // namespace kograd::test
