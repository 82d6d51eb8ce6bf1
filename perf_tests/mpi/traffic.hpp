/// \file
/// What the library sends, as MPI's profiling interface sees it.
#pragma once

#include <cstdint>

namespace kograd::perf {

struct Traffic {
  std::int64_t collectives = 0;
  std::int64_t bytes = 0;  ///< That this rank has put into them.
  double seconds = 0;      ///< Inside them, waiting for slower ranks included.
};

/// Grows with every collective of a call that succeeds. The benchmark's own go to PMPI directly.
extern Traffic traffic;

}  // namespace kograd::perf
