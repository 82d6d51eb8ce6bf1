/// \file
/// A bound on the threads of host calls, below the size of the pool that Kokkos fixed at its start.
#pragma once

#include <limits>

namespace kograd::impl {

/// For the calls of this thread. Only the C interface lowers it, for the length of a call.
inline thread_local int thread_limit = std::numeric_limits<int>::max();

/// Whether this thread's calls on Serial stand in for calls on the pool, as those of the C
/// interface do. They must then give the bits of the pool.
inline thread_local bool stands_in_for_pool = false;

}  // namespace kograd::impl
