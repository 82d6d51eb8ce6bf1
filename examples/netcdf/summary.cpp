#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace netcdf_median {
namespace {

template <class Value>
std::string summarize_values(const Field& field, const std::vector<Value>& values) {
  std::ostringstream text;
  const std::string units = field.units.empty() ? "" : " " + field.units;
  if (field.dimensions.empty()) {
    text.precision(std::numeric_limits<Value>::max_digits10);
    text << values[0] << units;
    return text.str();
  }

  FiniteRange range;
  std::size_t missing = 0;
  for (const Value value : values) {
    range.include(value);
    missing += std::isnan(value) ? 1 : 0;
  }
  text << describe(field.dimensions) << ": " << values.size() << " float" << 8 * sizeof(Value)
       << " values, " << missing << " missing";
  if (!range.empty()) {
    text << ", from " << range.min << " to " << range.max << units;
  }
  return text.str();
}

}  // namespace

void FiniteRange::include(const double value) {
  if (std::isfinite(value)) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
}

std::string summarize(const Field& field) {
  return std::visit([&](const auto& values) { return summarize_values(field, values); },
                    field.values);
}

}  // namespace netcdf_median
