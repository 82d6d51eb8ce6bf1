/// \file
/// A histogram of a row that a team holds in registers, from which any rank's key can be guessed to
/// within a few ranks. It only aims a search, so no result depends on it.
#pragma once

#include "primitives/atomic.hpp"
#include "primitives/team_group.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl {

template <class Key>
class RankGuide {
 public:
  static constexpr int bins_per_thread = 4;
  static constexpr int max_bins = 512 * bins_per_thread;

  /// The bins are equal steps of value over `core`, which should hold most keys, and three quarters
  /// of its width on each side. `counts` is scratch for a number before them and one for each.
  KOGRAD_FUNCTION RankGuide(const KeyCodec<Key>& codec, const Pair<Key> core, const int threads,
                            std::uint32_t* const counts)
      : codec_(codec), origin_(core.lower), bins_(threads * bins_per_thread), counts_(counts) {
    // An eighth of the width, which cannot overflow.
    const Real<Key> eighth =
        codec.gauge(core.upper, origin_) / 8 - codec.gauge(core.lower, origin_) / 8;
    start_ = codec.gauge(core.lower, origin_) - 6 * eighth;
    bin_width_ = eighth * fast_divide(20, bins_);
  }

  /// Must come a barrier before `count`.
  KOGRAD_FUNCTION static void clear(const int thread, std::uint32_t* const counts) {
    KOGRAD_UNROLL
    for (int i = 0; i <= bins_per_thread; ++i) {
      if (i > 0 || thread == 0) {
        counts[thread * bins_per_thread + i] = 0;
      }
    }
  }

  /// Leaves in `counts[i]` the keys before bin i.
  template <class Team, int Size>
  KOGRAD_FUNCTION void count(const TeamGroup<Team>& group, const int thread,
                             const Key (&keys)[Size]) const {
    const Real<Key> scale = bin_width_ > 0 ? 1 / bin_width_ : 0;
    const auto last = static_cast<float>(bins_ - 1);
    const auto add_all = [&](const auto& gauge) {
      KOGRAD_UNROLL
      for (const Key key : keys) {
        const auto place = static_cast<float>((gauge(key) - start_) * scale);
        fetch_add(counts_ + 1 + static_cast<int>(fmaxf(fminf(place, last), 0)), 1);
      }
    };
    if (is_floating(codec_.type) && codec_.size == sizeof(Key)) {
      // The value itself takes a third of the instructions. NaNs go to the last bin.
      add_all([&](const Key key) { return bit_cast<Real<Key>>(codec_.decode(key)); });
    } else {
      add_all([&](const Key key) { return codec_.gauge(key, origin_); });
    }
    group.sync();
    std::uint32_t* const mine = counts_ + 1 + thread * bins_per_thread;
    std::uint32_t sum = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < bins_per_thread; ++i) {
      sum += mine[i];
    }
    std::uint32_t so_far = group.sum_so_far(sum) - sum;
    KOGRAD_UNROLL
    for (int i = 0; i < bins_per_thread; ++i) {
      so_far += mine[i];
      mine[i] = so_far;
    }
    group.sync();
  }

  /// Any key; usually one with about `rank` keys below it.
  KOGRAD_FUNCTION Key key_near(const int rank) const {
    const auto wanted = static_cast<std::uint32_t>(max(rank, 0));
    int bin = 0;
    KOGRAD_UNROLL
    for (int step = max_bins / 2; step > 0; step /= 2) {
      bin += bin + step < bins_ && counts_[bin + step] <= wanted ? step : 0;
    }
    const auto held = static_cast<int>(counts_[bin + 1] - counts_[bin]);
    const float part = fast_divide(static_cast<int>(wanted - counts_[bin]), max(held, 1));
    return codec_.from_gauge(start_ + (static_cast<float>(bin) + part) * bin_width_, origin_);
  }

 private:
  const KeyCodec<Key>& codec_;
  Key origin_;
  int bins_;
  std::uint32_t* counts_;
  Real<Key> start_;
  Real<Key> bin_width_;
};

}  // namespace kograd::impl
