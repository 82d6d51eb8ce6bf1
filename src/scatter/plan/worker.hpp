/// \file
/// The segmented reduce of a replay, which all backends share. It must be compiled without fused
/// multiply-adds. A backend gives it a view of some elements of a slice, which has
///
///     capacity, count(), step()           how many there are, and where in the slice they start
///     read(numbers, operand, offset)      loads those of the target or the point at this offset
///     write(numbers, operand, offset)     stores or adds them
///     for_each_value<Number>(span, visit) calls `visit(values)` for each point, in order
///     prefetch_point(operand, position)   hints that the points from here on are next
#pragma once

#include "scatter/plan/replay.hpp"

#include <cstdint>

namespace kograd::impl::scatter::plan {

KOGRAD_FUNCTION std::int64_t offset_of_point(const Replay& replay, const int of,
                                             const std::int64_t position) {
  const std::int64_t ordinal = replay.segments.ordinals[position];
  return replay.points.rank == 1 ? ordinal * replay.points.run_stride(of - operand::value)
                                 : replay.points.offset(ordinal, of - operand::value);
}

/// The base of all views of a slice. It knows where in the slice the view starts.
class SliceView {
 public:
  KOGRAD_FUNCTION SliceView(const Replay& replay, const std::int64_t step)
      : replay_(replay), step_(step), in_slice_(replay.slice(step)) {}

  KOGRAD_FUNCTION std::int64_t step() const { return step_; }
  KOGRAD_FUNCTION std::byte* start_of(const int of) const {
    return replay_.data[of].bytes + in_slice_[of];
  }

 protected:
  KOGRAD_FUNCTION const Replay& replay() const { return replay_; }

  KOGRAD_FUNCTION Spaced places(const int of, const std::int64_t offset) const {
    return {in_slice_[of] + offset, replay_.slice.run_stride(of)};
  }

  /// Whether ordinals have 32 bits, and their values are evenly spaced.
  KOGRAD_FUNCTION bool are_values_plain() const {
    return replay_.segments.ordinals.size == 4 && replay_.points.rank == 1;
  }

 private:
  const Replay& replay_;
  std::int64_t step_;
  Offsets<operand::count> in_slice_;
};

/// A view of a fixed number of consecutive elements.
template <int Count>
class FixedSliceView : public SliceView {
 public:
  static constexpr int capacity = Count;

  KOGRAD_FUNCTION FixedSliceView(const Replay& replay, const std::int64_t step)
      : SliceView(replay, step) {}

  KOGRAD_FUNCTION static constexpr int count() { return Count; }

  template <class Number>
  KOGRAD_FUNCTION void read(Number (&numbers)[Count], const int of,
                            const std::int64_t offset) const {
    load(numbers, replay().data[of], places(of, offset), all_valid);
  }

  template <class Number>
  KOGRAD_FUNCTION void write(Number (&numbers)[Count], const int of,
                             const std::int64_t offset) const {
    store_or_add(numbers, replay().data[of], places(of, offset), all_valid);
  }
};

template <class Rule, class Slice>
class SegmentReducer {
 public:
  KOGRAD_FUNCTION SegmentReducer(const Replay& replay, const Rule& rule, const Slice& slice)
      : replay_(replay), segments_(replay.segments), rule_(rule), slice_(slice) {}

  KOGRAD_FUNCTION void operator()(PassTag<Pass::total_pieces> /*pass*/, const int level,
                                  const std::int64_t number) const {
    const Pieces& pieces = segments_.pieces[level - 1];
    const Span segment = segments_.segment(pieces.items[number]);
    const Span piece = segments_.piece(segment, level, pieces.begins[number]);
    Totals totals;
    clear(totals);
    fold(totals, segment, level - 1, piece);
    Total* const kept = totals_of(segment, level, piece.begin);
    each([&](const int k) { kept[k] = totals[k]; });
  }

