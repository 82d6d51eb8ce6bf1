/// \file
/// Which of Highway's instruction sets a test can switch on and off.
#pragma once

#ifdef KOGRAD_ENABLE_HIGHWAY
#include <hwy/targets.h>

#include <cstdint>

namespace kograd::test {

/// Whether the library chooses at run time between `target` and its portable vectors. It does if
/// the processor has the target, and the build's own flags do not already require AVX2.
/// \pre No target is disabled.
inline bool chooses_target(const std::int64_t target) {
  return HWY_STATIC_TARGET > HWY_AVX2 && (hwy::SupportedTargets() & target) != 0;
}

}  // namespace kograd::test
#endif
