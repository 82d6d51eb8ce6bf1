/// \file
/// A number of any netCDF type.
#pragma once

#include <netcdf.h>

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

namespace netcdf_median {

struct Number {
  nc_type type = NC_NAT;
  double value = 0;        ///< Rounded, for an integer past 2^53.
  std::uint64_t bits = 0;  ///< An integer exactly, in two's complement.
};

inline bool is_floating(const nc_type type) { return type == NC_FLOAT || type == NC_DOUBLE; }

template <class Value>
Number to_number(const Value value) {
  if constexpr (std::is_floating_point_v<Value>) {
    return {std::is_same_v<Value, float> ? NC_FLOAT : NC_DOUBLE, value};
  } else {
    return {std::is_signed_v<Value> ? NC_INT64 : NC_UINT64, static_cast<double>(value),
            static_cast<std::uint64_t>(value)};
  }
}

/// Two integers compare exactly. Other numbers compare in the narrower floating-point type of the
/// two, to which a writer had to round: -99.9f equals the double -99.9.
template <class Relation>
bool compare(const Number& a, const Number& b, const Relation& relation) {
  if (a.type == NC_FLOAT || b.type == NC_FLOAT) {
    return relation(static_cast<float>(a.value), static_cast<float>(b.value));
  }
  if (a.type == NC_DOUBLE || b.type == NC_DOUBLE) {
    return relation(a.value, b.value);
  }
  return relation(std::pair{a.value >= 0, a.bits}, std::pair{b.value >= 0, b.bits});
}

inline bool operator==(const Number& a, const Number& b) {
  return compare(a, b, std::equal_to<>());
}

inline bool operator<(const Number& a, const Number& b) { return compare(a, b, std::less<>()); }

}  // namespace netcdf_median
