/// \file
/// The regimes for CPUs, free of Kokkos. All need a row with an element.
#pragma once

#include "primitives/thread_group.hpp"
#include "select/host/grid.hpp"
#include "select/host/selection.hpp"
#include "select/host/tuning.hpp"
#include "select/problem.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::cpu {

void select(Host& host, const SelectProblem& problem, const Tuning& tuning);

/// These two do nothing and return false if the rows are better left to the next regime.
template <class Key>
bool select_short_rows(const Selection<Key>& selection);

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

void store_gradient(Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning);

/// What both regimes of the gradient work with.
struct Differentiation {
  Host& host;
  const GradProblem& problem;
  const Tuning& tuning;
  const PairErrors& errors;
  ThreadGroup threads;
};

template <class Key>
void store_indexed_gradient(const Differentiation& job);

template <class Key>
void store_even_gradient(const Differentiation& job);

}  // namespace kograd::impl::cpu
