#pragma once

#include <kograd/impl/base/macros.hpp>

namespace kograd::impl {

/// C++20's std::bit_cast, on hosts and devices. In HIP, `memcpy` may name a host function.
template <class To, class From>
KOGRAD_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

}  // namespace kograd::impl
