#include "decode.hpp"

#include "encoding.hpp"
#include "missing_test.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <type_traits>

namespace netcdf_median {
namespace {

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
void decode(const Variable& variable, const Slab& slab, const Encoding& encoding, Field& field) {
  constexpr bool in_place = std::is_same_v<Stored, Value>;
  const MissingTest<Stored> is_missing(variable.name(), encoding, field.assumptions);
  if constexpr (in_place) {
    if (!encoding.is_packed) {
      keep_as_stored(variable, slab, is_missing, field);
      return;
    }
  }
  std::vector<Stored> stored = read_slab<Stored>(variable, slab, in_place ? 0 : sizeof(Value));
  const auto decode_one = [&](const Stored number) {
    return is_missing(number) ? std::numeric_limits<Value>::quiet_NaN()
                              : static_cast<Value>(encoding.unpack(static_cast<double>(number)));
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
void decode_as(const Variable& variable, const Slab& slab, const Encoding& encoding, Field& field) {
  if constexpr (std::numeric_limits<Stored>::digits <= std::numeric_limits<float>::digits) {
    if (!encoding.is_packed_by_doubles) {
      return decode<Stored, float>(variable, slab, encoding, field);
    }
  }
  decode<Stored, double>(variable, slab, encoding, field);
}

using Decoder = void (*)(const Variable&, const Slab&, const Encoding&, Field&);

Decoder decoder_of(const Variable& variable, const bool is_unsigned) {
  switch (variable.type()) {
    case NC_BYTE:
    case NC_UBYTE:
      return is_unsigned ? decode_as<std::uint8_t> : decode_as<std::int8_t>;
    case NC_SHORT:
    case NC_USHORT:
      return is_unsigned ? decode_as<std::uint16_t> : decode_as<std::int16_t>;
    case NC_INT:
    case NC_UINT:
      return is_unsigned ? decode_as<std::uint32_t> : decode_as<std::int32_t>;
    case NC_INT64:
    case NC_UINT64:
      return is_unsigned ? decode_as<std::uint64_t> : decode_as<std::int64_t>;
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
  const Encoding encoding(variable);
  if (encoding.is_unsigned_by_range) {
    field.assumptions.push_back({"the stored integers are unsigned, as their valid range is"});
  }
  decoder_of(variable, encoding.is_unsigned)(variable, slab, encoding, field);
}

Field read_whole(const Variable& variable) {
  const std::vector<std::size_t> extents = variable.extents();
  Field field;
  read_values(variable, {std::vector<std::size_t>(extents.size()), extents}, field);
  return field;
}

}  // namespace netcdf_median
