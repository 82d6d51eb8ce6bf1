#include "scatter/host/crowding.hpp"

#include "scatter/host/hash_table.hpp"
#include "scatter/host/pieces.hpp"
#include "scatter/rules/reductions.hpp"

#include <algorithm>
#include <atomic>

namespace kograd::impl::scatter::host {
namespace {

/// Returns whether counting the terms of each target costs less than accumulating in `double`,
/// which cannot be done in `out`. Counting is wasted if the average target gets too many terms for
/// a `float`.
bool pays_to_count(const ScatterProblem& problem) {
  const std::int64_t slots = problem.slot_count();
  const std::int64_t entries = problem.count(Role::entry);
  return problem.count(Role::slice) >= counted_slice ? entries / slots < max_float_chain
                                                     : slots / counted_targets_per_point > entries;
}

/// Counters of one byte, which stop at their greatest value. Targets that outnumber them share
/// them by a hash, so a count is an upper bound.
class HitCounters {
 public:
  explicit HitCounters(const IterationSpace& space)
      : space_(space),
        size_(min(space.target_rows(), max(space.point_rows() / points_per_counter,
                                           min(space.point_rows(), 4 * block_size)))) {}

  std::int64_t size() const { return size_; }

  void count(const Range rows, std::uint8_t* const counters) const {
    std::fill_n(counters, size_, 0);
    if (size_ < space_.target_rows()) {
      count(rows, counters, [size = size_](const std::uint64_t cell) {
        return multiply_high(cell * golden_ratio, size);
      });
    } else {
      count(rows, counters, [](const std::int64_t cell) { return cell; });
    }
  }

 private:
  template <class Place>
  void count(const Range rows, std::uint8_t* const counters, const Place place) const {
    const TileOrigin origin(space_, {}, {0, 1});
    Table table;
    origin.for_each_located_block(rows, Direction::forwards, [&](const Range block) {
      for_each_point(origin.locate(block, table, false), Cells<std::uint8_t>{counters, 1},
                     [counters, place](const auto cell, auto /*i*/) {
                       std::uint8_t& counter = counters[place(cell)];
                       counter += counter < UINT8_MAX ? 1 : 0;
                     });
    });
  }

  const IterationSpace& space_;
  std::int64_t size_;
};

/// Whether some counter, added up over the tables, exceeds the longest chain.
bool has_crowded_counter(const States tables, const Range some) {
  std::uint16_t sums[block_size] = {};
  for (std::int64_t table = 0; table < tables.count; ++table) {
    const auto* const counters = reinterpret_cast<const std::uint8_t*>(tables[table]) + some.first;
    for (std::int64_t i = 0; i < some.count; ++i) {
      sums[i] += counters[i];
    }
  }
  std::uint16_t most = 0;
  for (const std::uint16_t sum : sums) {
    most = max(most, sum);
  }
  return most > max_float_chain;
}

bool may_have_crowded_target(const Step& step, ScatterProblem problem) {
  for (int axis = 0; axis < problem.shape.rank; ++axis) {
    if (problem.roles[axis] == Role::slice) {
      problem.shape.extents[axis] = 1;
    }
  }
  const IterationSpace space(problem, ordered_nest(problem, Columns::slices),
                             IterationSpace::Numbering::cells, step);
  const HitCounters counters(space);
  const ThreadGroup counting = step.threads(space.point_rows()).at_most(max_counting_threads);
  const std::int64_t stride = round_up(counters.size(), cache_line_bytes);
  const States tables{step.host.workspace(counting.size() * stride), counting.size(), stride};
  counting.for_each("kograd::scatter::count", tables.count, [&](const auto table, int /*worker*/) {
    counters.count(even_part(space.point_rows(), tables.count, table),
                   reinterpret_cast<std::uint8_t*>(tables[table]));
  });
  const Range all{0, counters.size()};
  std::atomic<bool> is_crowded{false};
  counting.for_each("kograd::scatter::find_crowded", all.parts(block_size),
                    [&](const auto block, int /*worker*/) {
                      if (has_crowded_counter(tables, all.part(block, block_size))) {
                        is_crowded.store(true, std::memory_order_relaxed);
                      }
                    });
  return is_crowded;
}

}  // namespace

bool wants_wide_totals(const Step& step, const ScatterProblem& problem) {
  if (problem.is_conflict_free || problem.count(Role::entry) <= max_float_chain) {
    return false;
  }
  return !pays_to_count(problem) || may_have_crowded_target(step, problem);
}

}  // namespace kograd::impl::scatter::host
