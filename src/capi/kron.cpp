/// \file
/// The C functions for kron and kron_apply.
#include "capi/operands.hpp"

#include <vector>

namespace kograd::impl::capi {
namespace {

std::vector<KronFactor<Tensor>> read_factors(Operands& operands, const kograd_kron_factor* factors,
                                             const int count) {
  operands.check_list("factors", factors, count);
  std::vector<KronFactor<Tensor>> read;
  read.reserve(count);
  for (int place = 0; place < count; ++place) {
    const kograd_kron_factor& factor = factors[place];
    read.push_back(
        {operands.data("a factor", factor.matrix), factor.transpose != 0, factor.conjugate != 0});
  }
  return read;
}

KronApplyOptions of_apply(const kograd_kron_apply_options& options) {
  return {options.axis, options.transpose != 0, options.conjugate != 0};
}

}  // namespace

extern "C" {

kograd_status kograd_kron(void* stream, const DLTensor* x, const DLTensor* y, const DLTensor* out,
                          const kograd_kron_options* options) {
  return enter("kograd::kron", stream, [&](Operands& operands) {
    operands.options(options);
    const KronArguments call{operands.lead("x", x, Takes::numbers), operands.data("y", y),
                             operands.data("out", out)};
    operands.execute(&call);
  });
}

kograd_status kograd_kron_grad(void* stream, const DLTensor* x, const DLTensor* y,
                               const DLTensor* out_grad, const DLTensor* x_grad,
                               const DLTensor* y_grad, const kograd_kron_options* options) {
  return enter("kograd::kron_grad", stream, [&](Operands& operands) {
    const kograd_kron_options read = operands.options(options);
    const Tensor gradient = operands.lead("out_grad", out_grad, Takes::numbers);
    const KronGradArguments call{operands.data_if_given("x", x), operands.data_if_given("y", y),
                                 gradient, operands.gradient("x_grad", x_grad, read.add_to_x_grad),
                                 operands.gradient("y_grad", y_grad, read.add_to_y_grad)};
    operands.execute(&call);
  });
}

kograd_status kograd_kron_apply(void* stream, const kograd_kron_factor* factors,
                                const int factor_count, const DLTensor* x, const DLTensor* out,
                                const kograd_kron_apply_options* options) {
  return enter("kograd::kron_apply", stream, [&](Operands& operands) {
    const Tensor vectors = operands.lead("x", x, Takes::linear_algebra);
    const KronApplyArguments call{read_factors(operands, factors, factor_count), vectors,
                                  operands.data("out", out), of_apply(operands.options(options))};
    operands.execute(&call);
  });
}

kograd_status kograd_kron_apply_grad(void* stream, const kograd_kron_factor* factors,
                                     const int factor_count, const DLTensor* x,
                                     const DLTensor* out_grad, const DLTensor* x_grad,
                                     const kograd_kron_apply_options* options) {
  return enter("kograd::kron_apply_grad", stream, [&](Operands& operands) {
    const kograd_kron_apply_options read = operands.options(options);
    const Tensor gradient = operands.lead("out_grad", out_grad, Takes::linear_algebra);
    KronApplyGradArguments call{read_factors(operands, factors, factor_count),
                                operands.data_if_given("x", x),
                                gradient,
                                {},
                                operands.gradient("x_grad", x_grad, read.add_to_x_grad),
                                of_apply(read)};
    for (int place = 0; place < factor_count; ++place) {
      call.factor_grads.push_back(operands.gradient("the gradient of a factor", factors[place].grad,
                                                    factors[place].add_to_grad));
    }
    operands.execute(&call);
  });
}

}  // extern "C"
}  // namespace kograd::impl::capi
