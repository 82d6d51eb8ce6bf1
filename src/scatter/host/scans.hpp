/// \file
/// Passes over masks and index tensors as the user gave them, in row-major order.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/host/box.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::host_scatter {

struct BadIndex {
  std::int64_t position;
  std::int64_t value;
};

std::optional<BadIndex> first_bad_index(const Step& step, const IndexCheck& check);

std::int64_t count_true(const Step& step, const Tensor& mask);

/// Returns the number of true elements if it is wrong; the lists are then zeros.
std::optional<std::int64_t> list_true(const Step& step, const MaskList& list);

}  // namespace kograd::impl::host_scatter
