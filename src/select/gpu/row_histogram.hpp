/// \file
/// A histogram in shared memory, of a row that a warp or a team holds in registers. For any rank it
/// gives a range of keys that holds the rank, and usually few other keys.
#pragma once

#include "primitives/atomic.hpp"
#include "select/gpu/key_bins.hpp"
#include "select/gpu/tuning.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The greatest power of two that is at most `limit`.
constexpr int power_of_two_in(const int limit) {
  int power = 1;
  while (2 * power <= limit) {
    power *= 2;
  }
  return power;
}

/// The least and the greatest value of a sample that some lanes hold.
/// \pre NaNs have `missing_key`.
template <class Lanes, class Key, int Size>
KOGRAD_FUNCTION Pair<Key> extremes_of(const Lanes& lanes, const KeyCodec<Key>& codec,
                                      const Key (&sample)[Size]) {
  Pair<Key> ends{codec.greatest, codec.least};
  KOGRAD_UNROLL
  for (const Key key : sample) {
    ends = {min(ends.lower, key), key == missing_key<Key>() ? ends.upper : max(ends.upper, key)};
  }
  const Key least = lanes.min(ends.lower);
  return {least, max(least, lanes.max(ends.upper))};
}

/// Compares about 32 pairs of the numbers that a warp holds. Returns how many are equal and not
/// missing.
template <class Lanes, class Number, int Size>
KOGRAD_FUNCTION int count_equal_pairs(const Lanes& lanes, const Number (&numbers)[Size]) {
  int pairs = 0;
  Number last = lanes.from_lane(numbers[Size - 1], (lanes.lane() + 1) % Lanes::width);
  KOGRAD_UNROLL
  for (const Number number : numbers) {
    pairs += lanes.count(number == last && number != missing_key<Number>());
    last = number;
  }
  return pairs;
}

template <class Key, int MaxThreads>
class RowHistogram {
 public:
  static constexpr int bins_per_thread = tuning::bins_per_thread(MaxThreads);

  struct alignas(16) FourBins {
    std::uint32_t counts[4];
  };

  /// The bins that one thread clears and sums up.
  struct ThreadBins {
    FourBins fours[bins_per_thread / 4];
  };

  /// Places the bins by a sample that the first warp holds. \pre NaNs have `missing_key`.
  template <class Lanes, int Size>
  KOGRAD_FUNCTION static KeyBins<Key> place_bins(const Lanes& lanes, const KeyCodec<Key>& codec,
                                                 const Key (&sample)[Size], const int threads) {
    return {codec, extremes_of(lanes, codec, sample), threads * bins_per_thread};
  }

  /// `scratch` has one entry for each thread, which that thread must have cleared before the last
  /// barrier.
  KOGRAD_FUNCTION RowHistogram(const KeyCodec<Key>& codec, const KeyBins<Key>& bins,
                               const int threads, ThreadBins* const scratch)
      : codec_(codec), size_(threads * bins_per_thread), bins_(bins), scratch_(scratch) {}

  /// Counts the keys, and replaces the counts by their inclusive prefix sums.
  /// \pre NaNs have `missing_key`.
  template <class Group, int Size>
  KOGRAD_FUNCTION void count(const Group& group, const int thread, const Key (&keys)[Size]) const {
    bins_.for_each_bin(keys, [&](const int bin) { fetch_add(counts() + bin, 1); });
    group.sync();
    ThreadBins& mine = scratch_[thread];
    std::uint32_t sum = 0;
    KOGRAD_UNROLL
    for (const FourBins four : mine.fours) {
      sum += four.counts[0] + four.counts[1] + four.counts[2] + four.counts[3];
    }
    std::uint32_t so_far = group.sum_so_far(sum) - sum;
    // This makes the compiler read the counts again, as the keys leave no registers to keep them
    // in.
    group.lanes().sync();
    KOGRAD_UNROLL
    for (FourBins& stored : mine.fours) {
      FourBins four = stored;
      KOGRAD_UNROLL
      for (std::uint32_t& count : four.counts) {
        count = so_far += count;
      }
      stored = four;
    }
    group.sync();
  }

  /// The range from the bin of the lower rank to that of the upper, in a row with `values` values.
  /// All lanes of a warp must pass the same ranks.
  template <class Lanes>
  KOGRAD_FUNCTION KeyRange<Key> around(const Lanes& lanes, const Pair<int> ranks,
                                       const int values) const {
    const KeyRange<Key> mine = bin_with(lanes.leads() ? ranks.lower : ranks.upper, values);
    return {{lanes.from_lane(mine.keys.lower, 0), lanes.from_lane(mine.keys.upper, 1)},
            lanes.from_lane(mine.before, 0),
            lanes.from_lane(mine.end, 1)};
  }

 private:
  static constexpr int max_span = power_of_two_in(MaxThreads * bins_per_thread);

  KOGRAD_FUNCTION std::uint32_t* counts() const {
    return reinterpret_cast<std::uint32_t*>(scratch_);
  }

  KOGRAD_FUNCTION KeyRange<Key> bin_with(const int rank, const int values) const {
    const auto up_to = [&](const int bin) { return static_cast<int>(counts()[bin]); };
    // A binary search. Its first step leaves a power of two of bins, and the others stay inside
    // those.
    const int span = 1 << highest_bit(size_);
    int bin = span < size_ && up_to(size_ - span - 1) <= rank ? size_ - span : 0;
    KOGRAD_UNROLL
    for (int step = max_span / 2; step > 0; step /= 2) {
      if (step < span) {
        count_if(up_to(bin + step - 1) <= rank, bin, step);
      }
    }
    return {bins_.keys_of(codec_, bin), bin == 0 ? 0 : up_to(bin - 1), min(up_to(bin), values)};
  }

  const KeyCodec<Key>& codec_;
  int size_;
  KeyBins<Key> bins_;
  ThreadBins* scratch_;
};

}  // namespace kograd::impl::select::gpu
