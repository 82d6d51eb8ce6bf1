/// \file
/// The colours of the map.
#pragma once

#include <cstdint>

namespace netcdf_median {

/// sRGB
struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

inline constexpr Colour ink{0, 0, 0};
inline constexpr Colour paper{255, 255, 255};

/// The scale has no grey.
inline constexpr Colour missing_colour{190, 190, 190};

/// From dark violet at 0, through teal, to light yellow at 1. Perceived lightness rises evenly, so
/// the order survives colour blindness and grey print.
Colour scale_colour(double fraction);

}  // namespace netcdf_median
