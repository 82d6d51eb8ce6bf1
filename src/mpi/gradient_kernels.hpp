/// \file
/// Kernels that store a rank's part of a gradient, after its zeros.
///
/// Their problem has the length of the whole rows, in which `index` counts, and the walks of the
/// part. Messages hold the rows in row-major order.
#pragma once

#include "mpi/message.hpp"
#include "select/quantile_shares.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

KOGRAD_FUNCTION std::int64_t number_of(const GradRowOffsets& row) {
  return row[grad_row_entry] / 2;
}

/// The pairs were checked before.
struct NoErrors {
  KOGRAD_FUNCTION void report(std::int64_t /*position*/, std::int64_t /*value*/) const {}
};

template <class Key>
struct StoreQuantileShares {
  GradProblem problem;
  Window window;

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    store_quantile_shares<Key>(problem, problem.rows(step), NoErrors(), window);
  }
};

/// Copies those of the elements at p and q that this rank has, and their flags in the mask.
template <class Key>
struct CopyMiddles {
  GradProblem problem;
  Window window;
  void* elements;
  std::uint8_t* flags;

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets row = problem.rows(step);
    const Pair<std::int64_t> pair = load_pair(problem, row);
    const int size = problem.x_grad.size;
    for (int side = 0; side < 2; ++side) {
      const std::int64_t position = side == 0 ? pair.lower : pair.upper;
      if (window.holds(position)) {
        const auto at = problem.by_position(position - window.first);
        const std::int64_t place = 2 * number_of(row) + side;
        store_word(elements, place, size,
                   load_word<Key>(problem.x, row[grad_row_x] + at[grad_x], size));
        flags[place] =
            is_masked(problem, row[grad_row_mask], problem.by_position, position - window.first)
                ? 1
                : 0;
      }
    }
  }
};

/// Asks the rule about rows that consist of just their elements at p and q.
template <class Key>
struct FindTakers {
  GradProblem middles;
  KeyCodec<Key> codec;
  Takers<Key>* takers;

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    GradRowOffsets row = middles.rows(step);
    const Pair<std::int64_t> pair = load_pair(middles, row);
    row[grad_row_x] = row[grad_row_mask] = 2 * number_of(row);
    const Pair<std::int64_t> places{pair.lower < 0 ? -1 : 0, pair.upper == pair.lower ? 0 : 1};
    Takers<Key> found(middles, codec, row, places, middles.evenly);
    found.leave_out_missing(middles, row, places);
    takers[step] = found;
  }
};

/// What the lanes of a gradient work on.
template <class Key>
struct TieScan {
  Lanes lanes;
  Reader<Key, grad_x, grad_mask> reader;
  const Takers<Key>* takers;
  int* lane_ties;

  template <class Visit>
  KOGRAD_FUNCTION void for_each_tie(const Lane& lane, const GradRowOffsets& row,
                                    const Visit& visit) const {
    const Key key = takers[lane.row].tie_key;
    reader.for_each(row[grad_row_x], row[grad_row_mask], lane.steps,
                    [&](const Element<Key>& element) {
                      if (reader.is_tie(element, key)) {
                        visit(element.step);
                      }
                    });
  }
};

template <class Key, class Atomics>
struct CountSharers {
  TieScan<Key> scan;
  StridedIndexer<grad_row_operands> rows;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    int ties = 0;
    if (lane.row < scan.lanes.rows && scan.takers[lane.row].has_ties) {
      const GradRowOffsets row = rows(lane.row);
      scan.for_each_tie(lane, row, [&](std::int64_t /*step*/) { ++ties; });
      message.add<Atomics>(lane, number_of(row), ties);
    }
    scan.lane_ties[item] = ties;
  }
};

template <class Key>
struct StoreTies {
  TieScan<Key> scan;
  GradProblem problem;
  const Word* ties;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    if (scan.lane_ties[item] == 0) {
      return;
    }
    const Lane lane = scan.lanes(item);
    const GradRowOffsets row = problem.rows(lane.row);
    const Key share =
        scan.takers[lane.row].share(problem, row, static_cast<std::int64_t>(ties[number_of(row)]));
    scan.for_each_tie(lane, row, [&](const std::int64_t step) {
      problem.x_grad(row[grad_row_x_grad] + scan.reader.indexer.offset(step, grad_x_grad), share);
    });
  }
};

template <class Key>
struct StoreExtras {
  GradProblem problem;
  Window window;
  const Takers<Key>* takers;
  const Word* ties;  ///< Read only if `problem.evenly`.

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets row = problem.rows(step);
    const Pair<std::int64_t> pair = load_pair(problem, row);
    const Key share = takers[step].share(
        problem, row, problem.evenly ? static_cast<std::int64_t>(ties[number_of(row)]) : 0);
    const auto store = [&](const bool is_extra, const std::int64_t position) {
      if (is_extra && window.holds(position)) {
        problem.x_grad(
            row[grad_row_x_grad] + problem.by_position(position - window.first)[grad_x_grad],
            share);
      }
    };
    store(takers[step].lower_is_extra, pair.lower);
    store(takers[step].upper_is_extra, pair.upper);
  }
};

}  // namespace kograd::impl::distributed
