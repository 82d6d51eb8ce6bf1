/// \file
/// A replay for one host thread that reads scattered points in the order of memory, and keeps the
/// totals in `out`. Each segment still meets its points in order, so the bits are those of the
/// SegmentReducer.
#pragma once

#include "scatter/host/plan_slices.hpp"

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter::host {

template <class Rule>
inline constexpr bool has_stream = !is_for_gradient<Rule> && folds(needs<Rule>) &&
                                   std::is_floating_point_v<typename Rule::Total> &&
                                   std::is_same_v<typename Rule::Total, typename Rule::Number>;

template <class Rule>
class PointStream {
  using Number = typename Rule::Number;

 public:
  PointStream(const ScatterProblem& problem, const Replay& replay, const Rule& rule)
      : problem_(problem), replay_(replay), rule_(rule) {}

  /// It needs one packed line, and an `out` of its own. It is of use only if most points lie in
  /// segments that are not cut.
  bool is_suitable() const {
    const plan::Segments& segments = replay_.segments;
    const std::int64_t cut_points =
        segments.levels == 0 ? 0 : segments.pieces[0].count * segments.piece_length(1);
    return 2 * cut_points < segments.point_count && problem_.shape.rank == 1 &&
           problem_.roles[0] == Role::entry && !problem_.hits_only &&
           is_stored_as<Number>(problem_.type) && problem_.indices[0].type == DType::i32 &&
           problem_.value.strides[0] == 1 && problem_.out.slot_strides[0] == 1;
  }

  /// Leaves in `out` the total of each segment.
  void total() const {
    constexpr std::int64_t group = cache_line_bytes / sizeof(Number);
    const auto* const slots = static_cast<const std::int32_t*>(problem_.indices[0].data);
    const auto* const values = static_cast<const Number*>(problem_.value.data);
    auto* const totals = static_cast<Number*>(problem_.out.data);
    const Rule rule = rule_;
    const std::int64_t count = replay_.segments.point_count;
    const auto accumulate = [=](const std::int64_t i) {
      totals[slots[i]] = rule.combine(totals[slots[i]], rule.lift(values[i]));
    };
    std::fill_n(totals, replay_.segments.item_count, rule.identity());
    std::int64_t first = 0;
    for (; first + group + prefetch_points <= count; first += group) {
      request(slots + first, prefetch_bytes);
      request(values + first, prefetch_bytes);
      for (std::int64_t i = first; i < first + group; ++i) {
        prefetch(totals + slots[i + prefetch_points], 0);
        accumulate(i);
      }
    }
    for (; first < count; ++first) {
      accumulate(first);
    }
  }

  /// Turns the totals into results. A segment that is cut is grouped differently, and is left to
  /// `finish_cut(item)`.
  template <class FinishCut>
  void finish(const FinishCut& finish_cut) const {
    const plan::Segments& segments = replay_.segments;
    const auto* const x = static_cast<const Number*>(problem_.x.data);
    auto* const out = static_cast<Number*>(problem_.out.data);
    for (std::int64_t item = 0; item < segments.item_count; ++item) {
      const Span segment = segments.segment(item);
      const std::int64_t key = segments.key(item);
      if (segments.top_level(segment) > 0) {
        finish_cut(item);
      } else {
        out[key] =
            reduce_at_target(rule_, replay_.include_self, x[key * problem_.x.slot_strides[0]],
                             out[key], segment.length());
      }
    }
  }

 private:
  const ScatterProblem& problem_;
  const Replay& replay_;
  const Rule& rule_;
};

}  // namespace kograd::impl::scatter::host
