#include "decode.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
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

  /// Whether no number is missing but NaNs and the `marker`, if there is one.
  bool is_plain() const { return markers_.size() <= 1 && float_markers_.empty() && !has_range_; }

  std::optional<double> marker() const {
    return markers_.empty() ? std::nullopt : std::optional<double>(markers_[0]);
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
      if (std::isnan(marker) || std::count(markers_.begin(), markers_.end(), marker) != 0) {
        continue;
      }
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

/// `extra_bytes` are those that the caller needs for each element.
template <class Stored>
std::vector<Stored> read_slab(const Variable& variable, const Slab& slab,
                              const std::size_t extra_bytes) {
  // The count of the whole is checked for overflow, and so bounds that of the slab.
  if (variable.element_count() == 0) {
    return {};
  }
  const std::size_t count = std::accumulate(slab.extents.begin(), slab.extents.end(),
                                            std::size_t{1}, std::multiplies<>());
  refuse_larger_than_memory(variable, count * (sizeof(Stored) + extra_bytes));
  std::vector<Stored> stored(count);
  if (count != 0) {
    check(nc_get_vara(variable.group, variable.id, slab.starts.data(), slab.extents.data(),
                      stored.data()),
          "cannot read " + variable.name());
  }
  return stored;
}

template <class Stored>
void keep_as_stored(const Variable& variable, const Slab& slab,
                    const MissingTest<Stored>& is_missing, Field& field) {
  std::vector<Stored> stored =
      read_slab<Stored>(variable, slab, is_missing.is_plain() ? 0 : sizeof(bool));
  if (is_missing.is_plain()) {
    field.fill = is_missing.marker();
  } else {
    field.mask = std::make_unique<bool[]>(stored.size());
    std::transform(stored.begin(), stored.end(), field.mask.get(), std::cref(is_missing));
  }
  field.values = std::move(stored);
}

template <class Stored, class Value>
void decode(const Variable& variable, const Slab& slab, const Packing& packing, Field& field) {
  constexpr bool in_place = std::is_same_v<Stored, Value>;
  const MissingTest<Stored> is_missing(variable, packing);
  if constexpr (in_place) {
    if (!packing.exists) {
      keep_as_stored(variable, slab, is_missing, field);
      return;
    }
  }
  std::vector<Stored> stored = read_slab<Stored>(variable, slab, in_place ? 0 : sizeof(Value));
  const auto decode_one = [&](const Stored number) {
    return is_missing(number) ? std::numeric_limits<Value>::quiet_NaN()
                              : static_cast<Value>(packing.unpack(static_cast<double>(number)));
  };
  if constexpr (in_place) {
    std::transform(stored.begin(), stored.end(), stored.begin(), decode_one);
    field.values = std::move(stored);
  } else {
    auto& values = field.values.emplace<std::vector<Value>>(stored.size());
    std::transform(stored.begin(), stored.end(), values.begin(), decode_one);
  }
}

template <class Stored>
void decode_as(const Variable& variable, const Slab& slab, Field& field) {
  const Packing packing(variable);
  if constexpr (std::numeric_limits<Stored>::digits <= std::numeric_limits<float>::digits) {
    if (!packing.needs_double) {
      return decode<Stored, float>(variable, slab, packing, field);
    }
  }
  decode<Stored, double>(variable, slab, packing, field);
}

using Decoder = void (*)(const Variable&, const Slab&, Field&);

/// Classic files have no unsigned types: _Unsigned says how to read the bits.
template <class Signed>
Decoder integer_decoder(const Variable& variable, const bool type_is_unsigned) {
  const std::string flag = variable.text("_Unsigned");
  const bool is_unsigned = flag.empty() ? type_is_unsigned : strcasecmp(flag.c_str(), "true") == 0;
  return is_unsigned ? decode_as<std::make_unsigned_t<Signed>> : decode_as<Signed>;
}

Decoder decoder_of(const Variable& variable) {
  const nc_type type = variable.type();
  switch (type) {
    case NC_BYTE:
    case NC_UBYTE:
      return integer_decoder<std::int8_t>(variable, type == NC_UBYTE);
    case NC_SHORT:
    case NC_USHORT:
      return integer_decoder<std::int16_t>(variable, type == NC_USHORT);
    case NC_INT:
    case NC_UINT:
      return integer_decoder<std::int32_t>(variable, type == NC_UINT);
    case NC_INT64:
    case NC_UINT64:
      return integer_decoder<std::int64_t>(variable, type == NC_UINT64);
    case NC_FLOAT:
      return decode_as<float>;
    case NC_DOUBLE:
      return decode_as<double>;
    default:
      throw std::runtime_error(variable.name() + " holds no numbers");
  }
}

}  // namespace

void read_values(const Variable& variable, const Slab& slab, Field& field) {
  decoder_of(variable)(variable, slab, field);
}

}  // namespace netcdf_median
