/// \file
/// Counts and lists the true elements of masks, or moves their targets without a list.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/host/step.hpp"

#include <cstdint>
#include <vector>

namespace kograd::impl::scatter::host {

std::int64_t count_true(const Step& step, const Tensor& mask);

/// A MaskList whose true elements are counted, and not yet listed.
class CountedMask {
 public:
  CountedMask(const Step& step, const MaskList& list);

  std::int64_t total() const { return starts_.back(); }
  bool is_total_right() const {
    return total() == list_.count || (list_.may_stretch && total() == 1);
  }

  /// They are zeros unless the total is right.
  void write_lists() const;

  /// Whether a `gather` or `scatter` only moves single elements to or from the true places, and
  /// these are so many that a list would cost more than a pass over all.
  bool can_stand_in_for_list(const ScatterProblem& problem) const;

  /// Runs such a step.
  void gather(const ScatterProblem& problem) const;
  void scatter(const ScatterProblem& problem) const;

 private:
  /// Calls `visit(mask, positions, entries)` for each block of the mask. `entries` are the numbers
  /// of its true elements.
  template <class Visit>
  void for_each_block(const char* label, const Visit& visit) const;

  const Step& step_;
  MaskList list_;
  std::vector<std::int64_t> starts_;  ///< The true elements before each chunk, and in all.
};

}  // namespace kograd::impl::scatter::host
