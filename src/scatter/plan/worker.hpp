/// \file
/// The arithmetic of a replay, which all backends share. It must be compiled without fused
/// multiply-adds. A backend gives it `Lanes`, some elements of a slice, with
///
///     capacity, count(), step()           how many there are, and where in the slice they start
///     read(numbers, operand, offset)      of the target or the point at this offset
///     write(numbers, operand, offset)     stores or adds
///     for_each_value<Number>(span, visit) calls `visit(values)` for each point, in order
///     expect(operand, position)           a hint that the points from here on are next
#pragma once

#include "scatter/plan/replay.hpp"

#include <cstdint>

namespace kograd::impl::planned {

KOGRAD_FUNCTION std::int64_t offset_of_point(const Replay& replay, const int of,
                                             const std::int64_t position) {
  const std::int64_t ordinal = replay.runs.ordinals[position];
  return replay.points.rank == 1 ? ordinal * replay.points.run_stride(of - operand::value)
                                 : replay.points.offset(ordinal, of - operand::value);
}

/// What all Lanes have: their place in the slice.
class Lanes {
 public:
  KOGRAD_FUNCTION Lanes(const Replay& replay, const std::int64_t step)
      : replay_(replay), step_(step), in_slice_(replay.slice(step)) {}

  KOGRAD_FUNCTION std::int64_t step() const { return step_; }
  KOGRAD_FUNCTION std::byte* start_of(const int of) const {
    return replay_.data[of].bytes + in_slice_[of];
  }

 protected:
  KOGRAD_FUNCTION const Replay& replay() const { return replay_; }

  KOGRAD_FUNCTION gpu::Spaced places(const int of, const std::int64_t offset) const {
    return {in_slice_[of] + offset, replay_.slice.run_stride(of)};
  }

  /// Whether ordinals have 32 bits, and their values are evenly spaced.
  KOGRAD_FUNCTION bool are_values_plain() const {
    return replay_.runs.ordinals.size == 4 && replay_.points.rank == 1;
  }

 private:
  const Replay& replay_;
  std::int64_t step_;
  Offsets<operand::count> in_slice_;
};

/// A fixed number of consecutive elements.
template <int Count>
class FewLanes : public Lanes {
 public:
  static constexpr int capacity = Count;

  KOGRAD_FUNCTION FewLanes(const Replay& replay, const std::int64_t step) : Lanes(replay, step) {}

  KOGRAD_FUNCTION static constexpr int count() { return Count; }

  template <class Number>
  KOGRAD_FUNCTION void read(Number (&numbers)[Count], const int of,
                            const std::int64_t offset) const {
    gpu::load(numbers, replay().data[of], places(of, offset), gpu::all_valid);
  }

  template <class Number>
  KOGRAD_FUNCTION void write(Number (&numbers)[Count], const int of,
                             const std::int64_t offset) const {
    gpu::store_or_add(numbers, replay().data[of], places(of, offset), gpu::all_valid);
  }
};

template <class Rule, class OwnLanes>
class Worker {
 public:
  KOGRAD_FUNCTION Worker(const Replay& replay, const Rule& rule, const OwnLanes& lanes)
      : replay_(replay), runs_(replay.runs), rule_(rule), lanes_(lanes) {}

  KOGRAD_FUNCTION void operator()(PassTag<Pass::total_pieces> /*pass*/, const int level,
                                  const std::int64_t number) const {
    const Pieces& pieces = runs_.pieces[level - 1];
    const Span run = runs_.run(pieces.items[number]);
    const Span piece = runs_.piece(run, level, pieces.begins[number]);
    Totals totals;
    clear(totals);
    fold(totals, run, level - 1, piece);
    Total* const kept = totals_of(run, level, piece.begin);
    each([&](const int k) { kept[k] = totals[k]; });
  }

