/// \file
/// The call to kograd.
#pragma once

#include "field.hpp"

#include <string>
#include <vector>

namespace netcdf_median {

struct Reduction {
  Field result;
  std::vector<Dimension> reduced;
  std::string backend;
  double seconds = 0;  ///< Of kograd::nanmedian alone, without transfers to and from a GPU.
};

/// The nanmedian of `field` over `axes`. Initializes and finalizes Kokkos, so it runs only once.
Reduction reduce(const Field& field, const std::vector<int>& axes);

}  // namespace netcdf_median
