/// \file
/// What the library lends to an operator that is compiled in the user's file.
#pragma once

#include <kograd/context.hpp>

#include <cstddef>
#include <functional>
#include <stdexcept>

namespace kograd::impl {

inline void require_initialized() {
  if (!Kokkos::is_initialized()) {
    throw std::logic_error("kograd: called before Kokkos::initialize or after Kokkos::finalize");
  }
}

/// Calls `work(workspace)` in the profiling region `op`, a literal, while no other thread uses the
/// Context. The workspace has `bytes`, uninitialised and aligned to 64.
template <class ExecSpace>
void run_in_call(const Context<ExecSpace>& context, const char* op, std::size_t bytes,
                 const std::function<void(std::byte*)>& work);

}  // namespace kograd::impl
