#include "colour.hpp"

#include <algorithm>
#include <cmath>

namespace netcdf_median {
namespace {

std::uint8_t encode_srgb(const double linear) {
  const double light = std::clamp(linear, 0.0, 1.0);
  const double encoded =
      light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

/// The matrices are those that define the Oklab colour space.
Colour from_oklab(const double lightness, const double a, const double b) {
  const double l = std::pow(lightness + 0.39634 * a + 0.21580 * b, 3);
  const double m = std::pow(lightness - 0.10556 * a - 0.06385 * b, 3);
  const double s = std::pow(lightness - 0.08948 * a - 1.29149 * b, 3);
  return {encode_srgb(4.07674 * l - 3.30771 * m + 0.23097 * s),
          encode_srgb(-1.26844 * l + 2.60976 * m - 0.34132 * s),
          encode_srgb(-0.00420 * l - 0.70342 * m + 1.70761 * s)};
}

}  // namespace

Colour scale_colour(const double fraction) {
  constexpr double degree = 3.14159265358979 / 180;
  const double lightness = 0.28 + 0.65 * fraction;
  const double hue = (305 - 200 * fraction) * degree;
  // Least at teal, where sRGB has the least room.
  const double chroma = 0.095 + 0.25 * (fraction - 0.42) * (fraction - 0.42);
  return from_oklab(lightness, chroma * std::cos(hue), chroma * std::sin(hue));
}

}  // namespace netcdf_median
