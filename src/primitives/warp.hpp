/// \file
/// Warps: threads of a team that exchange values without a barrier. Every lane of a warp must make
/// each of these calls together. Kernels use them through LaneGroup.
#pragma once

#include <kograd/impl/macros.hpp>

#include <cstdint>

namespace kograd::impl {

/// The portable warp, for hosts and for GPUs without their own.
struct SingleLane {
  static constexpr int width = 1;
  static constexpr bool has_reductions = false;

  template <class T>
  KOGRAD_FUNCTION static T shuffle(const T value, int /*lane*/) {
    return value;
  }
  template <class T>
  KOGRAD_FUNCTION static T shuffle_xor(const T value, int /*lane_bits*/) {
    return value;
  }
  KOGRAD_FUNCTION static std::uint32_t ballot(const bool vote) { return vote ? 1 : 0; }
  template <int N>
  KOGRAD_FUNCTION static void match(const int (&/*values*/)[N], int /*bits*/,
                                    std::uint32_t (&lanes)[N]) {
    for (std::uint32_t& only : lanes) {
      only &= 1;
    }
  }
  KOGRAD_FUNCTION static void sync() {}
};

#if defined(__CUDACC__) && !defined(KOGRAD_NO_INTRINSICS)

#ifdef __CUDA_ARCH__
#define KOGRAD_ON_DEVICE(call, on_host) call
#else
#define KOGRAD_ON_DEVICE(call, on_host) on_host  // Compiled, but never run.
#endif

struct CudaWarp {
  static constexpr int width = 32;
  static constexpr bool has_reductions = true;  ///< `sum`, `min` and `max` of 32-bit integers.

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
  /// Removes from each of `lanes` those whose value differs from this lane's. The values are below
  /// 2^`bits`, and `bits` is at most 14.
  template <int N>
  KOGRAD_FUNCTION static void match(const int (&values)[N], const int bits,
                                    std::uint32_t (&lanes)[N]) {
    match_bits<0, 4>(values, bits, lanes);
    match_bits<4, 8>(values, bits, lanes);
    match_bits<8, 10>(values, bits, lanes);
    match_bits<10, 12>(values, bits, lanes);
    match_bits<12, 14>(values, bits, lanes);
  }
  /// Orders the lanes' accesses to scratch.
  KOGRAD_FUNCTION static void sync() { KOGRAD_ON_DEVICE(__syncwarp(), ); }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define KOGRAD_REDUCE(instruction, combined) value = instruction(all, value)
#else
#define KOGRAD_REDUCE(instruction, combined)        \
  for (int bits = width / 2; bits > 0; bits /= 2) { \
    const T other = shuffle_xor(value, bits);       \
    value = combined;                               \
  }
#endif
  template <class T>
  KOGRAD_FUNCTION static T sum(T value) {
    KOGRAD_REDUCE(__reduce_add_sync, value + other);
    return value;
  }
  template <class T>
  KOGRAD_FUNCTION static T min(T value) {
    KOGRAD_REDUCE(__reduce_min_sync, other < value ? other : value);
    return value;
  }
  template <class T>
  KOGRAD_FUNCTION static T max(T value) {
    KOGRAD_REDUCE(__reduce_max_sync, other > value ? other : value);
    return value;
  }
#undef KOGRAD_REDUCE

 private:
  static constexpr unsigned all = 0xffffffffU;

  /// One vote for each bit. From C++, nvcc spends six instructions on each, against three.
  template <int First, int End, int N>
  KOGRAD_FUNCTION static void match_bits([[maybe_unused]] const int (&values)[N],
                                         [[maybe_unused]] const int bits,
                                         [[maybe_unused]] std::uint32_t (&lanes)[N]) {
#ifdef __CUDA_ARCH__
    if (bits > First) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
#pragma unroll
        for (int bit = First; bit < End; ++bit) {
          asm volatile(
              "{ .reg .pred p; .reg .b32 b; and.b32 b, %1, %2; setp.ne.u32 p, b, 0;"
              "  vote.sync.ballot.b32 b, p, -1; @!p not.b32 b, b; and.b32 %0, %0, b; }"
              : "+r"(lanes[k])
              : "r"(values[k]), "r"(1 << bit));
        }
      }
    }
#endif
  }
};

#undef KOGRAD_ON_DEVICE

#endif

}  // namespace kograd::impl
