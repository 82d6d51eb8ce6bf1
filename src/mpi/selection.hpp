/// \file
/// A selection over ranks: a bracket and the digits of the keys inside it, or else a bisection, and
/// then the positions. Every rank makes the same collectives, whatever it finds in its data.
#pragma once

#include "mpi/bisection.hpp"
#include "mpi/bracket_kernels.hpp"
#include "mpi/brackets.hpp"
#include "mpi/digit_kernels.hpp"
#include "mpi/result_kernels.hpp"
#include "mpi/runner.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// The targets of one turn, in the rows of one batch.
template <class Key, class Launcher>
class BatchSelection {
 public:
  BatchSelection(SelectJob& job, const SelectProblem& problem, const std::int64_t first_row,
                 const Launcher& launcher)
      : job_(job),
        problem_(problem),
        launcher_(launcher),
        runner_(job, job.plan, launcher),
        scan_{job.plan.lanes,
              problem.rows,
              first_row,
              {problem.x, KeyCodec<Key>(problem.type), problem.missing, problem.by_address},
              reinterpret_cast<Probe<Key>*>(job.plan.probes.in(job.memory)),
              {reinterpret_cast<Key*>(job.plan.lists.in(job.memory)),
               job.plan.lane_counts.in(job.memory), job.plan.list_room, job.plan.list_weave},
              job.plan.packing} {
    scan_.lanes.rows = min(scan_.lanes.rows, problem.row_count() - first_row);
    scan_.lanes.targets = Divisor(problem.rule.targets);
  }

  void run() const {
    if (job_.plan.bisection.count_size != 0) {
      settle_by_bits();
    } else {
      settle_by_digits();
    }
    runner_.for_each("kograd::mpi::take_successor", probes(),
                     TakeSuccessor<Key>{scan_.probes, runner_.words()});
    const Word* const positions = problem_.index == nullptr ? nullptr : find_positions();
    runner_.for_each("kograd::mpi::write", probes(),
                     WriteResults<Key>{ResultWriter<Key>(problem_), problem_.rule, problem_.rows,
                                       scan_.first_row, Divisor(rows()), scan_.probes, positions});
  }

 private:
  using Atomics = typename Launcher::Atomics;

  const KeyCodec<Key>& codec() const { return scan_.reader.codec; }
  std::int64_t rows() const { return scan_.lanes.rows; }
  std::int64_t probes() const { return scan_.lanes.probes(); }

  template <class Kernel>
  void gather(const char* label, const Combine how, const std::int64_t size) const {
    runner_.template gather<Kernel>(label, how, size, scan_.lanes, scan_);
  }

  /// Calls `visit(ByteColumns)` and returns true, if the plan has those.
  template <class Visit>
  bool with_columns([[maybe_unused]] const Scan<Key>& scan,
                    [[maybe_unused]] const Visit& visit) const {
    const BisectionPlan& plan = job_.plan.bisection;
    if constexpr (Launcher::is_host) {
      if (plan.copies_bytes) {
        visit(launcher_.byte_columns(scan, bisection_of<Key>(job_), plan.copies.in(job_.memory)));
      }
    }
    return Launcher::is_host && plan.copies_bytes;
  }

  /// These two leave the words of the successors in the message.
  void settle_by_bits() const {
    const auto settle = [&](const auto& counter) {
      bisect(job_, runner_, problem_.rule, scan_, counter);
    };
    if (!with_columns(scan_, settle)) {
      settle(LaneCounter(launcher_, scan_, bisection_of<Key>(job_)));
    }
  }

  void settle_by_digits() const {
    if (job_.plan.log2_sample == 0) {
      aim_by_ends();
    } else {
      aim_by_sample();
    }
    count_brackets();
    // A bracket that has missed leaves a range as wide as the type.
    for (int bits = 0; bits < 8 * codec().size; bits += digit_bits) {
      find_digit();
    }
    gather<FindSuccessor<Key, Atomics>>("kograd::mpi::find_successor", Combine::max, probes());
  }

  void aim_by_ends() const {
    gather<FindEnds<Key, Atomics>>("kograd::mpi::find_ends", Combine::max, 2 * rows());
    runner_.for_each(
        "kograd::mpi::aim", rows(),
        AimByEnds<Key>{scan_.probes, codec(), rows(), problem_.rule.targets, runner_.words()});
  }

