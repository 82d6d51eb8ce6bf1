#include "host/forced.hpp"
#include "select/host/host.hpp"
#include "support/test_space.hpp"

#include <kograd/context.hpp>

namespace kograd::test {

// A new Context has a workspace of just the size asked for, so a sanitizer sees any overrun.

ForwardRunner forward_with(const Tuning& tuning) {
  return [tuning](const impl::MedianArguments& arguments) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, arguments.op);
    impl::select_on_host(call, impl::make_problem(arguments), tuning);
  };
}

GradientRunner gradient_with(const Tuning& tuning) {
  return [tuning](const impl::MedianGradArguments& arguments) {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, arguments.op);
    const impl::GradProblem problem = impl::make_problem(arguments);
    impl::grad_on_host(call, problem, call.index_errors(problem.row_length()), tuning);
    call.report_index_errors();
  };
}

}  // namespace kograd::test
