#include "kron/runners.hpp"
#include "support/test_space.hpp"

#include <kograd/kron.hpp>

namespace kograd::test {

KronRunner library_kron() {
  return {[](const impl::KronArguments& arguments) {
            impl::run_kron(impl::to_context(TestSpace()), arguments);
          },
          [](const impl::KronGradArguments& arguments) {
            impl::run_kron_grad(impl::to_context(TestSpace()), arguments);
          }};
}

}  // namespace kograd::test