  KOGRAD_FUNCTION void operator()(PassTag<Pass::share_pieces> /*pass*/, int /*level*/,
                                  const std::int64_t number) const {
    const std::int64_t item = runs_.pieces[0].items[number];
    const Span run = runs_.run(item);
    const Span piece = runs_.piece(run, 1, runs_.pieces[0].begins[number]);
    Totals totals;
    clear(totals);
    if constexpr (needs == gpu::Needs::other_values) {
      fold_all_but(totals, run, piece);
    } else if constexpr (gpu::folds(needs)) {
      fold_totals(totals, run, runs_.top_level(run), run);
    }
    const Offsets<3> target = replay_.targets(runs_.key(item));
    Row shares;
    typename Rule::Verdict verdicts[capacity];
    lanes_.read(shares, operand::out_grad, target[operand::out_grad]);
    judge(verdicts, shares, totals, target, run);
    hand_out(verdicts, totals, run, piece);
  }

  KOGRAD_FUNCTION void operator()(PassTag<Pass::finish> /*pass*/, int /*level*/,
                                  const std::int64_t item) const {
    const Span run = runs_.run(item);
    const bool has_out = static_cast<bool>(replay_.data[operand::out]);
    if (run.length() == 0 && (replay_.hits_only || !has_out)) {
      return;
    }
    const Offsets<3> target = replay_.targets(runs_.key(item));
    Row numbers;
    constexpr int source = gpu::is_for_gradient<Rule> ? operand::out_grad : operand::x;
    if (gpu::is_for_gradient<Rule> || replay_.include_self || run.length() == 0) {
      lanes_.read(numbers, source, target[source]);
    } else {
      each([&](const int k) { numbers[k] = Number(); });
    }
    if (run.length() > 0) {
      finish(numbers, target, run);
    }
    if (has_out) {
      lanes_.write(numbers, operand::out, target[operand::out]);
    }
  }

 private:
  static constexpr int capacity = OwnLanes::capacity;
  static constexpr gpu::Needs needs = gpu::needs<Rule>;

  using Number = typename Rule::Number;
  using Total = typename Rule::Total;
  using Row = Number[capacity];
  using Totals = Total[capacity];

  template <class Visit>
  KOGRAD_FUNCTION void each(const Visit& visit) const {
    const int count = lanes_.count();
    for (int k = 0; k < count; ++k) {
      visit(k);
    }
  }

  KOGRAD_FUNCTION void clear(Totals& totals) const {
    each([&](const int k) { totals[k] = rule_.identity(); });
  }

  KOGRAD_FUNCTION Total* totals_of(const Span run, const int level,
                                   const std::int64_t begin) const {
    return reinterpret_cast<Total*>(replay_.totals[level - 1]) +
           runs_.cell(run, level, begin) * replay_.slice.size + lanes_.step();
  }

  /// Appends the pieces of `level` in a part of the run. \pre level >= 1
  KOGRAD_FUNCTION void fold_totals(Totals& totals, const Span run, const int level,
                                   const Span part) const {
    LongChainTotal<Rule> chains[capacity];
    each([&](const int k) { chains[k] = totals[k]; });
    for (std::int64_t at = part.begin; at < part.end; at += runs_.piece_length(level)) {
      const Total* const kept = totals_of(run, level, at);
      each([&](const int k) { chains[k] = for_long_chains(rule_).combine(chains[k], kept[k]); });
    }
    each([&](const int k) { totals[k] = static_cast<Total>(chains[k]); });
  }

  /// The same, or at level 0 the points.
  KOGRAD_FUNCTION void fold(Totals& totals, const Span run, const int level,
                            const Span part) const {
    if (level > 0) {
      fold_totals(totals, run, level, part);
      return;
    }
    lanes_.template for_each_value<Number>(part, [&](const Number* const values) {
      each([&](const int k) { totals[k] = rule_.combine(totals[k], rule_.lift(values[k])); });
    });
  }

  KOGRAD_FUNCTION void fold_all_but(Totals& totals, const Span run, const Span piece) const {
    Span outer = run;
    for (int level = runs_.top_level(run); level > 0; --level) {
      const Span inner = runs_.piece(run, level, piece.begin);
      fold_totals(totals, run, level, {outer.begin, inner.begin});
      fold_totals(totals, run, level, {inner.end, outer.end});
      outer = inner;
    }
  }

