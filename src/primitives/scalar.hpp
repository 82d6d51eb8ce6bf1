/// \file
/// Small functions of numbers that device code cannot take from the standard library.
#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/impl/base/bit_cast.hpp>
#include <kograd/impl/base/macros.hpp>

#include <cstdint>
#include <type_traits>

// Register arrays need full unrolling, and rare paths none. Host compilers decide for themselves.
#ifdef KOGRAD_GPU_CODE
#define KOGRAD_UNROLL _Pragma("unroll")
#define KOGRAD_UNROLL_BY_2 _Pragma("unroll 2")
#define KOGRAD_UNROLL_BY_8 _Pragma("unroll 8")
#define KOGRAD_NO_UNROLL _Pragma("unroll 1")
#else
#define KOGRAD_UNROLL
#define KOGRAD_UNROLL_BY_2
#define KOGRAD_UNROLL_BY_8
#define KOGRAD_NO_UNROLL
#endif

namespace kograd::impl {

template <class T>
KOGRAD_FUNCTION constexpr T min(const T a, const T b) {
  return b < a ? b : a;
}

template <class T>
KOGRAD_FUNCTION constexpr T max(const T a, const T b) {
  return a < b ? b : a;
}

template <class T>
KOGRAD_FUNCTION constexpr T clamp(const T value, const T least, const T greatest) {
  return impl::min(impl::max(value, least), greatest);
}

/// \pre a >= 0 and b > 0
template <class T>
KOGRAD_FUNCTION constexpr T ceil_div(const T a, const std::common_type_t<T> b) {
  return (a + b - 1) / b;
}

/// The number of bits up to the highest that is set; 0 for 0.
KOGRAD_FUNCTION int bit_width(const std::uint64_t bits) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return 64 - __clzll(static_cast<long long>(bits));
#else
  return bits == 0 ? 0 : 64 - __builtin_clzll(bits);
#endif
}

KOGRAD_FUNCTION int popcount(const std::uint32_t bits) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

KOGRAD_FUNCTION int popcount(const std::uint64_t bits) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// The index of the lowest bit that is set. \pre bits != 0
KOGRAD_FUNCTION int lowest_bit(const std::uint32_t bits) {
#ifdef __CUDA_ARCH__  // Of the builtins here, nvcc lacks just this one on a GPU.
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

KOGRAD_FUNCTION int lowest_bit(const std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

/// The index of the highest bit that is set, or -1.
KOGRAD_FUNCTION int highest_bit(const std::uint32_t bits) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return 31 - __clz(static_cast<int>(bits));
#else
  return bit_width(bits) - 1;
#endif
}

/// Binary search for the first number from `begin` on for which `holds`, or `end`. It must hold for
/// all numbers after that.
template <class Predicate>
KOGRAD_FUNCTION std::int64_t first_where(std::int64_t begin, std::int64_t end,
                                         const Predicate& holds) {
  while (begin < end) {
    const std::int64_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return end;
}

/// The upper half of the 128-bit product.
KOGRAD_FUNCTION std::uint64_t multiply_high(const std::uint64_t a, const std::uint64_t b) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return __umul64hi(a, b);
#elif defined(KOGRAD_GPU_CODE)  // SYCL has no integer of 128 bits.
  constexpr std::uint64_t low = 0xffffffffU;
  const std::uint64_t first = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
  const std::uint64_t second = (a & low) * (b >> 32) + (first & low);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
#else
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
#endif
}

/// Adds `amount` to a 32-bit `count` if `condition` holds. Left to itself nvcc selects 0 or the
/// amount and adds that, which is one instruction more in loops that consist of little else.
template <class Count>
KOGRAD_FUNCTION void count_if(const bool condition, Count& count, const std::uint32_t amount = 1) {
#ifdef KOGRAD_CUDA_INTRINSICS
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(count)
      : "r"(static_cast<unsigned>(condition)), "r"(amount));
#else
  count += condition ? amount : 0;
#endif
}

/// If `condition` holds, moves `filler` to `value` and inverts it. In two instructions, as above.
template <class T>
KOGRAD_FUNCTION void fill_and_invert_if(const bool condition, T& value, T& filler) {
#ifdef KOGRAD_CUDA_INTRINSICS
  if constexpr (sizeof(T) == 4) {
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p mov.b32 %0, %1; @p sub.s32 %1, -1, %1; }"
        : "+r"(value), "+r"(filler)
        : "r"(static_cast<unsigned>(condition)));
  } else
#endif
      if (condition) {
    value = filler;
    filler = ~filler;
  }
}

/// Makes nvcc keep `value` in a register, where it would compute it anew at every use.
KOGRAD_FUNCTION void pin([[maybe_unused]] int& value) {
#ifdef KOGRAD_CUDA_INTRINSICS
  asm volatile("" : "+r"(value));
#endif
}

/// a * b, which no compiler fuses with an addition that follows, so all backends round alike.
KOGRAD_FUNCTION double rounded_product(const double a, const double b) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return __dmul_rn(a, b);
#elif defined(KOGRAD_GPU_CODE)
  // A GPU's assembler sees through `volatile`, but not through setting the sign anew.
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  return bit_cast<double>((bit_cast<std::uint64_t>(a * b) & ~sign) |
                          ((bit_cast<std::uint64_t>(a) ^ bit_cast<std::uint64_t>(b)) & sign));
#else
  const volatile double product = a * b;
  return product;
#endif
}

/// About a / b, for estimates.
KOGRAD_FUNCTION float fast_divide(const int a, const int b) {
#ifdef KOGRAD_CUDA_INTRINSICS
  return __fdividef(static_cast<float>(a), static_cast<float>(b));
#else
  return static_cast<float>(a) / static_cast<float>(b);
#endif
}

/// The least e with 2^e >= value. \pre value >= 1
KOGRAD_FUNCTION int ceil_log2(const std::int64_t value) { return bit_width(value - 1); }

}  // namespace kograd::impl
