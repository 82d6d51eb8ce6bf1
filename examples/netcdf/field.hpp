/// \file
/// A variable in memory: what is read, reduced and drawn.
#pragma once

#include "text.hpp"

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace netcdf_median {

/// Row-major and unpacked.
using Values = std::variant<std::vector<float>, std::vector<double>>;

/// What a dimension measures.
enum class Role { other, time, latitude, longitude, height, depth };

struct Dimension {
  std::string name;
  std::int64_t extent = 0;
  Role role = Role::other;
  bool descending = false;  ///< Whether its coordinate falls as the index rises.
};

/// The part of a variable that one rank holds: a stretch of each dimension.
struct Slab {
  std::vector<std::size_t> starts;
  std::vector<std::size_t> extents;
};

/// How an ambiguous attribute was read.
struct Assumption {
  std::string text;
  std::optional<std::int64_t> removed{};  ///< How many more values it makes missing.
};

/// NaNs are missing, and so are the values that `fill` or `mask` marks. It has at most one of
/// those.
struct Field {
  std::string name;
  std::string units;
  std::vector<Dimension> dimensions;
  Values values{};  ///< Of an input, only this rank's slab.
  std::optional<double> fill{};
  std::unique_ptr<bool[]> mask{};
  std::vector<Assumption> assumptions{};
};

/// `values` are those of `field`.
template <class Value>
bool is_missing(const Field& field, const std::vector<Value>& values, const std::size_t cell) {
  return std::isnan(values[cell]) || values[cell] == field.fill || (field.mask && field.mask[cell]);
}

inline std::size_t count_cells(const std::vector<Dimension>& dimensions) {
  std::size_t count = 1;
  for (const Dimension& dimension : dimensions) {
    count *= dimension.extent;
  }
  return count;
}

/// "TIME 12, COADSY 90"
inline std::string describe(const std::vector<Dimension>& dimensions) {
  return join(dimensions, [](const Dimension& dimension) {
    return dimension.name + " " + std::to_string(dimension.extent);
  });
}

}  // namespace netcdf_median
