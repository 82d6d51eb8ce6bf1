#include "decode.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <type_traits>

namespace netcdf_median {
namespace {

constexpr long double infinity = std::numeric_limits<long double>::infinity();

/// `Variable::numbers`, for an attribute that holds `count` numbers if it exists.
Numbers exactly(const std::size_t count, const Variable& variable, const std::string& attribute) {
  Numbers numbers = variable.numbers(attribute);
  if (!numbers.values.empty() && numbers.values.size() != count) {
    throw std::runtime_error(variable.name() + ":" + attribute + " has " +
                             std::to_string(numbers.values.size()) + " values instead of " +
                             std::to_string(count));
  }
  return numbers;
}

bool is_floating(const nc_type type) { return type == NC_FLOAT || type == NC_DOUBLE; }

struct Packing {
  double scale = 1;
  double offset = 0;
  bool exists = false;
  bool needs_double = false;

  explicit Packing(const Variable& variable) {
    for (const auto& [attribute, factor] :
         {std::pair{"scale_factor", &scale}, std::pair{"add_offset", &offset}}) {
      const Numbers numbers = exactly(1, variable, attribute);
      if (!numbers.values.empty()) {
        *factor = static_cast<double>(numbers.values[0]);
        exists = true;
        needs_double = needs_double || numbers.type != NC_FLOAT;
      }
    }
  }

  double unpack(const double stored) const { return exists ? stored * scale + offset : stored; }
};

/// What libnetcdf leaves in unwritten cells. Bytes have too few values to give one up.
Numbers default_fill(const nc_type type) {
  switch (type) {
    case NC_SHORT:
      return {type, {NC_FILL_SHORT}};
    case NC_USHORT:
      return {type, {NC_FILL_USHORT}};
    case NC_INT:
      return {type, {NC_FILL_INT}};
    case NC_UINT:
      return {type, {NC_FILL_UINT}};
    case NC_INT64:
      return {type, {NC_FILL_INT64}};
    case NC_UINT64:
      return {type, {NC_FILL_UINT64}};
    case NC_FLOAT:
      return {type, {NC_FILL_FLOAT}};
    case NC_DOUBLE:
      return {type, {NC_FILL_DOUBLE}};
    default:
      return {};
  }
}

/// Tells which stored values, read as `Stored`, stand for missing data.
template <class Stored>
class MissingTest {
 public:
  MissingTest(const Variable& variable, const Packing& packing)
      : type_(variable.type()), packing_(packing) {
    const Numbers fill = variable.numbers("_FillValue");
    add_markers(fill.values.empty() ? default_fill(type_) : fill);
    add_markers(variable.numbers("missing_value"));

    const Numbers range = exactly(2, variable, "valid_range");
    if (range.values.empty()) {
      add_bound(exactly(1, variable, "valid_min"), &Range::min);
      add_bound(exactly(1, variable, "valid_max"), &Range::max);
    } else {
      add_bound({range.type, {range.values[0]}}, &Range::min);
      add_bound({range.type, {range.values[1]}}, &Range::max);
    }
    if (stored_range_.min > stored_range_.max || unpacked_range_.min > unpacked_range_.max) {
      throw std::runtime_error("the valid range of " + variable.name() +
                               " is empty: its minimum is above its maximum");
    }
  }

  bool operator()(const Stored stored) const {
    return std::find(markers_.begin(), markers_.end(), stored) != markers_.end() ||
           std::find(float_markers_.begin(), float_markers_.end(), static_cast<float>(stored)) !=
               float_markers_.end() ||
           (has_range_ && (stored_range_.excludes(stored) ||
                           unpacked_range_.excludes(packing_.unpack(static_cast<double>(stored)))));
  }

 private:
  struct Range {
    long double min = -infinity;
    long double max = infinity;

    bool excludes(const long double value) const { return value < min || value > max; }
  };

  /// An attribute's number as a writer would have stored it: rounded for a float variable, and
  /// with the sign that _Unsigned gives to the variable's own type.
  long double as_stored(const long double number, const nc_type number_type) const {
    if constexpr (std::is_floating_point_v<Stored>) {
      return static_cast<Stored>(number);
    } else {
      if (number_type != type_) {
        return number;
      }
      return number < 0 ? static_cast<Stored>(static_cast<std::int64_t>(number))
                        : static_cast<Stored>(static_cast<std::uint64_t>(number));
    }
  }

