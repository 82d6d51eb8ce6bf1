#include "variable.hpp"

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

namespace netcdf_median {
namespace {

template <class Number>
std::vector<long double> read_attribute(int (*get)(int, int, const char*, Number*),
                                        const Variable& variable, const std::string& attribute,
                                        const std::size_t length) {
  std::vector<Number> values(length);
  check(get(variable.group, variable.id, attribute.c_str(), values.data()),
        "cannot read " + variable.name() + ":" + attribute);
  return {values.begin(), values.end()};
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

std::size_t Variable::element_count() const {
  // Leaves room to multiply by the size of an element.
  constexpr std::size_t max_count = SIZE_MAX / 32;
  std::size_t count = 1;
  for (const int dimension : dimensions()) {
    const std::size_t extent = inquire(nc_inq_dimlen, group, dimension);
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

Numbers Variable::numbers(const std::string& attribute) const {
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
      return spelled.empty() ? Numbers{} : Numbers{NC_DOUBLE, {value}};
    }
    case NC_INT64:
      return {stored, read_attribute(nc_get_att_longlong, *this, attribute, length)};
    case NC_UINT64:
      return {stored, read_attribute(nc_get_att_ulonglong, *this, attribute, length)};
    default:
      return {stored, read_attribute(nc_get_att_double, *this, attribute, length)};
  }
}

std::optional<Variable> Variable::find_nearby(const std::string& name) const {
  Variable found{group, 0};
  while (nc_inq_varid(found.group, name.c_str(), &found.id) != NC_NOERR) {
    if (nc_inq_grp_parent(found.group, &found.group) != NC_NOERR) {
      return std::nullopt;
    }
  }
  return found;
}

}  // namespace netcdf_median