  /// Turns the elements of `x` or `out_grad` at a target that is hit into those of `out`.
  KOGRAD_FUNCTION void finish(Row& numbers, [[maybe_unused]] const Offsets<3>& target,
                              const Span run) const {
    if constexpr (needs == gpu::Needs::last_value) {
      lanes_.expect(operand::value, run.end - 1);
      lanes_.read(numbers, operand::value, offset_of_point(replay_, operand::value, run.end - 1));
    } else {
      const int level = runs_.top_level(run);
      Totals totals;
      clear(totals);
      if constexpr (gpu::folds(needs)) {
        fold(totals, run, level, run);
      }
      if constexpr (gpu::is_for_gradient<Rule>) {
        typename Rule::Verdict verdicts[capacity];
        judge(verdicts, numbers, totals, target, run);
        if (level == 0 && replay_.data[operand::result]) {
          clear(totals);
          hand_out(verdicts, totals, run, run);
        }
      } else {
        const bool include_self = replay_.include_self;
        each([&, rule = rule_](const int k) {
          numbers[k] =
              gpu::reduce_at_target(rule, include_self, numbers[k], totals[k], run.length());
        });
      }
    }
  }

  /// Turns `shares` from the elements of `out_grad` into those of `x_grad`.
  template <class Verdict>
  KOGRAD_FUNCTION void judge(Verdict (&verdicts)[capacity], Row& shares, const Totals& totals,
                             const Offsets<3>& target, const Span run) const {
    Row selves;
    if (gpu::folds(needs) && replay_.include_self) {
      lanes_.read(selves, operand::x, target[operand::x]);
    } else {
      each([&](const int k) { selves[k] = Number(); });
    }
    each([&, rule = rule_](const int k) {
      verdicts[k] = rule.judge(totals[k], run.length(), selves[k], shares[k], shares[k]);
    });
  }

  /// Writes `result` for at most a piece of points. `others` is the total of the rest of the run.
  template <class Verdict>
  KOGRAD_FUNCTION void hand_out(const Verdict (&verdicts)[capacity],
                                [[maybe_unused]] const Totals& others,
                                [[maybe_unused]] const Span run, const Span part) const {
    if constexpr (needs == gpu::Needs::other_values) {
      hand_out_products(verdicts[0], others[0], part);
    } else {
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        Row shares;
        if constexpr (needs == gpu::Needs::ranks) {
          lanes_.read(shares, operand::value, offset_of_point(replay_, operand::value, at));
          each([&, rule = rule_](const int k) {
            shares[k] = rule.share(verdicts[k], rule.rank_of(shares[k]));
          });
        } else {
          // An empty Total names place 0 as the winner.
          const std::uint32_t place = at + 1 == run.end ? 0 : 1;
          each([&, rule = rule_](const int k) { shares[k] = rule.share(verdicts[k], place); });
        }
        write_result(shares, at);
      }
    }
  }

  template <class Verdict>
  KOGRAD_FUNCTION void hand_out_products(const Verdict& verdict, Total before,
                                         const Span part) const {
    static_assert(capacity == 1);
    const auto factor = [&](const std::int64_t at) {
      Row value;
      lanes_.read(value, operand::value, offset_of_point(replay_, operand::value, at));
      return rule_.lift(value[0]);
    };
    Total after[1 << max_piece_bits];
    Total total = rule_.identity();
    for (std::int64_t at = part.end - 1; at >= part.begin; --at) {
      after[at - part.begin] = total;
      total = rule_.combine(factor(at), total);
    }
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      Row share = {rule_.share(verdict, rule_.combine(before, after[at - part.begin]))};
      before = rule_.combine(before, factor(at));
      write_result(share, at);
    }
  }

  KOGRAD_FUNCTION void write_result(Row& shares, const std::int64_t position) const {
    lanes_.expect(operand::result, position);
    lanes_.write(shares, operand::result, offset_of_point(replay_, operand::result, position));
  }

  const Replay& replay_;
  const Runs& runs_;
  const Rule& rule_;
  const OwnLanes& lanes_;
};

}  // namespace kograd::impl::planned
