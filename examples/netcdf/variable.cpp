#include "variable.hpp"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace netcdf_median {
namespace {

/// `Value` holds every number of the attribute's `type` exactly.
template <class Value>
std::vector<Number> read_attribute(int (*get)(int, int, const char*, Value*),
                                   const Variable& variable, const std::string& attribute,
                                   const nc_type type, const std::size_t length) {
  std::vector<Value> values(length);
  check(get(variable.group, variable.id, attribute.c_str(), values.data()),
        "cannot read " + variable.name() + ":" + attribute);
  std::vector<Number> numbers;
  for (const Value value : values) {
    numbers.push_back(to_number(value));
    numbers.back().type = type;
  }
  return numbers;
}

/// The ids that `function`, nc_inq_varids or nc_inq_grps, lists in `group`.
std::vector<int> list_ids(int (*function)(int, int*, int*), const int group) {
  int count = 0;
  check(function(group, &count, nullptr), "cannot read the header");
  std::vector<int> ids(count);
  check(function(group, &count, ids.data()), "cannot read the header");
  return ids;
}

/// The group in which `function`, nc_inq_varid or nc_inq_dimid, finds `path`, and the id there.
std::optional<std::pair<int, int>> look_up(int (*function)(int, const char*, int*), int group,
                                           const std::filesystem::path& path) {
  for (const std::filesystem::path& step : path.parent_path()) {
    if (step == "/") {
      group = root_of(group);
    } else if (step != "." &&
               (step == ".." ? nc_inq_grp_parent(group, &group)
                             : nc_inq_grp_ncid(group, step.c_str(), &group)) != NC_NOERR) {
      return std::nullopt;
    }
  }
  int id = 0;
  while (function(group, path.filename().c_str(), &id) != NC_NOERR) {
    if (path.has_parent_path() || nc_inq_grp_parent(group, &group) != NC_NOERR) {
      return std::nullopt;
    }
  }
  return std::pair{group, id};
}

}  // namespace

void check(const int status, const std::string& action) {
  if (status != NC_NOERR) {
    throw std::runtime_error(action + ": " + nc_strerror(status));
  }
}

std::string dimension_name(const int group, const int dimension) {
  char name[NC_MAX_NAME + 1] = {};
  check(nc_inq_dimname(group, dimension, name), "cannot read a dimension's name");
  return name;
}

std::string Variable::name() const {
  char name[NC_MAX_NAME + 1] = {};
  check(nc_inq_varname(group, id, name), "cannot read a variable's name");
  return name;
}

nc_type Variable::type() const { return inquire(nc_inq_vartype, group, id); }

bool Variable::is_numeric() const { return type() != NC_CHAR && type() < NC_STRING; }

std::vector<int> Variable::dimensions() const {
  std::vector<int> ids(inquire(nc_inq_varndims, group, id));
  check(nc_inq_vardimid(group, id, ids.data()), "cannot read the dimensions of " + name());
  return ids;
}

std::vector<std::size_t> Variable::extents() const {
  std::vector<std::size_t> extents;
  for (const int dimension : dimensions()) {
    extents.push_back(inquire(nc_inq_dimlen, group, dimension));
  }
  return extents;
}

std::size_t Variable::element_count() const {
  // Leaves room to multiply by the size of an element.
  constexpr std::size_t max_count = SIZE_MAX / 32;
  std::size_t count = 1;
  for (const std::size_t extent : extents()) {
    if (extent != 0 && count > max_count / extent) {
      throw std::runtime_error(name() + " has more elements than memory can address");
    }
    count *= extent;
  }
  return count;
}

std::size_t Variable::element_bytes() const {
  std::size_t bytes = 0;
  check(nc_inq_type(group, type(), nullptr, &bytes), "cannot read the type of " + name());
  return bytes;
}

std::vector<std::string> Variable::attribute_names() const {
  std::vector<std::string> names;
  const int count = inquire(nc_inq_varnatts, group, id);
  for (int number = 0; number < count; ++number) {
    char attribute[NC_MAX_NAME + 1] = {};
    check(nc_inq_attname(group, id, number, attribute), "cannot list the attributes of " + name());
    names.emplace_back(attribute);
  }
  return names;
}

std::string Variable::text(const std::string& attribute) const {
  nc_type stored = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(group, id, attribute.c_str(), &stored, &length) != NC_NOERR) {
    return "";
  }
  std::string text;
  if (stored == NC_CHAR) {
    text.resize(length);
    check(nc_get_att_text(group, id, attribute.c_str(), text.data()), "cannot read " + attribute);
  } else if (stored == NC_STRING) {
    std::vector<char*> parts(length);
    check(nc_get_att_string(group, id, attribute.c_str(), parts.data()),
          "cannot read " + attribute);
    for (const char* part : parts) {
      text += std::string(part == nullptr ? "" : part) + " ";
    }
    nc_free_string(length, parts.data());
  }
  // C writers leave a terminating zero, and Fortran writers pad with blanks.
  text.erase(text.find_last_not_of(std::string(" \0", 2)) + 1);
  return text;
}

std::vector<Number> Variable::numbers(const std::string& attribute) const {
  nc_type stored = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(group, id, attribute.c_str(), &stored, &length) != NC_NOERR || length == 0) {
    return {};
  }
  switch (stored) {
    case NC_CHAR:
    case NC_STRING: {
      const std::string spelled = text(attribute);
      char* end = nullptr;
      const double value = std::strtod(spelled.c_str(), &end);
      if (*end != '\0') {
        throw std::runtime_error(name() + ":" + attribute + " is '" + spelled + "', not a number");
      }
      return spelled.empty() ? std::vector<Number>{} : std::vector{to_number(value)};
    }
    case NC_FLOAT:
    case NC_DOUBLE:
      return read_attribute(nc_get_att_double, *this, attribute, stored, length);
    case NC_UINT64:
      return read_attribute(nc_get_att_ulonglong, *this, attribute, stored, length);
    default:
      return read_attribute(nc_get_att_longlong, *this, attribute, stored, length);
  }
}

std::optional<Variable> Variable::find(const std::string& path) const {
  const auto found = look_up(nc_inq_varid, group, path);
  return found ? std::optional(Variable{found->first, found->second}) : std::nullopt;
}

std::optional<int> Variable::find_dimension(const std::string& path) const {
  const auto found = look_up(nc_inq_dimid, group, path);
  return found ? std::optional(found->second) : std::nullopt;
}

int root_of(int group) {
  for (int parent = 0; nc_inq_grp_parent(group, &parent) == NC_NOERR;) {
    group = parent;
  }
  return group;
}

std::vector<NamedVariable> list_variables(const int root) {
  std::vector<NamedVariable> variables;
  std::vector<std::pair<int, std::string>> groups = {{root, ""}};
  for (std::size_t next = 0; next < groups.size(); ++next) {
    const auto [group, prefix] = groups[next];
    for (const int id : list_ids(nc_inq_varids, group)) {
      const Variable variable{group, id};
      variables.push_back({prefix + variable.name(), variable});
    }
    for (const int child : list_ids(nc_inq_grps, group)) {
      char name[NC_MAX_NAME + 1] = {};
      check(nc_inq_grpname(child, name), "cannot read a group's name");
      groups.emplace_back(child, prefix + name + "/");
    }
  }
  return variables;
}

}  // namespace netcdf_median
