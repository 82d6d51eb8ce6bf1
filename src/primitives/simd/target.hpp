/// \file
/// Compiles the header that KOGRAD_SIMD_KERNELS names for one instruction set, with `Simd<Key>`
/// in the namespace KOGRAD_SIMD_TARGET. With Highway, the file HWY_TARGET_INCLUDE is compiled once
/// for each target, so neither this header nor those of the kernels have a guard.
///
/// Kernels include nothing but kernels: an inline function first seen here would be compiled for
/// AVX2, and the linker might hand that copy to every caller.

#include "primitives/element.hpp"
#include "primitives/scalar.hpp"
#include "primitives/simd/common.hpp"

#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef KOGRAD_ENABLE_HIGHWAY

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
HWY_BEFORE_NAMESPACE();
#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
#include "primitives/simd/highway_vector.hpp"
#else
#include "primitives/simd/portable_vector.hpp"
#endif
#include KOGRAD_SIMD_KERNELS
HWY_AFTER_NAMESPACE();

#else

#define KOGRAD_SIMD_TARGET portable
#define KOGRAD_SIMD_TARGET_NAME "portable"
#include "primitives/simd/portable_vector.hpp"
#include KOGRAD_SIMD_KERNELS

#endif
