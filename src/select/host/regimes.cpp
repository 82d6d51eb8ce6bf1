/// \file
/// The choice of a regime.
#include "select/host/regimes.hpp"

namespace kograd::impl::cpu {

void select(Host& host, const SelectProblem& problem, const Tuning& tuning) {
  with_key_type(problem.type, [&](auto key) {
    const Selection<decltype(key)> selection(host, problem, tuning);
    if (!select_short_rows(selection) && !select_middle_rows(selection)) {
      select_long_rows(selection);
    }
  });
}

void store_gradient(Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning) {
  const ThreadGroup threads(host, problem.row_count() * problem.row_length(),
                            tuning.elements_per_thread);
  const Differentiation job{host, problem, tuning, errors, threads};
  with_key_type(problem.x_grad.type, [&](auto key) {
    if (problem.evenly) {
      store_even_gradient<decltype(key)>(job);
    } else {
      store_indexed_gradient<decltype(key)>(job);
    }
  });
}

}  // namespace kograd::impl::cpu
