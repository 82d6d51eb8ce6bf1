/// \file
/// Long rows: a sample brackets each target, one pass counts the keys outside the brackets and
/// keeps the *survivors* strictly inside, and a search among those finishes.
#include "select/host/long_batch.hpp"
#include "select/host/regimes.hpp"
#include "select/host/row_scanner.hpp"

namespace kograd::impl::cpu {
namespace {

/// The tally of a bracket in a row, from that among the survivors of a bracket around it.
template <class Key>
Tally nested_tally(const Sieved<Key>& inner, const Sieved<Key>& outer) {
  const std::int64_t before = outer.tally.up_to_low;
  const auto up_to = [&](const Key edge, const std::int64_t survivors) {
    return edge == outer.bracket.upper ? outer.tally.up_to_high : before + survivors;
  };
  const std::int64_t up_to_low = up_to(inner.bracket.lower, inner.tally.up_to_low);
  return {inner.bracket.lower == outer.bracket.lower ? outer.tally.below_low
                                                     : before + inner.tally.below_low,
          up_to_low, up_to_low + inner.values(), up_to(inner.bracket.upper, inner.tally.up_to_high),
          outer.tally.values};
}

/// One target of one row, after the filters.
template <class Key>
class Finisher {
 public:
  Finisher(const Batch<Key>& batch, const std::int64_t row, const Range turn, const int number)
      : batch_(batch),
        selection_(batch.selection),
        row_{row, selection_.problem.rows(row)},
        number_(number),
        is_first_(turn.first + number == 0),
        target_(selection_.ascending[turn.first + number]),
        sieve_(batch.sieve(row, number)),
        sieved_(batch.contents(sieve_)) {}

  /// Writes the results; or, if that takes more passes and not `may_scan`, returns false.
  bool finish(const ThreadGroup& threads, const bool may_scan) const {
    const SelectProblem& problem = selection_.problem;
    const std::int64_t values = sieved_.tally.values;
    const bool is_undefined = problem.rule.is_undefined(values, problem.row_length());
    const Place place = problem.rule.place(target_, values);
    const bool falls_back = !is_undefined && !(sieved_.is_complete() && sieved_.holds(place.ranks));
    const bool bins_ties = selection_.result.wants_positions() && !is_in_position_order(problem);
    if (!may_scan && (falls_back || bins_ties)) {
      return false;
    }
    const RowScanner<Key> scanner(selection_, batch_.reader, threads, row_.number,
                                  batch_.plan.segment_length);
    const auto find = [&](const Key key, const std::int64_t skip) {
      SegmentTies ties;
      if (falls_back) {
        scanner.count_ties(key, ties);
      } else {
        recall_ties(key, ties);
      }
      return scanner.find_tie(key, skip, ties);
    };
    if (is_first_) {
      selection_.result.write_count(row_.offsets, values);
    }
    if (!is_undefined) {
      const Selected<Key> selected = falls_back ? scanner.select(place.ranks) : select(place.ranks);
      selection_.write(row_, values, target_, place,
                       selection_.answer(selected, place.ranks, find));
    } else if (is_first_) {
      selection_.write_undefined(row_,
                                 selection_.wants_first_nan() ? find(missing_key<Key>(), 0) : -1);
    }
    return true;
  }

 private:
  /// If a second filter missed or overflowed, the first still has all survivors.
  Selected<Key> select(const Pair<std::int64_t> ranks) const {
    if (batch_.plan.filters_twice) {
      Sieved<Key> second = batch_.contents(batch_.second_sieve(row_.number, number_));
      second.tally = nested_tally(second, sieved_);
      if (second.is_complete() && second.holds(ranks)) {
        return batch_.search().select(second, ranks);
      }
    }
    return batch_.search().select(sieved_, ranks);
  }

  /// From what the filter noted. \pre `key` is that of NaN, or lies in the bracket.
  void recall_ties(const Key key, SegmentTies& ties) const {
    const Pair<Key> bracket = sieve_.bracket;
    for (std::int64_t segment = 0; segment < batch_.plan.segments; ++segment) {
      const Tally& tally = sieve_.tallies[segment];
      if (key == bracket.lower) {
        ties[segment] = tally.up_to_low - tally.below_low;
      } else if (key <= bracket.upper) {
        ties[segment] = key == bracket.upper ? tally.up_to_high - tally.below_high : 0;
      } else {
        ties[segment] =
            selection_.steps().part(segment, batch_.plan.segment_length).count - tally.values;
      }
    }
    const std::int64_t survivors = bracket.lower < key && key < bracket.upper ? sieved_.count : 0;
    for (std::int64_t i = 0; i < survivors; ++i) {
      std::int64_t skip = 0;
      i += batch_.reader.kernels.find_tie(sieve_.keys + i, survivors - i, key, skip);
      if (i < survivors) {
        ++ties[sieve_.sources[i]];
      }
    }
  }

  const Batch<Key>& batch_;
  const Selection<Key>& selection_;
  Row row_;
  int number_;
  bool is_first_;  ///< The first target also writes what all of the row share.
  int target_;
  const Sieve<Key>& sieve_;
  Sieved<Key> sieved_;
};

template <class Key>
void finish_turn(const Batch<Key>& batch, const Range turn) {
  // A target that needs further passes gets the whole team for them, unless all rows may.
  const bool may_scan_alone = batch.threads.is_filled_by(batch.rows.count);
  batch.for_each_of_rows(
      "kograd::select::finish", turn.count, [&](const std::int64_t row, const int number) {
        batch.sieve(row, number).is_done =
            Finisher<Key>(batch, row, turn, number).finish(ThreadGroup(), may_scan_alone);
      });
  for (std::int64_t row = batch.rows.first; row < batch.rows.end(); ++row) {
    for (int number = 0; number < turn.count; ++number) {
      if (!batch.sieve(row, number).is_done) {
        Finisher<Key>(batch, row, turn, number).finish(batch.threads, true);
      }
    }
  }
}

template <class Key>
void select_batch(const Batch<Key>& batch) {
  choose_brackets(batch);
  for_each_part({0, batch.selection.problem.rule.targets}, batch.plan.turn_size,
                [&](const Range turn) {
                  filter_rows(batch, turn);
                  if (batch.plan.filters_twice) {
                    filter_survivors(batch, turn);
                  }
                  finish_turn(batch, turn);
                });
}

}  // namespace

template <class Key>
void select_long_rows(const Selection<Key>& selection) {
  const TileMover<Key> reader = selection.reader(selection.problem.by_address);
  const LongPlan<Key> plan(selection, reader.grid);
  std::byte* const slots = selection.host.workspace(plan.slots * plan.slot_bytes);
  if (plan.shares_rows) {
    for_each_part(selection.rows(), plan.slots, [&](const Range rows) {
      select_batch<Key>({selection, reader, plan, selection.threads, rows, slots});
    });
    return;
  }
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    select_batch<Key>({selection, reader, plan, ThreadGroup(),
                       selection.rows().part(number, plan.width),
                       slots + worker * plan.width * plan.slot_bytes});
  };
  selection.threads.for_each("kograd::select::long_rows", selection.rows().parts(plan.width),
                             select_tile);
}

template void select_long_rows(const Selection<std::int32_t>&);
template void select_long_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
