/// \file
/// Chooses how the true elements of a mask are listed.
#pragma once

#include "scatter/gpu/plans.hpp"
#include "scatter/gpu/repacking.hpp"

namespace kograd::impl::gpu {

struct ListingPlan {
  MaskPlan mask;
  Repacking repacking;
};

/// A mask is listed in row-major order, so one that lies across that is transposed first.
ListingPlan plan_listing(const MaskList& list, const Setting& setting);

}  // namespace kograd::impl::gpu
