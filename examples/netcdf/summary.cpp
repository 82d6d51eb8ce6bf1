#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace netcdf_median {
namespace {

template <class Value>
std::string summarize_values(const Field& field, const std::vector<Value>& values,
                             const Census& census) {
  std::ostringstream text;
  const std::string units = field.units.empty() ? "" : " " + field.units;
  if (field.dimensions.empty()) {
    text.precision(std::numeric_limits<Value>::max_digits10);
    text << (is_missing(field, values, 0) ? NAN : values[0]) << units;
    return text.str();
  }

  text << describe(field.dimensions) << ": " << count_cells(field.dimensions) << " float"
       << 8 * sizeof(Value) << " values, " << census.missing << " missing";
  if (!census.range.empty()) {
    text << ", from " << census.range.min << " to " << census.range.max << units;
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

Census take_census(const Field& field) {
  Census census;
  const auto count = [&](const auto& values) {
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      if (is_missing(field, values, cell)) {
        ++census.missing;
      } else {
        census.range.include(values[cell]);
      }
    }
  };
  std::visit(count, field.values);
  return census;
}

std::string summarize(const Field& field, const Census& census) {
  return std::visit([&](const auto& values) { return summarize_values(field, values, census); },
                    field.values);
}

std::string describe_missing(const Field& field) {
  if (!field.fill) {
    return field.mask ? "NaNs and a mask" : "NaNs";
  }
  const bool is_float = std::holds_alternative<std::vector<float>>(field.values);
  return "NaNs and the fill value " +
         (is_float ? shortest_text(static_cast<float>(*field.fill)) : shortest_text(*field.fill));
}

std::string describe(const Assumption& assumption) {
  if (!assumption.removed) {
    return assumption.text;
  }
  return assumption.text + ", which removed " + std::to_string(*assumption.removed) +
         (assumption.removed == 1 ? " value" : " values");
}

}  // namespace netcdf_median
