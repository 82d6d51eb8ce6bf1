#include "core/host_of_call.hpp"
#include "select/host/forced.hpp"
#include "support/problem_runner.hpp"
#include "support/test_space.hpp"

#include <kograd/context.hpp>

namespace kograd::test {

// A new Context has a workspace of just the size asked for, so a sanitizer sees any overrun.

SelectionRunner forward_with(const Forced& tuning) {
  return through([tuning](const impl::select::SelectProblem& problem) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "select");
    impl::HostOfCall<TestSpace> host(call);
    tuning.require_ran(impl::select::host::run_regime(host, problem, tuning));
  });
}

DifferentiationRunner gradient_with(const Forced& tuning) {
  return gradient_through([tuning](const impl::select::GradProblem& problem) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "differentiate");
    impl::HostOfCall<TestSpace> host(call);
    const impl::IndexErrorSink errors = call.index_errors(problem.row_length());
    impl::select::host::store_gradient(host, problem, impl::select::host::PairErrors(errors),
                                       tuning);
    call.report_index_errors();
  });
}

}  // namespace kograd::test
