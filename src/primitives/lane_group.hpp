/// \file
/// Reductions and scans over some lanes of a warp. Every lane of the warp must make each call,
/// so branches around them test `any`, which spans the warp.
#pragma once

#include "primitives/scalar.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

/// `Width` neighbouring lanes. With a `period`, a power of two, they act as that many interleaved
/// groups: lanes combine only with those that are a multiple of `period` away.
template <class Warp, int Width = Warp::width>
class LaneGroup {
  static_assert(Width <= Warp::width && (Width & (Width - 1)) == 0);

 public:
  using Lanes = LaneGroup;  ///< As in TeamGroup: the part of the group that is in one warp.

  static constexpr int width = Width;

  KOGRAD_FUNCTION explicit LaneGroup(const int team_rank, const int period = 1)
      : warp_lane_(team_rank & (Warp::width - 1)), period_(period) {}

  KOGRAD_FUNCTION const Lanes& lanes() const { return *this; }
  KOGRAD_FUNCTION static int warp() { return 0; }

  KOGRAD_FUNCTION int lane() const { return warp_lane_ & (Width - 1); }
  KOGRAD_FUNCTION bool leads() const { return lane() < period_; }
  KOGRAD_FUNCTION bool is_last() const { return lane() + period_ >= Width; }

  /// The votes of the whole warp.
  KOGRAD_FUNCTION static int count(const bool vote) { return popcount(Warp::ballot(vote)); }
  KOGRAD_FUNCTION static bool any(const bool vote) { return Warp::ballot(vote) != 0; }
  KOGRAD_FUNCTION static void sync() { Warp::sync(); }

  template <class T>
  KOGRAD_FUNCTION T from_lane(const T value, const int lane) const {
    return Warp::shuffle(value, (warp_lane_ & ~(Width - 1)) | lane);
  }

  /// The value of the last lane that this one combines with.
  template <class T>
  KOGRAD_FUNCTION T from_last(const T value) const {
    return from_lane(value, (lane() | -period_) & (Width - 1));
  }

  template <class T>
  KOGRAD_FUNCTION static T from_partner(const T value, const int lane_bits) {
    return Warp::shuffle_xor(value, lane_bits);
  }

  template <class T>
  KOGRAD_FUNCTION T sum(const T value) const {
    if constexpr (is_native<T>) {
      if (period_ == 1) {
        return Warp::sum(value);
      }
    }
    return reduce(value, [](const T a, const T b) { return a + b; });
  }

  template <class T>
  KOGRAD_FUNCTION T min(const T value) const {
    if constexpr (is_native<T>) {
      if (period_ == 1) {
        return Warp::min(value);
      }
    } else if constexpr (is_native<std::uint32_t>) {
      if (period_ == 1) {
        using Half = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;
        const auto mine = static_cast<Half>(value >> 32);
        const Half upper = Warp::min(mine);
        const std::uint32_t lower =
            Warp::min(mine == upper ? static_cast<std::uint32_t>(value) : ~0U);
        return static_cast<T>((static_cast<std::uint64_t>(upper) << 32) | lower);
      }
    }
    return reduce(value, [](const T a, const T b) { return impl::min(a, b); });
  }

  template <class T>
  KOGRAD_FUNCTION T max(const T value) const {
    if constexpr (is_native<T>) {
      if (period_ == 1) {
        return Warp::max(value);
      }
    } else if constexpr (is_native<std::uint32_t>) {
      if (period_ == 1) {
        return ~min(~value);
      }
    }
    return reduce(value, [](const T a, const T b) { return impl::max(a, b); });
  }

  /// The sum over this lane and those before it.
  template <class T>
  KOGRAD_FUNCTION T sum_so_far(T value) const {
    KOGRAD_UNROLL
    for (int gap = 1; gap < Width; gap *= 2) {
      if (gap >= period_) {
        const T before = Warp::shuffle(value, (warp_lane_ - gap) & (Warp::width - 1));
        value += lane() >= gap ? before : 0;
      }
    }
    return value;
  }

 private:
  template <class T>
  static constexpr bool is_native = Warp::has_reductions&& Width == Warp::width && sizeof(T) == 4;

  template <class T, class Combine>
  KOGRAD_FUNCTION T reduce(T value, const Combine& combine) const {
    KOGRAD_UNROLL
    for (int bits = Width / 2; bits > 0; bits /= 2) {
      if (bits >= period_) {
        value = combine(value, Warp::shuffle_xor(value, bits));
      }
    }
    return value;
  }

  int warp_lane_;
  int period_;
};

}  // namespace kograd::impl
