#include "select/host/host.hpp"

#include "select/host/grad_tiles.hpp"
#include "select/host/job.hpp"

namespace kograd::impl::select::host {

Regime run_regime(Host& host, const SelectProblem& problem, const Tuning& tuning) {
  Regime regime = Regime::sample;
  with_key_type(problem.type, [&](auto key) {
    const SelectJob<decltype(key)> job(host, problem, tuning);
    if (try_network_select(job)) {
      regime = Regime::network;
    } else if (try_pivot_select(job)) {
      regime = Regime::pivot;
    } else {
      sample_select(job);
    }
  });
  return regime;
}

void store_gradient(Host& host, const GradProblem& problem, const PairErrors& errors,
                    const Tuning& tuning) {
  const ThreadGroup threads(host, problem.row_count() * problem.row_length(),
                            tuning.elements_per_thread);
  const GradJob job{host, problem, tuning, errors, threads};
  with_key_type(problem.x_grad.type, [&](auto key) {
    if (problem.evenly) {
      store_even_gradient<decltype(key)>(job);
    } else {
      store_indexed_gradient<decltype(key)>(job);
    }
  });
}

}  // namespace kograd::impl::select::host
