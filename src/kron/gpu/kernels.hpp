/// \file
/// The GPU launches of `kron` and `kron_grad`. Each is defined in the header of its name, and
/// compiled for the GPU spaces by the source file beside that. The tests also compile them for a
/// simulated GPU.
#pragma once

#include "kron/gpu/params.hpp"

#include <cstddef>

namespace kograd::impl::kron::gpu {

template <class Space>
void product(const Space& space, const ProductParams& params);

/// `workspace` must have `params.blocks.workspace_bytes`.
template <class Space>
void gradient(const Space& space, const GradientParams& params, std::byte* workspace);

}  // namespace kograd::impl::kron::gpu
