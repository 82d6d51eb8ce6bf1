/// \file
/// A field as a picture with a colour bar.
#pragma once

#include "field.hpp"
#include "image.hpp"

#include <string>
#include <vector>

namespace netcdf_median {

struct Map {
  Image image;
  std::string caption;  ///< Which dimension runs which way, and which slice is shown.
};

/// Longitude runs across and north is up; depth runs down. One dimension gives a strip and none a
/// single cell. Of further dimensions the first slice is drawn.
///
/// With `quantiles`, one for each field, the fields are labelled panels with one colour bar. Of
/// many, only some are drawn, evenly spread from the first to the last.
Map draw_map(const std::vector<Field>& fields, const std::vector<double>& quantiles);

}  // namespace netcdf_median
