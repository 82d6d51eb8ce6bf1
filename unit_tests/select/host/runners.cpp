#include "select/host/forced.hpp"
#include "select/host/host.hpp"
#include "support/problem_runner.hpp"
#include "support/test_space.hpp"

#include <kograd/context.hpp>

namespace kograd::test {

// A new Context has a workspace of just the size asked for, so a sanitizer sees any overrun.

SelectionRunner forward_with(const Tuning& tuning) {
  return through([tuning](const impl::SelectProblem& problem) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "select");
    impl::select_on_host(call, problem, tuning);
  });
}

DifferentiationRunner gradient_with(const Tuning& tuning) {
  return gradient_through([tuning](const impl::GradProblem& problem) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "differentiate");
    impl::grad_on_host(call, problem, call.index_errors(problem.row_length()), tuning);
    call.report_index_errors();
  });
}

}  // namespace kograd::test
