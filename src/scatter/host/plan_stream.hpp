/// \file
/// A replay for one host thread that reads scattered points in the order of memory, and keeps their
/// totals in the workspace. Each segment still meets its points in order, so the bits are those of
/// the SegmentReducer.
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
  /// It needs one line of narrow slices, and an item for each target. It is of use only if most
  /// points lie in segments that are not cut.
  static bool is_suitable(const ScatterProblem& problem, const plan::Segments& segments) {
    const std::int64_t cut_points =
        segments.levels == 0 ? 0 : segments.pieces[0].count * segments.piece_length(1);
    const std::int64_t width = problem.count(Role::slice);
    return 2 * cut_points < segments.point_count && problem.count(Role::line) == 1 &&
           problem.shape.rank == (width > 1 ? 2 : 1) && width <= narrow_row &&
           segments.item_count == problem.slot_count() && is_stored_as<Number>(problem.type) &&
           problem.indices[0].type == DType::i32;
  }

  static std::size_t bytes_of_totals(const ScatterProblem& problem) {
    return round_up(problem.target_count() * sizeof(Number), cache_line_bytes);
  }

  PointStream(const ScatterProblem& problem, const Replay& replay, const Rule& rule,
              std::byte* const totals)
      : problem_(problem),
        replay_(replay),
        rule_(rule),
        totals_(reinterpret_cast<Number*>(totals)) {}

  /// A segment that is cut is grouped differently, and is left to `finish_cut(item)`.
  template <int Width = narrow_row, class FinishCut>
  void run(const FinishCut& finish_cut) const {
    if constexpr (Width > 1) {
      if (replay_.slice.size < Width) {
        run<Width - 1>(finish_cut);
        return;
      }
    }
    total<Width>();
    finish<Width>(finish_cut);
  }

 private:
  /// Finds the total of each segment.
  template <int Width>
  void total() const {
    constexpr std::int64_t group = cache_line_bytes / sizeof(Number) / Width;
    const auto* const slots = static_cast<const std::int32_t*>(problem_.indices[0].data);
    const std::byte* const values = replay_.data[operand::value].bytes;
    const std::int64_t stride = replay_.points.run_stride(0);
    const std::int64_t step = replay_.slice.run_stride(operand::value);
    const std::int64_t count = replay_.segments.point_count;
    const auto totals_of = [slots, totals = totals_](const std::int64_t i) {
      return totals + std::int64_t{slots[i]} * Width;
    };
    const auto accumulate = [=, rule = rule_](const std::int64_t i) {
      Number* const totals = totals_of(i);
      for (int k = 0; k < Width; ++k) {
        const Number value = *reinterpret_cast<const Number*>(values + i * stride + k * step);
        totals[k] = rule.combine(totals[k], rule.lift(value));
      }
    };
    std::fill_n(totals_, problem_.target_count(), rule_.identity());
    std::int64_t first = 0;
    for (; first + group + prefetch_points <= count; first += group) {
      request(slots + first, prefetch_bytes);
      request(values, first * stride + prefetch_bytes);
      for (std::int64_t i = first; i < first + group; ++i) {
        prefetch(totals_of(i + prefetch_points), 0);
        if constexpr (Width > 1) {
          prefetch(totals_of(i + prefetch_points) + Width - 1, 0);
        }
        accumulate(i);
      }
    }
    for (; first < count; ++first) {
      accumulate(first);
    }
  }

  /// Turns the totals into results.
  template <int Width, class FinishCut>
  void finish(const FinishCut& finish_cut) const {
    const plan::Segments& segments = replay_.segments;
    const auto element = [this](const int of, const std::int64_t key, const int k) -> Number& {
      return element_at<Number>(replay_.data[of].bytes, key * replay_.targets.run_stride(of) +
                                                            k * replay_.slice.run_stride(of));
    };
    for (std::int64_t item = 0; item < segments.item_count; ++item) {
      const Span segment = segments.segment(item);
      const std::int64_t key = segments.key(item);
      if (segments.top_level(segment) > 0) {
        finish_cut(item);
      } else if (segment.length() > 0 || !replay_.hits_only) {
        for (int k = 0; k < Width; ++k) {
          element(operand::out, key, k) =
              reduce_at_target(rule_, replay_.include_self, element(operand::x, key, k),
                               totals_[key * Width + k], segment.length());
        }
      }
    }
  }

  const ScatterProblem& problem_;
  const Replay& replay_;
  const Rule& rule_;
  Number* totals_;
};

}  // namespace kograd::impl::scatter::host
