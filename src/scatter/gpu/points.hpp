/// \file
/// How kernels that stream points find their elements: each thread takes a strip of a walk.
#pragma once

#include "core/walk.hpp"
#include "scatter/gpu/batch.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

/// Some steps of one run, evenly spaced.
struct Strip {
  std::int64_t step;
  int spacing_bits;
  unsigned valid;

  /// Of one operand of the walk, whose offset at `step` is `first`.
  template <int Operands>
  KOGRAD_FUNCTION Spaced places(const Walk<Operands>& walk, const int operand,
                                const std::int64_t first) const {
    return {first, walk.run_stride(operand) * (1 << spacing_bits)};
  }
};

/// Cuts runs into strips. Neighbouring strips interleave, so that a warp's accesses coalesce, and
/// a thread decodes the walk only once for all its elements.
class Strips {
 public:
  Strips() = default;

  /// Strips of up to `length` steps, interleaved by up to `max_spacing`, a power of two.
  Strips(const std::int64_t steps, const std::int64_t run, const int length, const int max_spacing)
      : run_(run),
        length_(length),
        spacing_bits_(ceil_log2(min<std::int64_t>(ceil_div(run, length), max_spacing))),
        bundles_(ceil_div(run, length << spacing_bits_)),
        count_((steps / run * bundles_.value()) << spacing_bits_) {}

  KOGRAD_FUNCTION std::int64_t count() const { return count_; }

  /// A `number` past the last gives an empty strip at step 0.
  KOGRAD_FUNCTION Strip operator[](const std::int64_t number) const {
    const std::int64_t bundle = number >> spacing_bits_;
    const std::int64_t runs_before = bundles_.quotient(bundle);
    const std::int64_t first = (bundle - runs_before * bundles_.value()) * (length_ << spacing_bits_) +
                               (number & ((1 << spacing_bits_) - 1));
    if (number >= count_ || first >= run_) {
      return {0, 0, 0};
    }
    const auto length = min<std::int64_t>(((run_ - first - 1) >> spacing_bits_) + 1, length_);
    return {runs_before * run_ + first, spacing_bits_, (1U << length) - 1};
  }

 private:
  std::int64_t run_ = 1;
  int length_ = 1;
  int spacing_bits_ = 0;
  Divisor bundles_;
  std::int64_t count_ = 0;
};

/// The points of a problem, for up to four operands. The indices move the first.
struct Points {
  static constexpr int operands = 4;

  struct Coordinates {
    Data index;
    std::int64_t extent;
    std::int64_t slot_stride;
  };

  Walk<operands + max_rank> walk;  ///< The operands, then the indices.
  int index_count;
  Coordinates indices[max_rank];

  /// The offsets of a strip's elements.
  class Cursor {
   public:
    KOGRAD_FUNCTION Cursor(const Points& points, const Strip& strip)
        : points_(points), strip_(strip), first_(points.walk(strip.step)) {}

    KOGRAD_FUNCTION Spaced operator[](const int operand) const {
      return strip_.places(points_.walk, operand, first_[operand]);
    }

    /// Of the first operand, with the slots.
    KOGRAD_FUNCTION void find_targets(std::int64_t (&targets)[batch_length], const unsigned valid,
                                      const Guard& guard) const {
      const Spaced bases = (*this)[0];
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        targets[k] = bases[k];
      }
      KOGRAD_NO_UNROLL
      for (int number = 0; number < points_.index_count; ++number) {
        const Coordinates& axis = points_.indices[number];
        const int operand = operands + number;
        const Spaced places = strip_.places(
            points_.walk, operand,
            number == 0 ? first_[operands] : points_.walk.offset(strip_.step, operand));
        if (places.step == 0) {
          add_slots<1>(targets, axis, places, valid != 0 ? 1 : 0, guard);
        } else {
          add_slots<batch_length>(targets, axis, places, valid, guard);
        }
      }
    }

   private:
    template <int N>
    KOGRAD_FUNCTION static void add_slots(std::int64_t (&targets)[batch_length],
                                          const Coordinates& axis, const Spaced places,
                                          const unsigned valid, const Guard& guard) {
      std::int64_t slots[N];
      load_slots(slots, axis.index, places, valid, axis.extent, guard);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        targets[k] += slots[k % N] * axis.slot_stride;
      }
    }

    const Points& points_;
    Strip strip_;
    Offsets<operands + max_rank> first_;
  };
};

/// A kernel's share of the device: one thread for each of some number of things.
struct Threads {
  std::int64_t teams;
  int team_size;

  static Threads for_each_of(const std::int64_t count, const int team_size) {
    return {ceil_div(count, team_size), team_size};
  }
};

template <class Team>
KOGRAD_FUNCTION std::int64_t thread_number(const Team& team) {
  return team.number() * team.size() + team.rank();
}

}  // namespace kograd::impl::gpu
