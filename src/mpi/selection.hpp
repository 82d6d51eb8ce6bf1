/// \file
/// Selection over ranks. Usually it is sample select followed by radix select: a shared sample
/// gives a bracket, each rank keeps its keys inside it, and histograms that are summed over the
/// ranks find the answer digit by digit. Many short rows use bisection instead. Positions are found
/// last.
///
/// Every rank makes the same collectives, whatever it finds in its data.
#pragma once

#include "mpi/bisection.hpp"
#include "mpi/bracket_kernels.hpp"
#include "mpi/radix_kernels.hpp"
#include "mpi/result_kernels.hpp"
#include "mpi/runner.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// Selects one batch of queries in one batch of rows.
template <class Key, class Launcher>
class BatchSelection {
 public:
  BatchSelection(SelectJob& job, const SelectProblem& problem, const std::int64_t first_row,
                 const Launcher& launcher)
      : job_(job),
        problem_(problem),
        launcher_(launcher),
        runner_(job, job.params, launcher),
        batch_{job.params.work_map,
               problem.rows,
               first_row,
               {problem.x, KeyCodec<Key>(problem.type), problem.missing, problem.by_address},
               reinterpret_cast<Search<Key>*>(job.params.searches.in(job.memory)),
               {reinterpret_cast<Key*>(job.params.lists.in(job.memory)),
                job.params.item_counts.in(job.memory), job.params.list_room,
                job.params.list_interleave},
               job.params.packing} {
    batch_.work_map.rows = min(batch_.work_map.rows, problem.row_count() - first_row);
    batch_.work_map.queries = Divisor(problem.rule.queries);
  }

  void run() const {
    if (job_.params.bisection.count_size != 0) {
      select_by_bisection();
    } else {
      select_by_radix();
    }
    runner_.for_each("kograd::mpi::take_successor", searches(),
                     TakeSuccessor<Key>{batch_.searches, runner_.words()});
    const Word* const positions = problem_.index == nullptr ? nullptr : find_positions();
    runner_.for_each(
        "kograd::mpi::write", searches(),
        WriteResults<Key>{ResultWriter<Key>(problem_), problem_.rule, problem_.rows,
                          batch_.first_row, Divisor(rows()), batch_.searches, positions});
  }

 private:
  using Atomics = typename Launcher::Atomics;

  const KeyCodec<Key>& codec() const { return batch_.reader.codec; }
  std::int64_t rows() const { return batch_.work_map.rows; }
  std::int64_t searches() const { return batch_.work_map.searches(); }

  template <class Kernel>
  void gather(const char* label, const Combine how, const std::int64_t size) const {
    runner_.template gather<Kernel>(label, how, size, batch_.work_map, batch_);
  }

  /// If the counts go through ByteColumns, calls `visit` with those and returns true.
  template <class Visit>
  bool with_columns([[maybe_unused]] const RowBatch<Key>& batch,
                    [[maybe_unused]] const Visit& visit) const {
    const BisectionParams& params = job_.params.bisection;
    if constexpr (Launcher::is_host) {
      if (params.copies_bytes) {
        visit(
            launcher_.byte_columns(batch, bisection_of<Key>(job_), params.copies.in(job_.memory)));
      }
    }
    return Launcher::is_host && params.copies_bytes;
  }

  /// This and `select_by_radix` leave the words for TakeSuccessor in the message.
  void select_by_bisection() const {
    const auto run_bisection = [&](const auto& counter) {
      bisect(job_, runner_, problem_.rule, batch_, counter);
    };
    if (!with_columns(batch_, run_bisection)) {
      run_bisection(WorkItemCounter(launcher_, batch_, bisection_of<Key>(job_)));
    }
  }

  void select_by_radix() const {
    if (job_.params.log2_sample == 0) {
      bracket_from_extremes();
    } else {
      bracket_from_sample();
    }
    count_brackets();
    // The number of passes allows for a bracket that missed, which leaves a range as wide as the
    // type.
    for (int bits = 0; bits < 8 * codec().size; bits += digit_bits) {
      find_digit();
    }
    gather<FindSuccessor<Key, Atomics>>("kograd::mpi::find_successor", Combine::max, searches());
  }

  void bracket_from_extremes() const {
    gather<FindExtremes<Key, Atomics>>("kograd::mpi::find_ends", Combine::max, 2 * rows());
    runner_.for_each("kograd::mpi::set_brackets", rows(),
                     BracketFromExtremes<Key>{batch_.searches, codec(), rows(),
                                              problem_.rule.queries, runner_.words()});
  }

