/// \file
/// Moves through the steps of a StridedIndexer by a constant increment. Over the first two axes,
/// and so over all of a matrix, that takes additions and a carry but no division.
#pragma once

#include "kron/problem.hpp"
#include "primitives/number.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

/// A number of steps, and what it adds to the offsets.
struct Increment {
  int steps;
  int along;   ///< `steps` modulo the length of a run.
  int across;  ///< `steps` divided by the length of a run.
  Offsets<3> plain;
  Offsets<3> carrying;  ///< Added in place of `plain` when `along` passes the end of the run.

  Increment(const StridedIndexer<3>& indexer, const int step_count)
      : steps(step_count),
        along(static_cast<int>(steps % indexer.run_length())),
        across(static_cast<int>(steps / indexer.run_length())) {
    for (int operand = 0; operand < 3; ++operand) {
      // With huge strides, an increment that leaves the tensor may overflow. Its offsets are never
      // used, but the arithmetic must be unsigned.
      const auto in_run = static_cast<std::uint64_t>(indexer.run_stride(operand));
      const auto to_next_run = static_cast<std::uint64_t>(indexer.axes[1].stride[operand]);
      const std::uint64_t offset = along * in_run + across * to_next_run;
      plain[operand] = static_cast<std::int64_t>(offset);
      carrying[operand] =
          static_cast<std::int64_t>(offset + to_next_run - indexer.run_length() * in_run);
    }
  }
};

/// A position among the `count` steps of an indexer that start at `first`.
class Cursor {
 public:
  KOGRAD_FUNCTION Cursor(const StridedIndexer<3>& indexer, const std::int64_t first,
                         const int count, const int place)
      : indexer_(indexer), first_(first), count_(count), place_(place) {
    locate();
  }

  KOGRAD_FUNCTION bool is_inside() const { return place_ < count_; }

  /// \pre is_inside()
  KOGRAD_FUNCTION std::int64_t operator[](const int operand) const { return offsets_[operand]; }

  KOGRAD_FUNCTION void advance(const Increment& increment) {
    place_ += increment.steps;
    left_in_run_ -= increment.along;
    const bool carries = left_in_run_ <= 0;
    left_in_run_ += carries ? capped(indexer_.run_length()) : 0;
    runs_left_ -= increment.across + (carries ? 1 : 0);
    for (int operand = 0; operand < 3; ++operand) {
      offsets_[operand] =
          plus(offsets_[operand], carries ? increment.carrying[operand] : increment.plain[operand]);
    }
    if (runs_left_ <= 0) {
      locate();
    }
  }

 private:
  /// Makes `number` fit an `int`. The cap exceeds any `count`, so a cursor never gets far enough to
  /// notice it.
  KOGRAD_FUNCTION static int capped(const std::int64_t number) {
    return static_cast<int>(min<std::int64_t>(number, 1 << 30));
  }

  KOGRAD_FUNCTION void locate() {
    if (!is_inside()) {
      return;
    }
    const std::int64_t step = first_ + place_;
    const Divisor& runs = indexer_.axes[1].extent;
    const std::int64_t run = indexer_.axes[0].extent.quotient(step);
    left_in_run_ = capped((run + 1) * indexer_.run_length() - step);
    runs_left_ = capped((runs.quotient(run) + 1) * runs.value() - run);
    offsets_ = indexer_(step);
  }

  const StridedIndexer<3>& indexer_;
  std::int64_t first_;
  int count_;
  int place_;
  int left_in_run_ = 0;
  int runs_left_ = 0;
  Offsets<3> offsets_{};
};

}  // namespace kograd::impl::kron::gpu
