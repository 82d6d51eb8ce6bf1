/// \file
/// Counts the collectives of the library, through MPI's profiling interface.
#pragma once

#include <cstdint>

namespace kograd::test {

struct Traffic {
  std::int64_t collectives = 0;
  std::int64_t bytes = 0;  ///< That this rank has put into them.
};

/// Since the last call.
Traffic take_traffic();

}  // namespace kograd::test
