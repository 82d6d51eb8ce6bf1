/// \file
/// The checkers must see each kind of fault that a kernel can have.
#include "support/catch.hpp"
#include "support/check.hpp"

namespace kograd::test {
namespace {

/// Flips the lowest bit of a byte, counted from a tensor's first element.
void flip(const impl::Tensor& tensor, const int offset) {
  std::byte* const address = static_cast<std::byte*>(tensor.data) + offset;
  std::byte byte{};
  backend_memory().copy_out(&byte, address, 1);
  byte ^= std::byte{1};
  backend_memory().copy_in(address, &byte, 1);
}

/// Its medians are 2 and 5, at position 1 of each row.
Case two_rows() {
  Case c;
  c.shape = {2, 3};
  c.axes = Extents{1};
  c.words = make_array(c.type, c.shape, {1, 2, 3, 4, 5, 6}).words;
  c.with_index = true;
  return c;
}

template <class Spoil>
std::string forward_faults_after(const Spoil& spoil) {
  const auto runner = [&](const impl::MedianArguments& arguments) {
    run_forward(arguments);
    spoil(arguments);
  };
  return forward_faults(two_rows(), runner, backend_memory());
}

TEST_CASE("the forward checker sees a wrong bit anywhere", "[harness]") {
  CHECK(forward_faults_after([](const auto& call) { flip(call.out, 4); }) ==
        "out holds 5.00000048 (0x40a00001) instead of 5 (0x40a00000) at (1)\n");
  CHECK(forward_faults_after([](const auto& call) { flip(call.index.value(), 8); }) ==
        "index holds 0 instead of 1 at (0, 1)\n");
  CHECK(forward_faults_after([](const auto& call) { flip(call.out, 8); }) ==
        "out has a changed guard, 8 bytes from its first element\n");
  CHECK(forward_faults_after([](const auto& call) { flip(call.x, -1); }) ==
        "x has a changed guard, -1 bytes from its first element\n");
}

TEST_CASE("the gradient checker sees zeros that were never written", "[harness]") {
  const auto do_nothing = [](const impl::MedianGradArguments& /*arguments*/) {};
  CHECK(gradient_faults(two_rows(), do_nothing, host_memory()) ==
        "x_grad holds 1.53652219e+16 (0x5a5a5a5a) instead of 0 (0x0) at (0, 0)\n");
}

}  // namespace
}  // namespace kograd::test
