/// \file
/// A field as a picture with a colour bar.
#pragma once

#include "field.hpp"
#include "image.hpp"

#include <string>

namespace netcdf_median {

struct Map {
  Image image;
  std::string caption;  ///< Which dimension runs which way, and which slice is shown.
};

/// Longitude runs across and north is up; depth runs down. One dimension gives a strip and none a
/// single cell. Of further dimensions the first slice is drawn.
Map draw_map(const Field& field);

}  // namespace netcdf_median
