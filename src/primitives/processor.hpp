/// \file
/// What the CPU kernels ask about the processor. The answers may change their speed, but no result.
#pragma once

#if defined(__x86_64__) && defined(__GNUC__)
#define KOGRAD_ASKS_X86
#include <cpuid.h>
#endif

namespace kograd::impl::cpu {

#ifdef KOGRAD_ASKS_X86

inline bool has_avx2_and_f16c() noexcept {
  __builtin_cpu_init();
  unsigned words[4] = {};
  return __builtin_cpu_supports("avx2") != 0 &&
         __get_cpuid(1, words, words + 1, words + 2, words + 3) != 0 && (words[2] & bit_F16C) != 0;
}

/// Whether a core writes to its L3 cache faster than to memory. A core of a Xeon does not.
inline bool has_fast_l3_cache() { return __builtin_cpu_is("amd") != 0; }

#else

inline bool has_avx2_and_f16c() noexcept { return false; }
inline bool has_fast_l3_cache() { return false; }

#endif

}  // namespace kograd::impl::cpu
