#include "kron/apply/runners.hpp"
#include "kron/runners.hpp"
#include "support/test_space.hpp"

#include <kograd/kron.hpp>
#include <kograd/kron_apply.hpp>

namespace kograd::test {

KronRunner library_kron() {
  return {[](const impl::KronArguments& arguments) {
            impl::run(impl::to_context(TestSpace()), arguments);
          },
          [](const impl::KronGradArguments& arguments) {
            impl::run(impl::to_context(TestSpace()), arguments);
          }};
}

ApplyRunner library_kron_apply() {
  return {[](const impl::KronApplyArguments& arguments) {
            impl::run(impl::to_context(TestSpace()), arguments);
          },
          [](const impl::KronApplyGradArguments& arguments) {
            impl::run(impl::to_context(TestSpace()), arguments);
          }};
}

}  // namespace kograd::test
