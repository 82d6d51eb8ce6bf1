/// \file
/// A variable of an open netCDF file, and its attributes.
#pragma once

#include "number.hpp"

#include <netcdf.h>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace netcdf_median {

/// \throws std::runtime_error, starting with `action`, unless `status` is NC_NOERR.
void check(int status, const std::string& action);

/// The result of one of libnetcdf's `nc_inq_*(group, id, &result)` functions.
template <class Result>
Result inquire(int (*function)(int, int, Result*), const int group, const int id) {
  Result result{};
  check(function(group, id, &result), "cannot read the header");
  return result;
}

std::string dimension_name(int group, int dimension);

struct Variable {
  int group = 0;
  int id = 0;

  std::string name() const;
  nc_type type() const;
  bool is_numeric() const;
  std::vector<int> dimensions() const;
  std::vector<std::size_t> extents() const;

  /// \throws std::runtime_error if the count overflows.
  std::size_t element_count() const;
  std::size_t element_bytes() const;

  std::vector<std::string> attribute_names() const;

  /// Empty if the attribute is absent or is not text.
  std::string text(const std::string& attribute) const;

  /// Empty if the attribute is absent. Text that spells one number counts as a double.
  /// \throws std::runtime_error for other text.
  std::vector<Number> numbers(const std::string& attribute) const;

  /// The variable that `path` names from this one's group: "/grid/lat", "../grid/lat", or "lat",
  /// which may also be in any group above.
  std::optional<Variable> find(const std::string& path) const;

  /// The same for a dimension.
  std::optional<int> find_dimension(const std::string& path) const;
};

inline bool operator<(const Variable& a, const Variable& b) {
  return std::pair{a.group, a.id} < std::pair{b.group, b.id};
}

int root_of(int group);

struct NamedVariable {
  std::string path;
  Variable variable;
};

/// The variables of `root` and of all groups below it, level by level.
std::vector<NamedVariable> list_variables(int root);

}  // namespace netcdf_median
