/// \file
/// What a variable's attributes say of its stored numbers.
#pragma once

#include "number.hpp"
#include "variable.hpp"

#include <optional>
#include <string>
#include <vector>

namespace netcdf_median {

struct Encoding {
  /// \throws std::runtime_error for a malformed attribute.
  explicit Encoding(const Variable& variable);

  double unpack(const double stored) const { return is_packed ? stored * scale + offset : stored; }

  /// Whether an attribute has the type of unpacked values, although the conventions ask for that
  /// of the stored integers. Files use such a number in both senses.
  bool is_ambiguous(const Number& number) const;

  nc_type type;

  double scale = 1;
  double offset = 0;
  bool is_packed = false;
  bool is_packed_by_doubles = false;

  std::vector<Number> markers;    ///< The fill value and the missing values.
  bool has_default_fill = false;  ///< Whether the first marker is that of the type.
  std::optional<Number> valid_min;
  std::optional<Number> valid_max;

  bool is_unsigned = false;
  bool is_sign_overridden = false;    ///< Whether `is_unsigned` is not what `type` says.
  bool is_unsigned_by_range = false;  ///< Whether only the valid range says so.
};

}  // namespace netcdf_median
