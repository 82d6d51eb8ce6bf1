/// \file
/// Finds the bad index that is reported.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/host/iteration_space.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::scatter::host {

struct BadIndex {
  std::int64_t position;
  std::int64_t value;
};

/// The first in row-major order.
std::optional<BadIndex> first_bad_index(const Step& step, const IndexCheck& check);

}  // namespace kograd::impl::scatter::host
