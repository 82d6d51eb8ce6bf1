/// \file
/// The kernels that store a rank's part of a gradient, after it has been zeroed.
///
/// Their problem has the length of the whole rows, because `index` counts in those, but the
/// indexers of this rank's part. Messages hold the rows in row-major order.
#pragma once

#include "mpi/message.hpp"
#include "select/quantile_gradient.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

KOGRAD_FUNCTION std::int64_t number_of(const GradRowOffsets& row) {
  return row[grad_row_entry] / 2;
}

/// The pairs were checked before.
struct NoErrors {
  KOGRAD_FUNCTION void report(std::int64_t /*position*/, std::int64_t /*value*/) const {}
};

template <class Key>
struct StoreQuantileGradient {
  GradProblem problem;
  Window window;

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    store_quantile_gradient<Key>(problem, problem.rows(step), NoErrors(), window);
  }
};

/// Copies the elements at p and q, and their bytes in the mask, if they lie in this rank's part.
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

/// Finds the Receivers of each row, from a stand-in row that has only the elements at p and q.
template <class Key>
struct FindReceivers {
  GradProblem middles;
  KeyCodec<Key> codec;
  Receivers<Key>* receivers;

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    GradRowOffsets row = middles.rows(step);
    const Pair<std::int64_t> pair = load_pair(middles, row);
    row[grad_row_x] = row[grad_row_mask] = 2 * number_of(row);
    const Pair<std::int64_t> places{pair.lower < 0 ? -1 : 0, pair.upper == pair.lower ? 0 : 1};
    Receivers<Key> found(middles, codec, row, places, middles.evenly);
    found.leave_out_missing(middles, row, places);
    receivers[step] = found;
  }
};

/// What the work items of a gradient need to find the ties.
template <class Key>
struct TieBatch {
  WorkMap work_map;
  Reader<Key, grad_x, grad_mask> reader;
  const Receivers<Key>* receivers;
  int* item_ties;

  template <class Visit>
  KOGRAD_FUNCTION void for_each_tie(const WorkItem& work, const GradRowOffsets& row,
                                    const Visit& visit) const {
    const Key key = receivers[work.row].tie_key;
    reader.for_each(row[grad_row_x], row[grad_row_mask], work.steps,
                    [&](const Element<Key>& element) {
                      if (reader.is_tie(element, key)) {
                        visit(element.step);
                      }
                    });
  }
};

template <class Key, class Atomics>
struct CountGradientTies {
  TieBatch<Key> batch;
  StridedIndexer<grad_row_operands> rows;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    int ties = 0;
    if (work.row < batch.work_map.rows && batch.receivers[work.row].has_ties) {
      const GradRowOffsets row = rows(work.row);
      batch.for_each_tie(work, row, [&](std::int64_t /*step*/) { ++ties; });
      message.add<Atomics>(work, number_of(row), ties);
    }
    batch.item_ties[item] = ties;
  }
};

template <class Key>
struct StoreTies {
  TieBatch<Key> batch;
  GradProblem problem;
  const Word* ties;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    if (batch.item_ties[item] == 0) {
      return;
    }
    const WorkItem work = batch.work_map(item);
    const GradRowOffsets row = problem.rows(work.row);
    const Key share = batch.receivers[work.row].share(
        problem, row, static_cast<std::int64_t>(ties[number_of(row)]));
    batch.for_each_tie(work, row, [&](const std::int64_t step) {
      problem.x_grad(row[grad_row_x_grad] + batch.reader.indexer.offset(step, grad_x_grad), share);
    });
  }
};

template <class Key>
struct StoreExtras {
  GradProblem problem;
  Window window;
  const Receivers<Key>* receivers;
  const Word* ties;  ///< Read only if `problem.evenly`.

  KOGRAD_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets row = problem.rows(step);
    const Pair<std::int64_t> pair = load_pair(problem, row);
    const Key share = receivers[step].share(
        problem, row, problem.evenly ? static_cast<std::int64_t>(ties[number_of(row)]) : 0);
    const auto store = [&](const bool is_extra, const std::int64_t position) {
      if (is_extra && window.holds(position)) {
        problem.x_grad(
            row[grad_row_x_grad] + problem.by_position(position - window.first)[grad_x_grad],
            share);
      }
    };
    store(receivers[step].lower_is_extra, pair.lower);
    store(receivers[step].upper_is_extra, pair.upper);
  }
};

}  // namespace kograd::impl::mpi
