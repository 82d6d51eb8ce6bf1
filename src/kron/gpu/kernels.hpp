/// \file
/// The GPU kernels. Each is defined in the header of its name, and compiled for the GPU spaces by
/// the source file beside it; the tests also compile them for a simulated GPU.
#pragma once

#include "kron/gpu/plan.hpp"

#include <cstddef>

namespace kograd::impl::kron::gpu {

template <class Space>
void product(const Space& space, const ProductPlan& plan);

/// Needs `plan.blocks.workspace_bytes`.
template <class Space>
void gradient(const Space& space, const GradientPlan& plan, std::byte* workspace);

}  // namespace kograd::impl::kron::gpu
