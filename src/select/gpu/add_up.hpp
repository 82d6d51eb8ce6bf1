#pragma once

#include "primitives/atomic.hpp"

#include <cstdint>

namespace kograd::impl {

/// Adds the `count` of each lane to a `total` in scratch, with one atomic for those that combine.
template <class Lanes>
KOGRAD_FUNCTION void add_up(const Lanes& lanes, const std::uint32_t count, std::uint32_t& total) {
  const std::uint32_t sum = lanes.sum(count);
  if (lanes.leads() && sum != 0) {
    fetch_add(&total, sum);
  }
}

}  // namespace kograd::impl
