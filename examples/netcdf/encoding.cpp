#include "encoding.hpp"

#include <strings.h>

#include <cmath>
#include <stdexcept>

namespace netcdf_median {
namespace {

/// Number `index` of an attribute that holds `count` numbers, if it exists.
std::optional<Number> number_of(const Variable& variable, const std::string& attribute,
                                const std::size_t index = 0, const std::size_t count = 1) {
  const std::vector<Number> numbers = variable.numbers(attribute);
  if (numbers.empty()) {
    return std::nullopt;
  }
  if (numbers.size() != count) {
    throw std::runtime_error(variable.name() + ":" + attribute + " has " +
                             std::to_string(numbers.size()) + " values instead of " +
                             std::to_string(count));
  }
  return numbers[index];
}

/// What libnetcdf leaves in unwritten cells. Bytes have too few values to give one up.
std::vector<Number> default_fill(const nc_type type) {
  switch (type) {
    case NC_SHORT:
      return {to_number(NC_FILL_SHORT)};
    case NC_USHORT:
      return {to_number(NC_FILL_USHORT)};
    case NC_INT:
      return {to_number(NC_FILL_INT)};
    case NC_UINT:
      return {to_number(NC_FILL_UINT)};
    case NC_INT64:
      return {to_number(NC_FILL_INT64)};
    case NC_UINT64:
      return {to_number(NC_FILL_UINT64)};
    case NC_FLOAT:
      return {to_number(NC_FILL_FLOAT)};
    case NC_DOUBLE:
      return {to_number(NC_FILL_DOUBLE)};
    default:
      return {};
  }
}

/// Whether the valid range of signed integers of `bytes` bytes suits only unsigned ones: a bound
/// lies in their upper half, as in "0s, 255s", or it starts at 0 or 1 and wraps around, as in "0b,
/// -1b".
bool has_unsigned_range(const Encoding& encoding, const std::size_t bytes) {
  const auto& min = encoding.valid_min;
  const auto& max = encoding.valid_max;
  if (min && min->value < 0) {
    return false;
  }
  const double count = std::ldexp(1.0, static_cast<int>(8 * bytes));
  const auto& top = max ? max : min;
  if (!top || encoding.is_ambiguous(*top)) {
    return false;
  }
  return top->type == encoding.type ? min && min->value <= 1 && top->value < 0
                                    : top->value >= count / 2 && top->value < count;
}

}  // namespace

Encoding::Encoding(const Variable& variable) : type(variable.type()) {
  for (const auto& [attribute, factor] :
       {std::pair{"scale_factor", &scale}, std::pair{"add_offset", &offset}}) {
    if (const auto number = number_of(variable, attribute)) {
      *factor = number->value;
      is_packed = true;
      is_packed_by_doubles = is_packed_by_doubles || number->type != NC_FLOAT;
    }
  }

  markers = variable.numbers("_FillValue");
  if (markers.empty()) {
    markers = default_fill(type);
    has_default_fill = !markers.empty();
  }
  const std::vector<Number> missing = variable.numbers("missing_value");
  markers.insert(markers.end(), missing.begin(), missing.end());

  valid_min = number_of(variable, "valid_range", 0, 2);
  valid_max = number_of(variable, "valid_range", 1, 2);
  if (!valid_min) {
    valid_min = number_of(variable, "valid_min");
    valid_max = number_of(variable, "valid_max");
  }

  // Classic files have no unsigned types, so attributes say how to read the bits.
  const bool type_is_unsigned =
      type == NC_UBYTE || type == NC_USHORT || type == NC_UINT || type == NC_UINT64;
  const std::string flag = variable.text("_Unsigned");
  if (!flag.empty()) {
    is_unsigned = strcasecmp(flag.c_str(), "true") == 0;
  } else if (type_is_unsigned || strcasecmp(variable.text("signedness").c_str(), "unsigned") == 0) {
    is_unsigned = true;
  } else if (!is_floating(type)) {
    is_unsigned = is_unsigned_by_range = has_unsigned_range(*this, variable.element_bytes());
  }
  is_sign_overridden = is_unsigned != type_is_unsigned;
}

bool Encoding::is_ambiguous(const Number& number) const {
  return is_packed && !is_floating(type) && is_floating(number.type);
}

}  // namespace netcdf_median
