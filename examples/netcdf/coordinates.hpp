/// \file
/// The coordinates of a variable, and what they say of its dimensions.
#pragma once

#include "field.hpp"
#include "variable.hpp"

#include <optional>
#include <vector>

namespace netcdf_median {

/// The variable that has the name of `dimension`, a dimension of `variable`, and lies along it.
std::optional<Variable> coordinate_variable(const Variable& variable, int dimension);

/// The variable that `name` stands for in an attribute of `variable`, by CF's rules for groups.
std::optional<Variable> find_named(const Variable& variable, const std::string& name);

/// The variables that exist among those that an attribute, such as "coordinates", names.
std::vector<Variable> variables_named_in(const Variable& variable, const std::string& attribute);

std::vector<Dimension> read_dimensions(const Variable& variable);

}  // namespace netcdf_median
