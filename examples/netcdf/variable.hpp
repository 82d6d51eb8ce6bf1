/// \file
/// A variable of an open netCDF file, and its attributes.
#pragma once

#include <netcdf.h>

#include <cstddef>
#include <optional>
#include <string>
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

/// The values of a numeric attribute. `long double` holds every netCDF number exactly.
struct Numbers {
  nc_type type = NC_NAT;
  std::vector<long double> values;
};

struct Variable {
  int group = 0;
  int id = 0;

  std::string name() const;
  nc_type type() const;
  bool is_numeric() const;
  std::vector<int> dimensions() const;

  /// \throws std::runtime_error if the count overflows.
  std::size_t element_count() const;
  std::size_t element_bytes() const;

  std::vector<std::string> attribute_names() const;

  /// Empty if the attribute is absent or is not text.
  std::string text(const std::string& attribute) const;

  /// Empty if the attribute is absent. Text that spells one number counts as a double.
  /// \throws std::runtime_error for other text.
  Numbers numbers(const std::string& attribute) const;

  /// The variable called `name` in this one's group or, failing that, the nearest group above.
  std::optional<Variable> find_nearby(const std::string& name) const;
};

}  // namespace netcdf_median
