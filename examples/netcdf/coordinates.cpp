#include "coordinates.hpp"

#include "decode.hpp"

#include <algorithm>
#include <cctype>

namespace netcdf_median {
namespace {

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](const unsigned char letter) { return std::tolower(letter); });
  return text;
}

bool is_one_of(const std::string& text, const std::initializer_list<const char*> words) {
  return std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

Role role_of_name(const std::string& name) {
  if (is_one_of(name, {"time", "t"})) {
    return Role::time;
  }
  if (is_one_of(name, {"latitude", "lat", "y"})) {
    return Role::latitude;
  }
  return is_one_of(name, {"longitude", "lon", "x"}) ? Role::longitude : Role::other;
}

/// The northing and easting of a projection count as latitude and longitude.
Role role_of(const Variable& coordinate) {
  const std::string units = coordinate.text("units");
  const std::string positive = coordinate.text("positive");
  if (is_one_of(units, {"degrees_north", "degree_north", "degrees_n", "degree_n", "degreesn",
                        "degreen"})) {
    return Role::latitude;
  }
  if (is_one_of(units,
                {"degrees_east", "degree_east", "degrees_e", "degree_e", "degreese", "degreee"})) {
    return Role::longitude;
  }
  if (lower_case(units).find(" since ") != std::string::npos) {
    return Role::time;
  }
  if (is_one_of(positive, {"up"})) {
    return Role::height;
  }
  if (is_one_of(positive, {"down"}) ||
      is_one_of(units, {"pa", "hpa", "mbar", "millibar", "millibars", "dbar", "decibar"})) {
    return Role::depth;
  }
  for (const auto& name :
       {coordinate.text("axis"), coordinate.text("standard_name"), coordinate.name()}) {
    if (role_of_name(name) != Role::other) {
      return role_of_name(name);
    }
  }
  return Role::other;
}

/// The coordinate variable of `dimension`, else an auxiliary coordinate that follows it. On a
/// curvilinear grid, latitude follows the first dimension and longitude the second.
std::optional<Variable> coordinate_along(const Variable& variable, const int dimension) {
  const auto own = coordinate_variable(variable, dimension);
  if (own && own->is_numeric()) {
    return own;
  }
  for (const Variable& auxiliary : variables_named_in(variable, "coordinates")) {
    const std::vector<int> along = auxiliary.dimensions();
    const Role role = role_of(auxiliary);
    const bool follows = (along.size() == 1 && along[0] == dimension) ||
                         (along.size() == 2 && role == Role::latitude && along[0] == dimension) ||
                         (along.size() == 2 && role == Role::longitude && along[1] == dimension);
    if (follows && role != Role::other && auxiliary.is_numeric()) {
      return auxiliary;
    }
  }
  return std::nullopt;
}

/// Whether most steps along `dimension` fall: a longitude may wrap around once.
bool is_descending(const Variable& coordinate, const int dimension) {
  const int last = coordinate.dimensions().back();
  const std::size_t step = dimension == last ? 1 : inquire(nc_inq_dimlen, coordinate.group, last);
  const Field field = read_whole(coordinate);
  return std::visit(
      [&](const auto& values) {
        std::int64_t balance = 0;
        for (std::size_t i = step; i < values.size(); ++i) {
          if (is_missing(field, values, i) || is_missing(field, values, i - step)) {
            continue;
          }
          balance += values[i] < values[i - step] ? 1 : 0;
          balance -= values[i] > values[i - step] ? 1 : 0;
        }
        return balance > 0;
      },
      field.values);
}

}  // namespace

std::optional<Variable> coordinate_variable(const Variable& variable, const int dimension) {
  const std::string name = dimension_name(variable.group, dimension);
  // First those that the variable asks for, then the nearest, then CF's lateral search.
  std::vector<std::string> paths = words_of(variable.text("coordinates"));
  paths.push_back(name);
  for (const NamedVariable& other : list_variables(root_of(variable.group))) {
    paths.push_back("/" + other.path);
  }
  for (const std::string& path : paths) {
    const auto found = variable.find(path);
    if (found && found->name() == name && found->dimensions() == std::vector{dimension}) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Variable> find_named(const Variable& variable, const std::string& name) {
  if (const auto found = variable.find(name)) {
    return found;
  }
  const auto dimension = variable.find_dimension(name);
  return dimension ? coordinate_variable(variable, *dimension) : std::nullopt;
}

std::vector<Variable> variables_named_in(const Variable& variable, const std::string& attribute) {
  std::vector<Variable> variables;
  for (const std::string& name : words_of(variable.text(attribute))) {
    if (const auto found = find_named(variable, name)) {
      variables.push_back(*found);
    }
  }
  return variables;
}

std::vector<Dimension> read_dimensions(const Variable& variable) {
  std::vector<Dimension> dimensions;
  for (const int id : variable.dimensions()) {
    Dimension dimension;
    dimension.name = dimension_name(variable.group, id);
    dimension.extent = static_cast<std::int64_t>(inquire(nc_inq_dimlen, variable.group, id));
    if (const auto coordinate = coordinate_along(variable, id)) {
      dimension.role = role_of(*coordinate);
      dimension.descending = is_descending(*coordinate, id);
    } else {
      dimension.role = role_of_name(dimension.name);
    }
    dimensions.push_back(dimension);
  }
  return dimensions;
}

}  // namespace netcdf_median