  void add_markers(const Numbers& numbers) {
    using Limits = std::numeric_limits<Stored>;
    for (const long double number : numbers.values) {
      const long double marker = as_stored(number, numbers.type);
      if (std::is_same_v<Stored, double> && numbers.type == NC_FLOAT) {
        // -99.9f marks the double -99.9 too.
        float_markers_.push_back(static_cast<float>(number));
      } else if (std::is_floating_point_v<Stored> ||
                 (marker >= Limits::lowest() && marker <= Limits::max() &&
                  marker == std::trunc(marker))) {
        markers_.push_back(static_cast<Stored>(marker));
      }
    }
  }

  void add_bound(const Numbers& bound, long double Range::*end) {
    if (bound.values.empty()) {
      return;
    }
    has_range_ = true;
    if (packing_.exists && std::is_integral_v<Stored> && is_floating(bound.type)) {
      // Packed integers with a floating-point bound, as in the NCEP reanalysis: it is unpacked.
      // Packing may have rounded a value at the bound by half a step.
      const double slack = std::abs(packing_.scale) / 2;
      unpacked_range_.*end = bound.values[0] + (end == &Range::min ? -slack : slack);
    } else {
      stored_range_.*end = as_stored(bound.values[0], bound.type);
    }
  }

  nc_type type_;
  Packing packing_;
  std::vector<Stored> markers_;
  std::vector<float> float_markers_;
  bool has_range_ = false;
  Range stored_range_;
  Range unpacked_range_;
};

void refuse_larger_than_memory(const Variable& variable, const std::size_t bytes) {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  if (bytes > memory) {
    throw std::runtime_error(variable.name() + " needs " + std::to_string(bytes >> 20U) +
                             " MiB of memory, but this machine has " +
                             std::to_string(memory >> 20U));
  }
}

template <class Stored, class Value>
std::vector<Value> decode(const Variable& variable, const Packing& packing) {
  constexpr bool in_place = std::is_same_v<Stored, Value>;
  const MissingTest<Stored> is_missing(variable, packing);
  const std::size_t count = variable.element_count();
  refuse_larger_than_memory(variable, count * (sizeof(Stored) + (in_place ? 0 : sizeof(Value))));

  std::vector<Stored> stored(count);
  if (count != 0) {
    check(nc_get_var(variable.group, variable.id, stored.data()), "cannot read " + variable.name());
  }
  const auto decode_one = [&](const Stored number) {
    return is_missing(number) ? std::numeric_limits<Value>::quiet_NaN()
                              : static_cast<Value>(packing.unpack(static_cast<double>(number)));
  };
  if constexpr (in_place) {
    std::transform(stored.begin(), stored.end(), stored.begin(), decode_one);
    return stored;
  } else {
    std::vector<Value> values(count);
    std::transform(stored.begin(), stored.end(), values.begin(), decode_one);
    return values;
  }
}

template <class Stored>
Values decode_as(const Variable& variable) {
  const Packing packing(variable);
  if constexpr (std::numeric_limits<Stored>::digits <= std::numeric_limits<float>::digits) {
    if (!packing.needs_double) {
      return decode<Stored, float>(variable, packing);
    }
  }
  return decode<Stored, double>(variable, packing);
}

/// Classic files have no unsigned types: _Unsigned says how to read the bits.
template <class Signed>
Values decode_integers(const Variable& variable, const bool type_is_unsigned) {
  const std::string flag = variable.text("_Unsigned");
  const bool is_unsigned = flag.empty() ? type_is_unsigned : strcasecmp(flag.c_str(), "true") == 0;
  return is_unsigned ? decode_as<std::make_unsigned_t<Signed>>(variable)
                     : decode_as<Signed>(variable);
}

}  // namespace

Values read_values(const Variable& variable) {
  const nc_type type = variable.type();
  switch (type) {
    case NC_BYTE:
    case NC_UBYTE:
      return decode_integers<std::int8_t>(variable, type == NC_UBYTE);
    case NC_SHORT:
    case NC_USHORT:
      return decode_integers<std::int16_t>(variable, type == NC_USHORT);
    case NC_INT:
    case NC_UINT:
      return decode_integers<std::int32_t>(variable, type == NC_UINT);
    case NC_INT64:
    case NC_UINT64:
      return decode_integers<std::int64_t>(variable, type == NC_UINT64);
    case NC_FLOAT:
      return decode_as<float>(variable);
    case NC_DOUBLE:
      return decode_as<double>(variable);
    default:
      throw std::runtime_error(variable.name() + " holds no numbers");
  }
}

}  // namespace netcdf_median