  KOGRAD_FUNCTION void operator()(PassTag<Pass::grad_pieces> /*pass*/, int /*level*/,
                                  const std::int64_t number) const {
    const std::int64_t item = segments_.pieces[0].items[number];
    const Span segment = segments_.segment(item);
    const Span piece = segments_.piece(segment, 1, segments_.pieces[0].begins[number]);
    Totals totals;
    clear(totals);
    if constexpr (needs == Needs::other_values) {
      fold_all_but(totals, segment, piece);
    } else if constexpr (folds(needs)) {
      fold_totals(totals, segment, segments_.top_level(segment), segment);
    }
    const Offsets<3> target = replay_.targets(segments_.key(item));
    Row shares;
    typename Rule::TargetGrad target_grads[capacity];
    slice_.read(shares, operand::out_grad, target[operand::out_grad]);
    grad_at_target(target_grads, shares, totals, target, segment);
    write_value_grad(target_grads, totals, segment, piece);
  }

  KOGRAD_FUNCTION void operator()(PassTag<Pass::finish> /*pass*/, int /*level*/,
                                  const std::int64_t item) const {
    const Span segment = segments_.segment(item);
    const bool has_out = static_cast<bool>(replay_.data[operand::out]);
    if (segment.length() == 0 && (replay_.hits_only || !has_out)) {
      return;
    }
    const Offsets<3> target = replay_.targets(segments_.key(item));
    Row numbers;
    constexpr int source = is_for_gradient<Rule> ? operand::out_grad : operand::x;
    if (is_for_gradient<Rule> || replay_.include_self || segment.length() == 0) {
      slice_.read(numbers, source, target[source]);
    } else {
      each([&](const int k) { numbers[k] = Number(); });
    }
    if (segment.length() > 0) {
      finish(numbers, target, segment);
    }
    if (has_out) {
      slice_.write(numbers, operand::out, target[operand::out]);
    }
  }

 private:
  static constexpr int capacity = Slice::capacity;
  static constexpr Needs needs = scatter::needs<Rule>;

  using Number = typename Rule::Number;
  using Total = typename Rule::Total;
  using Row = Number[capacity];
  using Totals = Total[capacity];

  template <class Visit>
  KOGRAD_FUNCTION void each(const Visit& visit) const {
    const int count = slice_.count();
    for (int k = 0; k < count; ++k) {
      visit(k);
    }
  }

  KOGRAD_FUNCTION void clear(Totals& totals) const {
    each([&](const int k) { totals[k] = rule_.identity(); });
  }

  KOGRAD_FUNCTION Total* totals_of(const Span segment, const int level,
                                   const std::int64_t begin) const {
    return reinterpret_cast<Total*>(replay_.totals[level - 1]) +
           segments_.cell(segment, level, begin) * replay_.slice.size + slice_.step();
  }

  /// Appends the pieces of `level` in a part of the segment. \pre level >= 1
  KOGRAD_FUNCTION void fold_totals(Totals& totals, const Span segment, const int level,
                                   const Span part) const {
    LongChainTotal<Rule> chains[capacity];
    each([&](const int k) { chains[k] = totals[k]; });
    for (std::int64_t at = part.begin; at < part.end; at += segments_.piece_length(level)) {
      const Total* const kept = totals_of(segment, level, at);
      each([&](const int k) { chains[k] = for_long_chains(rule_).combine(chains[k], kept[k]); });
    }
    each([&](const int k) { totals[k] = static_cast<Total>(chains[k]); });
  }

  /// As `fold_totals`, but at level 0 it appends the points themselves.
  KOGRAD_FUNCTION void fold(Totals& totals, const Span segment, const int level,
                            const Span part) const {
    if (level > 0) {
      fold_totals(totals, segment, level, part);
      return;
    }
    slice_.template for_each_value<Number>(part, [&](const Number* const values) {
      each([&](const int k) { totals[k] = rule_.combine(totals[k], rule_.lift(values[k])); });
    });
  }

  KOGRAD_FUNCTION void fold_all_but(Totals& totals, const Span segment, const Span piece) const {
    Span outer = segment;
    for (int level = segments_.top_level(segment); level > 0; --level) {
      const Span inner = segments_.piece(segment, level, piece.begin);
      fold_totals(totals, segment, level, {outer.begin, inner.begin});
      fold_totals(totals, segment, level, {inner.end, outer.end});
      outer = inner;
    }
  }

