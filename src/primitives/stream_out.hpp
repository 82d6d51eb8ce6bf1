/// \file
/// Non-temporal stores on the host. They bypass the caches, and so do not first read the cache
/// lines that they overwrite.
#pragma once

#include "primitives/scalar.hpp"
#include "primitives/simd/common.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace kograd::impl::cpu {

/// Copies like `memcpy`. The thread must call `finish_streaming` before another thread reads `to`.
inline void stream_out(void* const to, const void* const from, const std::size_t bytes) {
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  std::size_t done = 0;
#ifdef __SSE2__
  done = min<std::size_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line_bytes, bytes);
  std::memcpy(target, source, done);
  for (; done + cache_line_bytes <= bytes; done += cache_line_bytes) {
    for (std::size_t word = 0; word < cache_line_bytes / sizeof(__m128i); ++word) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target + done) + word,
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done) + word));
    }
  }
#endif
  std::memcpy(target + done, source + done, bytes - done);
}

inline void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace kograd::impl::cpu
