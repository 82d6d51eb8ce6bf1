/// \file
/// Lets the compiler vectorise a plain loop twice: for the build's own processor, and for AVX2.
/// Loops that name their vectors use target.hpp instead.
#pragma once

#include "primitives/processor.hpp"

namespace kograd::impl::cpu {

/// Only tests change it.
inline bool uses_avx2 = has_avx2_and_f16c();

#ifdef KOGRAD_ASKS_X86
/// Without FMA, so that both versions round alike.
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_as_avx2(const Loop loop) {
  loop();
}
#endif

/// Calls `loop()`, inlined with all that it calls into code for AVX2 if the processor has that.
template <class Loop>
void with_widest_vectors(const Loop& loop) {
#ifdef KOGRAD_ASKS_X86
  if (uses_avx2) {
    run_as_avx2(loop);
    return;
  }
#endif
  loop();
}

}  // namespace kograd::impl::cpu
