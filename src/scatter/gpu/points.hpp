/// \file
/// How an elementwise kernel finds its elements. Each thread takes a *strip* of a StridedIndexer's
/// steps.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/league.hpp"
#include "scatter/gpu/indices.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// Some steps of one run, evenly spaced.
struct Strip {
  std::int64_t step;
  int spacing;
  unsigned valid;

  /// The offsets in one operand, whose offset at `step` is `first`.
  template <int Operands>
  KOGRAD_FUNCTION Spaced places(const StridedIndexer<Operands>& indexer, const int operand,
                                const std::int64_t first) const {
    return {first, indexer.run_stride(operand) * spacing};
  }
};

/// Cuts runs into strips. Neighbouring strips interleave, so that a warp's accesses coalesce, and a
/// thread evaluates the indexer only once for all its elements.
class Strips {
 public:
  Strips() = default;

  /// Strips of up to `length` steps. A long run is cut into *bundles* of `max_spacing` of them, a
  /// power of two; a short one is one bundle, with as few strips as it needs.
  Strips(const std::int64_t steps, const std::int64_t run, const int length, const int max_spacing)
      : run_(run), length_(length) {
    const bool is_short = ceil_div(run, length) <= std::int64_t{2} * max_spacing;
    spacing_ = is_short ? static_cast<int>(ceil_div(run, length)) : max_spacing;
    lane_mask_ = is_short ? -1 : max_spacing - 1;
    const std::int64_t bundle = std::int64_t{length} * spacing_;
    last_bundle_ = (run - 1) / bundle * spacing_;
    last_length_ = static_cast<int>((run - last_bundle_ * length) / spacing_);
    longer_lanes_ = static_cast<int>((run - last_bundle_ * length) % spacing_);
    divisor_ = Divisor(last_bundle_ + spacing_);
    count_ = steps / run * divisor_.value();
  }

  /// Numbers the first bundle of every run, then the second, and so on.
  void go_across_runs() {
    if (last_bundle_ > 0) {
      divisor_ = Divisor(count_ / divisor_.value() * spacing_);
      across_shift_ = ceil_log2(spacing_);
    }
  }

  /// Neighbouring strips lie at the same place in each of `runs` consecutive runs.
  void go_side_by_side(const std::int64_t runs) { side_by_side_ = Divisor(runs); }

  KOGRAD_FUNCTION std::int64_t count() const { return count_; }

  /// A `number` past the last gives an empty strip at step 0.
  KOGRAD_FUNCTION Strip operator[](const std::int64_t number) const {
    const bool is_single = side_by_side_.value() == 1;
    const std::int64_t outer = is_single ? number : side_by_side_.quotient(number);
    std::int64_t runs_before = divisor_.quotient(outer);
    std::int64_t in_run = outer - runs_before * divisor_.value();
    if (!is_single) {
      runs_before = number - (outer - runs_before) * side_by_side_.value();
    } else if (across_shift_ >= 0) {
      const std::int64_t bundle = runs_before;
      runs_before = in_run >> across_shift_;
      in_run = (bundle << across_shift_) + (in_run & lane_mask_);
    }
    const int lane = static_cast<int>(in_run) & lane_mask_;
    const int length =
        in_run < last_bundle_ ? length_ : last_length_ + (lane < longer_lanes_ ? 1 : 0);
    if (number >= count_ || length == 0) {
      return {0, spacing_, 0};
    }
    return {runs_before * run_ + (in_run - lane) * length_ + lane, spacing_, (1U << length) - 1};
  }

 private:
  std::int64_t run_ = 1;
  int length_ = 1;
  int spacing_ = 1;
  int lane_mask_ = -1;
  int across_shift_ = -1;
  std::int64_t last_bundle_ = 0;  ///< The number of the first strip of the last bundle.
  /// The length of that bundle's strips. The first `longer_lanes_` have one step more.
  int last_length_ = 1;
  int longer_lanes_ = 0;
  Divisor divisor_;
  Divisor side_by_side_;
  std::int64_t count_ = 0;
};

/// The points of a problem, for up to four operands. The indices move the first.
struct Points {
  static constexpr int operands = 4;

  struct Coordinates {
    TypedData index;
    std::int64_t extent;
    std::int64_t slot_stride;
  };

  StridedIndexer<operands + max_rank> indexer;  ///< The operands, then the indices.
  int index_count;
  Coordinates indices[max_rank];
  bool runs_in_slices;  ///< No index moves along a run.

  bool is_any_index_moving() const {
    for (int number = 0; number < index_count; ++number) {
      if (indexer.run_stride(operands + number) != 0) {
        return true;
      }
    }
    return false;
  }

  /// The offsets of a strip's elements.
  class Cursor {
   public:
    KOGRAD_FUNCTION Cursor(const Points& points, const Strip& strip)
        : points_(points), strip_(strip), first_(points.indexer(strip.step)) {}

    KOGRAD_FUNCTION Spaced operator[](const int operand) const {
      return strip_.places(points_.indexer, operand, first_[operand]);
    }

    /// Finds the offsets in the first operand, which the indices move.
    KOGRAD_FUNCTION void find_targets(std::int64_t (&targets)[batch_length],
                                      const IndexGuard& guard) const {
      const Spaced bases = (*this)[0];
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        targets[k] = bases[k];
      }
      add_slots(targets, strip_.valid, guard);
    }

    /// Does the same in fewer instructions. \pre `runs_in_slices`
    KOGRAD_FUNCTION Spaced find_slice(const IndexGuard& guard) const {
      std::int64_t first[1] = {first_[0]};
      add_slots(first, strip_.valid & 1, guard);
      return strip_.places(points_.indexer, 0, first[0]);
    }

   private:
    template <int N>
    KOGRAD_FUNCTION void add_slots(std::int64_t (&targets)[N], const unsigned valid,
                                   const IndexGuard& guard) const {
      KOGRAD_NO_UNROLL
      for (int number = 0; number < points_.index_count; ++number) {
        const Coordinates& axis = points_.indices[number];
        const int operand = operands + number;
        const Spaced places = strip_.places(
            points_.indexer, operand,
            number == 0 ? first_[operands] : points_.indexer.offset(strip_.step, operand));
        std::int64_t slots[N];
        load_slots(slots, axis.index, places, valid, axis.extent, guard);
        KOGRAD_UNROLL
        for (int k = 0; k < N; ++k) {
          targets[k] += slots[k] * axis.slot_stride;
        }
      }
    }

    const Points& points_;
    Strip strip_;
    Offsets<operands + max_rank> first_;
  };
};

}  // namespace kograd::impl::scatter::gpu