  void aim_by_sample() const {
    const std::int64_t size = rows() << job_.plan.log2_sample;
    runner_.for_each(
        "kograd::mpi::sample", size,
        DrawSample<Key>{
            scan_, job_.part.window,
            Strata(job_.part.whole.row_length, std::int64_t{1} << job_.plan.log2_sample),
            job_.plan.log2_sample, reinterpret_cast<Key*>(runner_.words())});
    job_.combine(Combine::sum, runner_.words(), size * sizeof(Key) / sizeof(Word));
    Pair<std::uint32_t> is_open{};
    job_.communicator.attempt([&] { is_open = select_edges(job_, problem_.rule, rows()); });
    runner_.for_each(
        "kograd::mpi::aim", probes(),
        AimBySample<Key>{scan_.probes, codec(), rows(), probes(),
                         reinterpret_cast<const Key*>(job_.plan.edges.in(job_.memory)), is_open});
  }

  void count_brackets() const {
    gather<CountBracket<Key, Atomics>>("kograd::mpi::count_bracket", Combine::sum,
                                       probes() * scan_.packing.words(bracket_bins));
    runner_.for_each("kograd::mpi::enter_bracket", probes(),
                     EnterBracket<Key>{scan_.probes, codec(), problem_.rule, Divisor(rows()),
                                       job_.part.whole.row_length, scan_.packing, runner_.words()});
  }

  void find_digit() const {
    gather<CountDigits<Key, Atomics>>("kograd::mpi::count_digits", Combine::sum,
                                      probes() * scan_.packing.words(digit_bins));
    runner_.for_each("kograd::mpi::narrow", probes(),
                     Narrow<Key>{scan_.probes, scan_.packing, runner_.words()});
  }

  const Word* find_positions() const {
    Scan<Key> by_position = scan_;
    by_position.reader.indexer = problem_.by_position;
    Word* const words = runner_.words();
    const auto locate = [&](const auto& columns) {
      job_.communicator.attempt([&] { columns.count_ties(words); });
      job_.combine(Combine::sum_before, words, 2 * probes());
      job_.communicator.attempt(
          [&] { columns.locate(problem_.rule.skip_nan, job_.part.window.first, words); });
      job_.combine(Combine::sum, words, 2 * probes());
    };
    return scan_.reader.has_key_for_holes() && with_columns(by_position, locate)
               ? words
               : locate_in_trees(by_position);
  }

  const Word* locate_in_trees(const Scan<Key>& by_position) const {
    TieTrees trees = job_.plan.trees;
    trees.seekers = 2 * probes();
    Word* const nodes = runner_.words();
    runner_.fill(nodes, trees.start(1), 0);
    runner_.for_each_lane("kograd::mpi::count_ties", scan_.lanes,
                          CountTies<Key, Atomics>{scan_, problem_.rule.skip_nan, trees, nodes});
    const int last_level = trees.root_level() + 1;
    for (int level = 1; level <= last_level; ++level) {
      runner_.for_each("kograd::mpi::sum_ties", trees.seekers * trees.width(level),
                       SumChildren{trees, nodes, level});
    }
    Word* const words = nodes + trees.start(last_level);
    job_.combine(Combine::sum_before, words, trees.seekers);
    runner_.for_each("kograd::mpi::locate", trees.seekers,
                     Locate<Key>{by_position, job_.part.window, trees, nodes, words});
    job_.combine(Combine::sum, words, trees.seekers);
    return words;
  }

  SelectJob& job_;
  const SelectProblem& problem_;
  const Launcher& launcher_;
  Runner<Launcher> runner_;
  Scan<Key> scan_;
};

template <class Launcher>
void run_job(SelectJob& job, const Launcher& launcher) {
  with_key_type(job.problem.type, [&](auto key) {
    for (std::size_t turn = 0; turn < job.turns() && job.problem.row_count() != 0; ++turn) {
      const SelectProblem problem = job.turn(turn);
      for (std::int64_t row = 0; row < problem.row_count(); row += job.plan.lanes.rows) {
        BatchSelection<decltype(key), Launcher>(job, problem, row, launcher).run();
      }
    }
  });
  job.communicator.agree();
}

}  // namespace kograd::impl::distributed
