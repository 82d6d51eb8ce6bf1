/// \file
/// Lets the compiler vectorise a plain loop twice, for the build's own processor and for AVX2, and
/// chooses between the two at run time.
///
/// This is separate from target.hpp because it has no vector type and needs no Highway. It compiles
/// a lambda twice where it stands, with all the template arguments of its caller, whereas
/// target.hpp compiles a whole source file again and reaches its kernels through a table of
/// functions.
#pragma once

#include "primitives/processor.hpp"

namespace kograd::impl::cpu {

/// Whether `with_widest_vectors` takes the AVX2 version. Only tests change it.
inline bool uses_avx2 = has_avx2_and_f16c();

#ifdef KOGRAD_ASKS_X86
/// FMA stays off, so that both versions round alike.
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_as_avx2(const Loop loop) {
  loop();
}
#endif

/// Calls `loop()`. If the processor has AVX2, the loop and everything that it calls are inlined
/// into a function that is compiled for AVX2.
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
