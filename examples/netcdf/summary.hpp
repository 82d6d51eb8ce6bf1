/// \file
/// A few figures that describe a field.
#pragma once

#include "field.hpp"

#include <cstddef>
#include <limits>
#include <string>

namespace netcdf_median {

/// The least and greatest of the finite values that it has seen.
struct FiniteRange {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  void include(double value);
  bool empty() const { return min > max; }
};

struct Census {
  std::int64_t missing = 0;
  FiniteRange range;  ///< Of the others.
};

Census take_census(const Field& field);

/// "TIME 12, Y 90: 1080 float32 values, 7 missing, from -2.6 to 33.15 Deg C", or the one value.
std::string summarize(const Field& field, const Census& census);

/// "NaNs and the fill value -1e+34"
std::string describe_missing(const Field& field);

/// "the valid maximum 331 is in unpacked units, which removed 2 values"
std::string describe(const Assumption& assumption);

}  // namespace netcdf_median
