/// \file
/// Warps: 32 threads of a team that exchange values without a barrier. On an AMD GPU a warp is a
/// wavefront or half of one, and in SYCL it is a sub-group. Every lane of a warp must make each of
/// these calls together. Kernels use them through LaneGroup.
///
/// - `shuffle(value, lane)` gives that lane's value, and `shuffle_xor(value, bits)` that of the
///   lane whose number differs in those bits.
/// - `ballot(vote)` gives the set of lanes that vote true.
/// - `match(values, bits, lanes)` removes from each of `lanes` those whose value differs from this
///   lane's. The values are below 2^`bits`, and `bits` is at most 14.
/// - `sync()` orders the lanes' accesses to scratch.
/// - With `has_reductions`, there are `sum`, `min` and `max` of 32-bit integers.
#pragma once

#include "primitives/device.hpp"
#include "primitives/intrinsics.hpp"
#include "primitives/scalar.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

// The host's version of a function is compiled, but never run.
#ifdef KOGRAD_GPU_CODE
#define KOGRAD_ON_DEVICE(call, on_host) call
#else
#define KOGRAD_ON_DEVICE(call, on_host) on_host
#endif

namespace kograd::impl {

/// What follows from the shuffles and the ballot of `Warp`.
template <class Warp>
struct PortableWarp {
  static constexpr int width = Device::warp_width;
  static constexpr bool has_reductions = false;

  template <int N>
  KOGRAD_FUNCTION static void match(const int (&values)[N], const int bits,
                                    std::uint32_t (&lanes)[N]) {
    for (int bit = 0; bit < bits; ++bit) {
      KOGRAD_UNROLL
      for (int k = 0; k < N; ++k) {
        const bool is_set = ((values[k] >> bit) & 1) != 0;
        lanes[k] &= Warp::ballot(is_set) ^ (is_set ? 0U : ~0U);
      }
    }
  }
};

template <class ExecSpace>
struct WarpOf;

#ifdef KOKKOS_ENABLE_CUDA

template <>
struct WarpOf<Kokkos::Cuda> : PortableWarp<WarpOf<Kokkos::Cuda>> {
  template <class T>
  KOGRAD_FUNCTION static T shuffle(const T value, [[maybe_unused]] const int lane) {
    return KOGRAD_ON_DEVICE(__shfl_sync(all, value, lane), value);
  }
  template <class T>
  KOGRAD_FUNCTION static T shuffle_xor(const T value, [[maybe_unused]] const int lane_bits) {
    return KOGRAD_ON_DEVICE(__shfl_xor_sync(all, value, lane_bits), value);
  }
  KOGRAD_FUNCTION static std::uint32_t ballot(const bool vote) {
    return KOGRAD_ON_DEVICE(__ballot_sync(all, vote), vote);
  }
  KOGRAD_FUNCTION static void sync() { KOGRAD_ON_DEVICE(__syncwarp(), ); }

#ifdef KOGRAD_CUDA_INTRINSICS
  template <int N>
  KOGRAD_FUNCTION static void match(const int (&values)[N], const int bits,
                                    std::uint32_t (&lanes)[N]) {
    match_bits<0, 4>(values, bits, lanes);
    match_bits<4, 8>(values, bits, lanes);
    match_bits<8, 10>(values, bits, lanes);
    match_bits<10, 12>(values, bits, lanes);
    match_bits<12, 14>(values, bits, lanes);
  }

  /// One vote for each bit. From C++, nvcc spends six instructions on each, against three.
  template <int First, int End, int N>
  KOGRAD_FUNCTION static void match_bits(const int (&values)[N], const int bits,
                                         std::uint32_t (&lanes)[N]) {
    if (bits > First) {
      KOGRAD_UNROLL
      for (int k = 0; k < N; ++k) {
        KOGRAD_UNROLL
        for (int bit = First; bit < End; ++bit) {
          asm volatile(
              "{ .reg .pred p; .reg .b32 b; and.b32 b, %1, %2; setp.ne.u32 p, b, 0;"
              "  vote.sync.ballot.b32 b, p, -1; @!p not.b32 b, b; and.b32 %0, %0, b; }"
              : "+r"(lanes[k])
              : "r"(values[k]), "r"(1 << bit));
        }
      }
    }
  }
#endif

#if defined(KOGRAD_CUDA_INTRINSICS) && __CUDA_ARCH__ >= 800
  static constexpr bool has_reductions = true;

  template <class T>
  KOGRAD_FUNCTION static T sum(const T value) {
    return __reduce_add_sync(all, value);
  }
  template <class T>
  KOGRAD_FUNCTION static T min(const T value) {
    return __reduce_min_sync(all, value);
  }
  template <class T>
  KOGRAD_FUNCTION static T max(const T value) {
    return __reduce_max_sync(all, value);
  }
#endif

 private:
  static constexpr unsigned all = 0xffffffffU;
};

#endif

#ifdef KOKKOS_ENABLE_HIP

/// The two warps of a wavefront of 64 may take different branches, as each reads only its own
/// lanes. But a wavefront passes a barrier as one, so all warps must wait at the same call of it.
template <>
struct WarpOf<Kokkos::HIP> : PortableWarp<WarpOf<Kokkos::HIP>> {
  template <class T>
  KOGRAD_FUNCTION static T shuffle(const T value, [[maybe_unused]] const int lane) {
    return KOGRAD_ON_DEVICE(__shfl(value, lane, width), value);
  }
  template <class T>
  KOGRAD_FUNCTION static T shuffle_xor(const T value, [[maybe_unused]] const int lane_bits) {
    return KOGRAD_ON_DEVICE(__shfl_xor(value, lane_bits, width), value);
  }
  KOGRAD_FUNCTION static std::uint32_t ballot(const bool vote) {
    return KOGRAD_ON_DEVICE(static_cast<std::uint32_t>(__ballot(vote) >> (__lane_id() & width)),
                            vote);
  }
  KOGRAD_FUNCTION static void sync() {
#ifdef KOGRAD_GPU_CODE
    // The lanes run in step, so only the compiler must be kept from moving accesses across this.
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#endif
  }
};

#endif

#ifdef KOKKOS_ENABLE_SYCL

/// Kokkos cannot require a size of sub-group for a team kernel, so the build passes
/// `-fsycl-default-sub-group-size=32`.
template <>
struct WarpOf<Kokkos::SYCL> : PortableWarp<WarpOf<Kokkos::SYCL>> {
  static sycl::sub_group group() { return sycl::ext::oneapi::this_work_item::get_sub_group(); }

  template <class T>
  static T shuffle(const T value, const int lane) {
    return sycl::select_from_group(group(), value, lane);
  }
  template <class T>
  static T shuffle_xor(const T value, const int lane_bits) {
    return sycl::permute_group_by_xor(group(), value, lane_bits);
  }
  static std::uint32_t ballot(const bool vote) {
    std::uint32_t lanes = 0;
    sycl::ext::oneapi::group_ballot(group(), vote).extract_bits(lanes);
    return lanes;
  }
  static void sync() { sycl::group_barrier(group()); }
};

#endif

}  // namespace kograd::impl

#undef KOGRAD_ON_DEVICE
