/// \file
/// The GPU kernels. Each is defined in the header of its name, and compiled for the GPU spaces by
/// the source file beside it; the tests also compile them for a simulated GPU.
#pragma once

#include "kron/gpu/params.hpp"

#include <cstddef>

namespace kograd::impl::kron::gpu {

template <class Space>
void product(const Space& space, const ProductParams& params);

/// Needs `params.blocks.workspace_bytes`.
template <class Space>
void gradient(const Space& space, const GradientParams& params, std::byte* workspace);

}  // namespace kograd::impl::kron::gpu