  void bracket_from_sample() const {
    const std::int64_t size = rows() << job_.params.log2_sample;
    runner_.for_each(
        "kograd::mpi::sample", size,
        DrawSample<Key>{batch_, job_.part.window,
                        StratifiedSampler(job_.part.whole.row_length,
                                          std::int64_t{1} << job_.params.log2_sample),
                        job_.params.log2_sample, reinterpret_cast<Key*>(runner_.words())});
    job_.combine(Combine::sum, runner_.words(), size * sizeof(Key) / sizeof(Word));
    Pair<std::uint32_t> is_open{};
    job_.communicator.attempt([&] { is_open = job_.select_edges(problem_.rule, rows()); });
    runner_.for_each("kograd::mpi::set_brackets", searches(),
                     BracketFromSample<Key>{
                         batch_.searches, codec(), rows(), searches(),
                         reinterpret_cast<const Key*>(job_.params.edges.in(job_.memory)), is_open});
  }

  void count_brackets() const {
    gather<CountBracket<Key, Atomics>>("kograd::mpi::count_bracket", Combine::sum,
                                       searches() * batch_.packing.words(bracket_bins));
    runner_.for_each(
        "kograd::mpi::enter_bracket", searches(),
        EnterBracket<Key>{batch_.searches, codec(), problem_.rule, Divisor(rows()),
                          job_.part.whole.row_length, batch_.packing, runner_.words()});
  }

  void find_digit() const {
    gather<CountDigits<Key, Atomics>>("kograd::mpi::count_digits", Combine::sum,
                                      searches() * batch_.packing.words(digit_bins));
    runner_.for_each("kograd::mpi::narrow", searches(),
                     Narrow<Key>{batch_.searches, batch_.packing, runner_.words()});
  }

  const Word* find_positions() const {
    RowBatch<Key> by_position = batch_;
    by_position.reader.indexer = problem_.by_position;
    Word* const words = runner_.words();
    const auto locate = [&](const auto& columns) {
      job_.communicator.attempt([&] { columns.count_ties(words); });
      job_.combine(Combine::exclusive_sum, words, 2 * searches());
      job_.communicator.attempt(
          [&] { columns.locate(problem_.rule.skip_nan, job_.part.window.first, words); });
      job_.combine(Combine::sum, words, 2 * searches());
    };
    return batch_.reader.has_key_for_missing() && with_columns(by_position, locate)
               ? words
               : locate_in_trees(by_position);
  }

  const Word* locate_in_trees(const RowBatch<Key>& by_position) const {
    TieTrees trees = job_.params.trees;
    trees.lookups = 2 * searches();
    Word* const nodes = runner_.words();
    runner_.fill(nodes, trees.start(1), 0);
    runner_.for_each_item("kograd::mpi::count_ties", batch_.work_map,
                          CountTies<Key, Atomics>{batch_, problem_.rule.skip_nan, trees, nodes});
    const int last_level = trees.root_level() + 1;
    for (int level = 1; level <= last_level; ++level) {
      runner_.for_each("kograd::mpi::sum_ties", trees.lookups * trees.width(level),
                       SumChildren{trees, nodes, level});
    }
    Word* const words = nodes + trees.start(last_level);
    job_.combine(Combine::exclusive_sum, words, trees.lookups);
    runner_.for_each("kograd::mpi::locate", trees.lookups,
                     Locate<Key>{by_position, job_.part.window, trees, nodes, words});
    job_.combine(Combine::sum, words, trees.lookups);
    return words;
  }

  SelectJob& job_;
  const SelectProblem& problem_;
  const Launcher& launcher_;
  Runner<Launcher> runner_;
  RowBatch<Key> batch_;
};

template <class Launcher>
void run_job(SelectJob& job, const Launcher& launcher) {
  with_key_type(job.problem.type, [&](auto key) {
    for (std::size_t number = 0; number < job.query_batches() && job.problem.row_count() != 0;
         ++number) {
      const SelectProblem problem = job.query_batch(number);
      for (std::int64_t row = 0; row < problem.row_count(); row += job.params.work_map.rows) {
        BatchSelection<decltype(key), Launcher>(job, problem, row, launcher).run();
      }
    }
  });
  job.communicator.agree();
}

}  // namespace kograd::impl::mpi
