/// \file
/// `scatter_grad` is a gather if every operand gets all of the gradient. Otherwise it runs the
/// Kernel of the reduction.
#include "scatter/host/grad_kernel.hpp"
#include "scatter/host/steps.hpp"

namespace kograd::impl::scatter::host {
namespace {

void grad_by_copying(const Step& step, const ScatterProblem& problem) {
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

void scatter_grad(const Step& step, const ScatterProblem& problem) {
  const Reduce reduce = problem.reduce;
  if (is_mere_copy(problem)) {
    grad_by_copying(step, problem);
  } else if (reduce == Reduce::assign) {
    grad_of_assign(step, problem);
  } else if (reduce == Reduce::add || reduce == Reduce::mean) {
    grad_of_sum(step, problem);
  } else if (reduce == Reduce::mul) {
    grad_of_product(step, problem);
  } else {
    grad_of_extreme(step, problem);
  }
}

}  // namespace kograd::impl::scatter::host
