/// \file
/// Chooses how the true elements of a mask are listed.
#pragma once

#include "scatter/gpu/params.hpp"
#include "scatter/gpu/repacking.hpp"

namespace kograd::impl::scatter::gpu {

struct ListingParams {
  MaskParams mask;
  Repacking repacking;
};

/// A mask is listed in row-major order, so a large one in another order is transposed first.
ListingParams listing_params(const MaskList& list, const LaunchSetup& setup);

}  // namespace kograd::impl::scatter::gpu
