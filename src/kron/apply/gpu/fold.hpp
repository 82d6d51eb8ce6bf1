/// \file
/// The kernel of the Folds of one step.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>

namespace kograd::impl::kron_apply::gpu {

/// A team takes `width` entries of a fold, and its threads share the parts of each.
template <class Number>
struct FoldParts {
  static constexpr int max_threads = max_team_size;
  static constexpr int min_teams = 4;
  static constexpr int batch = parts_per_thread;  ///< Loads in flight.

  Fold folds[max_gradient_factors];
  std::int64_t teams_per_fold;
  int width;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const shares = reinterpret_cast<WideSum<Number>*>(team.scratch());
    const Fold& fold = folds[team.number() / teams_per_fold];
    const std::int64_t entry = team.number() % teams_per_fold * width + team.rank() % width;
    const bool is_inside = entry < fold.entries.size;
    const int sharers = team.size() / width;
    WideSum<Number> sum;
    const std::int64_t count = is_inside ? fold.count : 0;
    KOGRAD_NO_UNROLL
    for (std::int64_t first = team.rank() / width; first < count; first += batch * sharers) {
      Number terms[batch];
      KOGRAD_UNROLL
      for (int n = 0; n < batch; ++n) {
        const std::int64_t part = first + n * sharers;
        terms[n] = part < count ? static_cast<const Number*>(fold.parts)[part * fold.pitch + entry]
                                : Number{};
      }
      KOGRAD_UNROLL
      for (const Number term : terms) {
        sum.add(term);
      }
    }
    shares[team.rank()] = sum;
    team.barrier();
    if (is_inside && team.rank() < width) {
      for (int other = team.rank() + width; other < team.size(); other += width) {
        sum.re += shares[other].re;
        sum.im += shares[other].im;
      }
      sum.store(fold, entry);
    }
  }
};

}  // namespace kograd::impl::kron_apply::gpu
