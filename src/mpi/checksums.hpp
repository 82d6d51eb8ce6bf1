/// \file
/// Checksums of the tensors that a gradient needs alike on all ranks. Each is a wrapped sum of a
/// hash of each entry and its place, so it depends on neither the layout nor the order of threads.
#pragma once

#include "mpi/message.hpp"
#include "select/quantile_shares.hpp"
#include "select/scramble.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

template <class Key, class Atomics>
struct AddChecksums {
  static constexpr std::int64_t rows_per_item = 16;

  GradProblem problem;
  KeyCodec<Key> codec;  ///< Its keys join the two zeros, and all NaNs.
  Word* sums;           ///< Of `index`, `count` and `out_grad`.

  KOGRAD_FUNCTION std::int64_t targets() const {
    return max<std::int64_t>(problem.quantiles.size, 1);
  }

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    Word index = 0;
    Word count = 0;
    Word out_grad = 0;
    const std::int64_t end = min((item + 1) * rows_per_item, problem.row_count());
    for (std::int64_t step = item * rows_per_item; step < end; ++step) {
      const GradRowOffsets first = problem.rows(step);
      if (problem.quantiles.valid != nullptr) {
        count += hash(first[grad_row_entry], problem.quantiles.valid[first[grad_row_valid]]);
      }
      for (std::int64_t target = 0; target < targets(); ++target) {
        const GradRowOffsets row = row_of_target(problem, first, target);
        const std::int64_t place = 2 * row[grad_row_entry];
        const Pair<std::int64_t> pair = load_pair(problem, row);
        index += hash(place, pair.lower) + hash(place + 1, pair.upper);
        out_grad += hash(place, codec.load(problem.out_grad, row[grad_row_out_grad]));
      }
    }
    Atomics::add(sums, index);
    Atomics::add(sums + 1, count);
    Atomics::add(sums + 2, out_grad);
  }

 private:
  /// At one place, different values have different hashes.
  KOGRAD_FUNCTION static Word hash(const std::int64_t place, const std::int64_t value) {
    return scramble(scramble(place + 1) ^ static_cast<Word>(value));
  }
};

}  // namespace kograd::impl::distributed