  /// Turns the elements of `x` or `out_grad` at a target that is hit into those of `out`.
  KOGRAD_FUNCTION void finish(Row& numbers, [[maybe_unused]] const Offsets<3>& target,
                              const Span segment) const {
    if constexpr (needs == Needs::last_value) {
      slice_.prefetch_point(operand::value, segment.end - 1);
      slice_.read(numbers, operand::value,
                  offset_of_point(replay_, operand::value, segment.end - 1));
    } else {
      const int level = segments_.top_level(segment);
      Totals totals;
      clear(totals);
      if constexpr (folds(needs)) {
        fold(totals, segment, level, segment);
      }
      if constexpr (is_for_gradient<Rule>) {
        typename Rule::TargetGrad target_grads[capacity];
        grad_at_target(target_grads, numbers, totals, target, segment);
        if (level == 0 && replay_.data[operand::result]) {
          clear(totals);
          write_value_grad(target_grads, totals, segment, segment);
        }
      } else {
        const bool include_self = replay_.include_self;
        each([&, rule = rule_](const int k) {
          numbers[k] =
              reduce_at_target(rule, include_self, numbers[k], totals[k], segment.length());
        });
      }
    }
  }

  /// Turns `shares` from the elements of `out_grad` into those of `x_grad`.
  template <class TargetGrad>
  KOGRAD_FUNCTION void grad_at_target(TargetGrad (&target_grads)[capacity], Row& shares,
                                      const Totals& totals, const Offsets<3>& target,
                                      const Span segment) const {
    Row selves;
    if (folds(needs) && replay_.include_self) {
      slice_.read(selves, operand::x, target[operand::x]);
    } else {
      each([&](const int k) { selves[k] = Number(); });
    }
    each([&, rule = rule_](const int k) {
      target_grads[k] =
          rule.grad_at_target(totals[k], segment.length(), selves[k], shares[k], shares[k]);
    });
  }

  /// Writes `result` for at most a piece of points. `others` is the total of the rest of the
  /// segment.
  template <class TargetGrad>
  KOGRAD_FUNCTION void write_value_grad(const TargetGrad (&target_grads)[capacity],
                                        [[maybe_unused]] const Totals& others,
                                        [[maybe_unused]] const Span segment,
                                        const Span part) const {
    if constexpr (needs == Needs::other_values) {
      write_product_grads(target_grads[0], others[0], part);
    } else {
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        Row shares;
        if constexpr (needs == Needs::order_keys) {
          slice_.read(shares, operand::value, offset_of_point(replay_, operand::value, at));
          each([&, rule = rule_](const int k) {
            shares[k] = rule.value_grad(target_grads[k], rule.order_key(shares[k]));
          });
        } else {
          // The totals were left empty, so the winner's tag is 0. Only the last point gets that
          // tag.
          const std::uint32_t place = at + 1 == segment.end ? 0 : 1;
          each([&, rule = rule_](const int k) {
            shares[k] = rule.value_grad(target_grads[k], place);
          });
        }
        write_result(shares, at);
      }
    }
  }

  template <class TargetGrad>
  KOGRAD_FUNCTION void write_product_grads(const TargetGrad& target_grad, Total before,
                                           const Span part) const {
    static_assert(capacity == 1);
    const auto factor = [&](const std::int64_t at) {
      Row value;
      slice_.read(value, operand::value, offset_of_point(replay_, operand::value, at));
      return rule_.lift(value[0]);
    };
    Total after[1 << max_piece_bits];
    Total total = rule_.identity();
    for (std::int64_t at = part.end - 1; at >= part.begin; --at) {
      after[at - part.begin] = total;
      total = rule_.combine(factor(at), total);
    }
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      Row share = {rule_.value_grad(target_grad, rule_.combine(before, after[at - part.begin]))};
      before = rule_.combine(before, factor(at));
      write_result(share, at);
    }
  }

  KOGRAD_FUNCTION void write_result(Row& shares, const std::int64_t position) const {
    slice_.prefetch_point(operand::result, position);
    slice_.write(shares, operand::result, offset_of_point(replay_, operand::result, position));
  }

  const Replay& replay_;
  const Segments& segments_;
  const Rule& rule_;
  const Slice& slice_;
};

}  // namespace kograd::impl::scatter::plan
