/// \file
/// Checksums of the tensors that must be equal on all ranks for a gradient. Each is a wrapping sum
/// of hashes of an entry and its place, so it depends on neither the layout nor the order of the
/// threads.
#pragma once

#include "mpi/message.hpp"
#include "select/quantile_gradient.hpp"
#include "select/sampling.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

template <class Key, class Atomics>
struct AddChecksums {
  static constexpr std::int64_t rows_per_item = 16;

  GradProblem problem;
  KeyCodec<Key> codec;  ///< Its keys make -0 equal to +0, and all NaNs equal.
  Word* sums;           ///< The checksums of `index`, `count` and `out_grad`.

  KOGRAD_FUNCTION std::int64_t queries() const {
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
      for (std::int64_t query = 0; query < queries(); ++query) {
        const GradRowOffsets row = row_of_query(problem, first, query);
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
    return mix_bits(mix_bits(place + 1) ^ static_cast<Word>(value));
  }
};

}  // namespace kograd::impl::mpi
