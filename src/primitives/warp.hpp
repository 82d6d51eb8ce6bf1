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
  KOGRAD_FUNCTION static std::uint32_t match(std::uint32_t /*value*/, int /*bits*/) { return 1; }
  KOGRAD_FUNCTION static void sync() {}
};

#ifdef __CUDACC__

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
  /// The lanes that pass the same `value`, which is below 2^`bits`, and `bits` at most 14.
  KOGRAD_FUNCTION static std::uint32_t match(const std::uint32_t value, const int bits) {
#if defined(KOGRAD_HW_MATCH) && defined(__CUDA_ARCH__)
    return __match_any_sync(all, value);
#endif
    std::uint32_t lanes = all;
    if (bits > 0) {
      lanes = match_bits<0, 4>(value);
    }
    if (bits > 4) {
      lanes &= match_bits<4, 8>(value);
    }
    if (bits > 8) {
      lanes &= match_bits<8, 10>(value);
    }
    if (bits > 10) {
      lanes &= match_bits<10, 12>(value);
    }
    if (bits > 12) {
      lanes &= match_bits<12, 14>(value);
    }
    return lanes;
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

  template <int First, int End>
  KOGRAD_FUNCTION static std::uint32_t match_bits(const std::uint32_t value) {
    std::uint32_t lanes = all;
    for (int bit = First; bit < End; ++bit) {
      const bool is_set = (value & (1U << bit)) != 0;
      const std::uint32_t votes = ballot(is_set);
      lanes &= is_set ? votes : ~votes;
    }
    return lanes;
  }
};

#undef KOGRAD_ON_DEVICE

#endif

}  // namespace kograd::impl
