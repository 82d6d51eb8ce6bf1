/// \file
/// The call to kograd.
#pragma once

#include "field.hpp"
#include "options.hpp"
#include "ranks.hpp"

#include <string>
#include <vector>

namespace netcdf_median {

struct Reduction {
  Statistic statistic;
  std::vector<Field> results;  ///< The median, or one for each quantile.
  std::vector<Dimension> reduced;
  std::string backend;
  double seconds = 0;  ///< Of the call to kograd alone, without transfers to and from a GPU.
};

/// The statistic over `axes` of `field`, which holds this rank's `slab`. Every rank gets all of it.
/// Initializes and finalizes Kokkos, so it runs only once.
Reduction reduce(const Ranks& ranks, const Field& field, const Slab& slab,
                 const std::vector<int>& axes, const Statistic& statistic);

}  // namespace netcdf_median
