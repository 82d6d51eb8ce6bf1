/// \file
/// `share`: a gather where every operand takes all, and otherwise the Kernel of the reduction.
#include "scatter/host/share_kernel.hpp"
#include "scatter/host/steps.hpp"

namespace kograd::impl::host_scatter {
namespace {

void share_by_copying(const Step& step, const ScatterProblem& problem) {
  if (problem.result) {
    ScatterProblem reading = problem;
    reading.x = problem.out_grad;
    reading.out_grad = reading.out = reading.value = {};
    gather(step, reading);
  }
  if (problem.out && !problem.hits_only) {
    transfer_region(step, problem, problem.out_grad);
  }
}

}  // namespace

bool is_mere_copy(const ScatterProblem& problem) {
  return problem.reduce == Reduce::add &&
         (!problem.out || (problem.include_self && may_rewrite_unhit(problem)));
}

void share(const Step& step, const ScatterProblem& problem) {
  const Reduce reduce = problem.reduce;
  if (is_mere_copy(problem)) {
    share_by_copying(step, problem);
  } else if (reduce == Reduce::assign) {
    share_with_last(step, problem);
  } else if (reduce == Reduce::add || reduce == Reduce::mean) {
    share_evenly(step, problem);
  } else if (reduce == Reduce::mul) {
    share_with_factors(step, problem);
  } else {
    share_with_extremes(step, problem);
  }
}

}  // namespace kograd::impl::host_scatter
