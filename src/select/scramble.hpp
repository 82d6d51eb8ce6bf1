/// \file
/// A hash of 64 bits.
#pragma once

#include <kograd/impl/base/macros.hpp>

#include <cstdint>

namespace kograd::impl {

/// One to one, and the same on every backend.
KOGRAD_FUNCTION std::uint64_t scramble(const std::uint64_t number) {
  const std::uint64_t product = number * 0x9e3779b97f4a7c15U;
  return (product ^ (product >> 32)) * 0xd6e8feb86659fd93U;
}

}  // namespace kograd::impl
