/// \file
/// Converts arrays between `float16` and `float` with the F16C instructions, for callers whose NaNs
/// must keep their bits. F16C would make a signalling NaN quiet, so each function converts whole
/// vectors up to the first that holds a NaN, and returns the number of elements that it has done.
///
/// That rule is the difference from conversions.hpp, whose callers compute with the numbers and so
/// do not promise a NaN's bits.
#pragma once

#include "primitives/simd/avx2.hpp"

#include <cstdint>

#ifdef KOGRAD_ASKS_X86
#include <immintrin.h>
#endif

namespace kograd::impl::cpu {

#ifdef KOGRAD_ASKS_X86

inline constexpr int f16c_lanes = 8;

/// \pre uses_avx2
[[gnu::target("avx2,f16c")]] inline std::int64_t widen_leading_halves(const void* const from,
                                                                      const std::int64_t count,
                                                                      float* const to) {
  std::int64_t vector = 0;
  for (; vector < count / f16c_lanes; ++vector) {
    const __m256 wide =
        _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(from) + vector));
    if (_mm256_movemask_ps(_mm256_cmp_ps(wide, wide, _CMP_UNORD_Q)) != 0) {
      break;
    }
    _mm256_storeu_ps(to + vector * f16c_lanes, wide);
  }
  return vector * f16c_lanes;
}

/// \pre uses_avx2
[[gnu::target("avx2,f16c")]] inline std::int64_t narrow_leading_floats(const float* const from,
                                                                       const std::int64_t count,
                                                                       void* const to) {
  std::int64_t vector = 0;
  for (; vector < count / f16c_lanes; ++vector) {
    const __m256 wide = _mm256_loadu_ps(from + vector * f16c_lanes);
    if (_mm256_movemask_ps(_mm256_cmp_ps(wide, wide, _CMP_UNORD_Q)) != 0) {
      break;
    }
    _mm_storeu_si128(static_cast<__m128i*>(to) + vector,
                     _mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT));
  }
  return vector * f16c_lanes;
}

#else

inline std::int64_t widen_leading_halves(const void* /*from*/, std::int64_t /*count*/,
                                         float* /*to*/) {
  return 0;
}

inline std::int64_t narrow_leading_floats(const float* /*from*/, std::int64_t /*count*/,
                                          void* /*to*/) {
  return 0;
}

#endif

}  // namespace kograd::impl::cpu
