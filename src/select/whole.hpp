/// \file
/// Selections in a tensor that is one part of a whole, whose rows go on in other parts.
#pragma once

#include "select/problem.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl {

struct Whole {
  std::int64_t row_length;
  bool is_column_major;  ///< The order in which every part walks its rows, whatever its layout.
};

/// As `make_problem`, but with a `whole` it is the length of that which `k` and integers must suit.
SelectProblem make_problem(const MedianArguments& arguments, const std::optional<Whole>& whole);
SelectProblem make_problem(const QuantileArguments& arguments, const std::optional<Whole>& whole);
SelectProblem make_problem(const KthValueArguments& arguments, const std::optional<Whole>& whole);

}  // namespace kograd::impl
