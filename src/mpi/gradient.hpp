/// \file
/// The gradient of a selection over ranks. Each rank zeroes its part, and writes the receivers that
/// lie in it. Only sharing evenly needs data from the other ranks: the elements at p and q, and
/// then the number of ties.
#pragma once

#include "mpi/checksums.hpp"
#include "mpi/facts.hpp"
#include "mpi/gradient_kernels.hpp"
#include "mpi/runner.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

template <class Key, class Launcher>
class PartGradient {
 public:
  PartGradient(GradJob& job, const Launcher& launcher)
      : job_(job),
        launcher_(launcher),
        runner_(job, job.params, launcher),
        problem_(job.whole_problem()) {}

  void run() const {
    job_.communicator.agree(facts_of(checksums()));
    if (!problem_.x_grad.add && window().length != 0) {
      store_zeros();
    }
    if (problem_.quantiles.size != 0) {
      runner_.for_each("kograd::mpi::store_shares", rows(),
                       StoreQuantileGradient<Key>{problem_, window()});
      return;
    }
    runner_.for_each("kograd::mpi::find_receivers", rows(),
                     FindReceivers<Key>{fetch_middles(), codec(), receivers()});
    if (problem_.evenly) {
      store_ties();
    }
    runner_.for_each("kograd::mpi::store_extras", rows(),
                     StoreExtras<Key>{problem_, window(), receivers(), runner_.words()});
  }

 private:
  std::int64_t rows() const { return problem_.row_count(); }
  const Window& window() const { return job_.part.window; }
  KeyCodec<Key> codec() const { return KeyCodec<Key>(problem_.x_grad.type); }
  Receivers<Key>* receivers() const {
    return reinterpret_cast<Receivers<Key>*>(job_.params.receivers.in(job_.memory));
  }

  Checksums checksums() const {
    Checksums sums{};
    job_.communicator.attempt([&] {
      using Kernel = AddChecksums<Key, typename Launcher::Atomics>;
      const Kernel kernel{problem_, codec(), job_.params.checksums.in(job_.memory)};
      launcher_.launch("kograd::mpi::fill", sums.size(), 1, FillWords{kernel.sums, 0});
      launcher_.launch("kograd::mpi::add_checksums", ceil_div(rows(), Kernel::rows_per_item),
                       Kernel::rows_per_item * kernel.queries() * elements_per_search, kernel);
      job_.backend.download(sums.data(), kernel.sums, sizeof sums);
    });
    return sums;
  }

  /// The zeros are the single-process gradient for the pair (-1, -1) in every row.
  void store_zeros() const {
    Word* const no_position = job_.params.no_position.in(job_.memory);
    runner_.fill(no_position, 1, ~Word{0});
    GradProblem zeros = job_.problem;
    zeros.index = reinterpret_cast<const std::int64_t*>(no_position);
    zeros.pair_stride = 0;
    zeros.rows.origin[grad_row_index] = 0;
    for (auto& axis : zeros.rows.axes) {
      axis.stride[grad_row_index] = 0;
    }
    zeros.evenly = false;
    zeros.missing = {};
    zeros.quantiles = {};
    job_.communicator.attempt([&] { job_.backend.run_gradient(zeros); });
  }

  /// Returns the problem for FindReceivers. If the gradient is shared evenly, it first fetches the
  /// elements at p and q from the ranks that have them.
  GradProblem fetch_middles() const {
    GradProblem middles = problem_;
    IndexerBuilder<grad_element_operands> two_elements;
    two_elements.add(2, {1, 1, 1});
    middles.by_position = two_elements.in_order();
    if (problem_.evenly) {
      Word* const words = runner_.words();
      auto* const flags = reinterpret_cast<std::uint8_t*>(words + job_.params.element_words);
      runner_.fill(words, job_.params.middle_words, 0);
      runner_.for_each("kograd::mpi::copy_middles", rows(),
                       CopyMiddles<Key>{problem_, window(), words, flags});
      job_.combine(Combine::sum, words, job_.params.middle_words);
      middles.x = words;
      middles.missing.mask = flags;
    }
    return middles;
  }

  void store_ties() const {
    const TieBatch<Key> batch{job_.params.work_map,
                              {problem_.x, codec(), problem_.missing, problem_.by_address},
                              receivers(),
                              job_.params.item_counts.in(job_.memory)};
    runner_.template gather<CountGradientTies<Key, typename Launcher::Atomics>>(
        "kograd::mpi::count_ties", Combine::sum, rows(), batch.work_map, batch, problem_.rows);
    runner_.for_each_item("kograd::mpi::store_ties", batch.work_map,
                          StoreTies<Key>{batch, problem_, runner_.words()});
  }

  GradJob& job_;
  const Launcher& launcher_;
  Runner<Launcher> runner_;
  GradProblem problem_;
};

template <class Launcher>
void run_job(GradJob& job, const Launcher& launcher) {
  if (job.problem.row_count() != 0) {
    with_key_type(job.problem.x_grad.type,
                  [&](auto key) { PartGradient<decltype(key), Launcher>(job, launcher).run(); });
  }
  job.communicator.agree();
}

}  // namespace kograd::impl::mpi
