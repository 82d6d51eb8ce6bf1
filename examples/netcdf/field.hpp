/// \file
/// A variable in memory: what is read, reduced and drawn.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace netcdf_median {

/// Row-major, unpacked, and NaN where missing.
using Values = std::variant<std::vector<float>, std::vector<double>>;

/// What a dimension measures.
enum class Role { other, time, latitude, longitude, height, depth };

struct Dimension {
  std::string name;
  std::int64_t extent = 0;
  Role role = Role::other;
  bool descending = false;  ///< Whether its coordinate falls as the index rises.
};

struct Field {
  std::string name;
  std::string units;
  std::vector<Dimension> dimensions;
  Values values;
};

/// `text(item)` for each item, with commas between; "none" if there is no item.
template <class Items, class Text>
std::string join(const Items& items, const Text& text) {
  std::string joined;
  for (const auto& item : items) {
    joined += (joined.empty() ? "" : ", ") + text(item);
  }
  return joined.empty() ? "none" : joined;
}

/// "TIME 12, COADSY 90"
inline std::string describe(const std::vector<Dimension>& dimensions) {
  return join(dimensions, [](const Dimension& dimension) {
    return dimension.name + " " + std::to_string(dimension.extent);
  });
}

}  // namespace netcdf_median
