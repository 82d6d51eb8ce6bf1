/// \file
/// The regimes for CPUs, free of Kokkos. All need a row with an element.
#pragma once

#include "primitives/host_team.hpp"
#include "select/host/grid.hpp"
#include "select/host/tuning.hpp"
#include "select/problem.hpp"
#include "select/result.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::cpu {

void select(Host& host, const SelectProblem& problem, const Tuning& tuning);

/// What every regime of a selection works with.
template <class Key>
struct Selection {
  Host& host;
  const SelectProblem& problem;
  const Tuning& tuning;
  Team team;
  ResultWriter<Key> result;

  Selection(Host& host, const SelectProblem& problem, const Tuning& tuning)
      : host(host),
        problem(problem),
        tuning(tuning),
        team(host, problem.row_count() * problem.row_length(), tuning.elements_per_thread),
        result(problem) {}

  Range rows() const { return {0, problem.row_count()}; }
  Range steps() const { return {0, problem.row_length()}; }

  TileMover<Key> reader(const ElementWalk& elements) const {
    return {problem.type, {walk_of(problem.rows, row_x), walk_of(elements, element_x)}};
  }

  std::int64_t workspace_limit() const {
    return max(problem.row_count() * problem.row_length() / 10 * result.codec.size,
               tuning.least_workspace_bytes);
  }
};

template <class Key>
void select_short_rows(const Selection<Key>& selection);

/// Does nothing and returns false if the rows are better left to `select_long_rows`.
template <class Key>
bool select_middle_rows(const Selection<Key>& selection);

template <class Key>
void select_long_rows(const Selection<Key>& selection);

/// Receives the pairs that check_pair refuses.
class PairErrors {
 public:
  virtual void report(std::int64_t position, std::int64_t value) const = 0;

 protected:
  ~PairErrors() = default;
};

void store_gradient(const Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning);

/// What both regimes of the gradient work with.
struct Differentiation {
  const GradProblem& problem;
  const Tuning& tuning;
  const PairErrors& errors;
  Team team;
};

template <class Key>
void store_indexed_gradient(const Differentiation& job);

template <class Key>
void store_even_gradient(const Differentiation& job);

}  // namespace kograd::impl::cpu
