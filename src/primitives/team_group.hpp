/// \file
/// Reductions and scans over a whole team, as CUB's block collectives are.
#pragma once

#include "primitives/lane_group.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// The shared memory of a TeamGroup, which is two halves with 8 bytes for each of 32 warps.
inline constexpr std::size_t team_group_scratch_bytes = 512;

/// A whole team with the interface of a LaneGroup. The team is any number of warps up to
/// `max_warps`, and all its threads must make each call. A reduction costs one barrier.
template <class Team>
class TeamGroup {
 public:
  using Lanes = LaneGroup<typename Team::Warp>;

  static constexpr int max_warps = 32;
  static constexpr std::size_t scratch_bytes = team_group_scratch_bytes;

  KOGRAD_FUNCTION TeamGroup(const Team& team, std::byte* const scratch)
      : team_(team), lanes_(team.rank()), scratch_(scratch) {}

  KOGRAD_FUNCTION const Lanes& lanes() const { return lanes_; }
  KOGRAD_FUNCTION int warp() const { return team_.rank() / Lanes::width; }
  KOGRAD_FUNCTION bool leads() const { return team_.rank() == 0; }
  KOGRAD_FUNCTION void sync() const { team_.barrier(); }

  /// \pre All threads vote alike, as they do about the one row that they share.
  KOGRAD_FUNCTION static bool any(const bool vote) { return vote; }

  template <class T>
  KOGRAD_FUNCTION T sum(const T value) const {
    return over_warps(
        lanes_.sum(value), warps(), T{0}, [](T a, T b) { return a + b; },
        [&](const T part) { return lanes_.sum(part); });
  }

  template <class T>
  KOGRAD_FUNCTION T min(const T value) const {
    return over_warps(
        lanes_.min(value), warps(), value, [](T a, T b) { return impl::min(a, b); },
        [&](const T part) { return lanes_.min(part); });
  }

  template <class T>
  KOGRAD_FUNCTION T max(const T value) const {
    return ~min(~value);
  }

  template <class T>
  KOGRAD_FUNCTION T sum_so_far(const T value) const {
    const T in_warp = lanes_.sum_so_far(value);
    return in_warp + over_warps(
                         lanes_.from_last(in_warp), warp(), T{0}, [](T a, T b) { return a + b; },
                         [&](const T part) { return lanes_.sum(part); });
  }

 private:
  KOGRAD_FUNCTION int warps() const { return team_.size() / Lanes::width; }

  /// Combines `of_warp` of the first `count` warps. Two halves of the scratch take turns, so a
  /// warp may run ahead into the next reduction while another still reads this one.
  template <class T, class Combine, class Reduce>
  KOGRAD_FUNCTION T over_warps(const T of_warp, const int count, T part, const Combine& combine,
                               const Reduce& reduce) const {
    half_ ^= scratch_bytes / 2;
    T* const parts = reinterpret_cast<T*>(scratch_ + half_);
    if (lanes_.leads()) {
      parts[warp()] = of_warp;
    }
    team_.barrier();
    KOGRAD_UNROLL
    for (int i = 0; i < max_warps / Lanes::width; ++i) {
      if (i * Lanes::width + lanes_.lane() < count) {
        part = combine(part, parts[i * Lanes::width + lanes_.lane()]);
      }
    }
    return reduce(part);
  }

  const Team& team_;
  Lanes lanes_;
  std::byte* scratch_;
  mutable int half_ = 0;
};

}  // namespace kograd::impl
