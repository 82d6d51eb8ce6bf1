#pragma once

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#if __GLIBC_PREREQ(2, 33)
#include <malloc.h>
#define KOGRAD_TEST_HAS_MALLINFO2
#endif
#endif

namespace kograd::test {

/// The bytes that `malloc` and `new` have handed out now, or 0 where the C library does not say.
inline std::int64_t heap_in_use() {
#ifdef KOGRAD_TEST_HAS_MALLINFO2
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
#else
  return 0;
#endif
}

}  // namespace kograd::test
