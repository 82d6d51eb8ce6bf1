/// \file
/// A vector with a DLTensor over it.
#pragma once

#include <kograd/kograd.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kograd::test {

/// `unsigned char` stands for bool.
template <class T>
struct Described {
  static constexpr std::uint8_t code =
      std::is_floating_point_v<T> ? int{kDLFloat} : (std::is_signed_v<T> ? int{kDLInt} : 6);

  Described(std::vector<std::int64_t> extents, std::vector<T> elements)
      : values(std::move(elements)), shape(std::move(extents)) {
    tensor = {values.data(),
              {kDLCPU, 0},
              static_cast<int>(shape.size()),
              {code, 8 * sizeof(T), 1},
              shape.data(),
              nullptr,
              0};
  }

  Described(const Described&) = delete;
  Described& operator=(const Described&) = delete;

  operator const DLTensor*() const { return &tensor; }

  std::vector<T> values;
  std::vector<std::int64_t> shape;
  DLTensor tensor;
};

using Doubles = Described<double>;
using Integers = Described<std::int64_t>;
using List = std::vector<double>;

template <class Options>
Options defaults() {
  Options options{};
  options.size = sizeof options;
  return options;
}

/// "" for a call that went well, so that a failed check shows the message.
inline std::string error_of(const kograd_status status) {
  return status == KOGRAD_OK ? "" : kograd_last_error();
}

/// Whether a call failed with `wanted`, and its message holds `cause`.
inline bool is_refused(const kograd_status status, const kograd_status wanted, const char* cause) {
  return status == wanted && error_of(status).find(cause) != std::string::npos;
}

}  // namespace kograd::test
