/// \file
/// Compiles SIMD kernels once for each instruction set (a *target*), and chooses among the targets
/// at run time. kron/host/loops.cpp is a short example.
///
/// A source file names itself in HWY_TARGET_INCLUDE and the header of its kernels in
/// KOGRAD_SIMD_KERNELS, and then includes this file. With Highway, the source file is compiled
/// again for each target, so neither this header nor those of the kernels have an include guard.
/// Kernels live in a namespace called KOGRAD_SIMD_TARGET. They may include other kernels but
/// nothing else: an inline function that is first seen there would be compiled for AVX2, and the
/// linker might hand that copy to every caller.
///
/// Kernels use one wrapper, `impl::KOGRAD_SIMD_TARGET::Simd<Lane, Bytes>`, whose default size is
/// the target's widest. It has two implementations. Highway serves full vectors of *keys* (int32_t
/// and int64_t), which need masks and compression. The portable one serves all other vectors, as
/// they need only arithmetic and constant shuffles, and it serves keys where Highway does not.
///
/// Two macros narrow the choice of targets. KOGRAD_SIMD_UP_TO_AVX2 leaves out AVX-512, and
/// KOGRAD_SIMD_PORTABLE_ONLY compiles the kernels just once, in the namespace `portable`.

#include "primitives/element.hpp"
#include "primitives/scalar.hpp"
#include "primitives/simd/common.hpp"

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(KOGRAD_ENABLE_HIGHWAY) && !defined(KOGRAD_SIMD_PORTABLE_ONLY)

// x86 chooses at run time. Arm has one target: SVE if the build fixes the length of its vectors
// (-msve-vector-bits), and otherwise NEON. Other processors get the portable vectors.
#if defined(__aarch64__)
#define HWY_COMPILE_ONLY_STATIC
#if __ARM_FEATURE_SVE_BITS < 128 || __ARM_FEATURE_SVE_BITS > 512
#define HWY_DISABLED_TARGETS (~(HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#elif defined(KOGRAD_SIMD_UP_TO_AVX2)
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_EMU128 | HWY_SCALAR))
#endif

// Highway finds the best target by an inline function whose body depends on the targets of the
// file. Without optimisation it does not force that inline, so the linker would keep one file's
// copy, which may pick a target that another file lacks.
#include <hwy/base.h>
#pragma push_macro("HWY_INLINE")
#undef HWY_INLINE
#define HWY_INLINE inline __attribute__((always_inline))
#include <hwy/targets.h>
#pragma pop_macro("HWY_INLINE")

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define KOGRAD_SIMD_TARGET HWY_NAMESPACE
#define KOGRAD_SIMD_TARGET_NAME hwy::TargetName(HWY_TARGET)

// KOGRAD_SIMD_ONCE is true in the last compilation of the source file, which holds the code that
// is not for one target. There KOGRAD_SIMD_EXPORT lists the versions of a function, and
// KOGRAD_SIMD_BEST is the best version that the processor can run.
#define KOGRAD_SIMD_ONCE HWY_ONCE
#define KOGRAD_SIMD_EXPORT(function) HWY_EXPORT(function)
#define KOGRAD_SIMD_BEST(function) HWY_DYNAMIC_DISPATCH(function)

HWY_BEFORE_NAMESPACE();

#else

#define KOGRAD_SIMD_TARGET portable
#define KOGRAD_SIMD_TARGET_NAME "portable"
#define KOGRAD_SIMD_ONCE 1
#define KOGRAD_SIMD_EXPORT(function) static_assert(true)
#define KOGRAD_SIMD_BEST(function) portable::function

#endif

#include "primitives/simd/portable_vector.hpp"

#if defined(HWY_TARGET) && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
#include "primitives/simd/highway_vector.hpp"
#else
namespace kograd::impl::KOGRAD_SIMD_TARGET {

inline constexpr int widest_vector_bytes = 16;

template <class Lane, int Bytes = widest_vector_bytes>
using Simd = PortableVector<Lane, Bytes>;

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
#endif

#include KOGRAD_SIMD_KERNELS

#ifdef HWY_TARGET
HWY_AFTER_NAMESPACE();
#endif
