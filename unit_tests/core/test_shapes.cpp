/// \file
/// TensorRef's checks, axes and broadcasting.
#include "core/axes.hpp"
#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "support/catch.hpp"
#include "support/reference/array.hpp"
#include "support/thrown.hpp"

#include <kograd/tensor_ref.hpp>

#include <stdexcept>

namespace kograd::test {
namespace {

/// TensorRef only carries its memory space's name.
using Ref = TensorRef<float, struct AnySpace>;

using impl::Shape;

template <class Call>
std::string refusal(const Call& call) {
  return thrown<std::invalid_argument>(call);
}

Extents strides_of(const impl::Tensor& tensor) {
  return {tensor.strides, tensor.strides + tensor.shape.rank};
}

TEST_CASE("a TensorRef is row-major unless it is given strides", "[core]") {
  float value = 0;
  const Ref packed(&value, {2, 3, 4});
  CHECK(Extents{packed.stride(0), packed.stride(1), packed.stride(2)} == Extents{12, 4, 1});
  const TensorRef<const float, AnySpace> strided = Ref(&value, {2, 3}, {0, -5});
  CHECK(strided.data() == &value);
  CHECK(Extents{strided.rank(), strided.extent(1), strided.stride(0), strided.stride(1)} ==
        Extents{2, 3, 0, -5});
  CHECK(Ref(&value).rank() == 0);
}

TEST_CASE("a TensorRef refuses a shape that no tensor has", "[core]") {
  constexpr std::int64_t huge = std::int64_t{1} << 32;
  const Extents ones(11, 1);
  CHECK(refusal([] {
          return Ref(nullptr, {2, -3});
        }) == "kograd::TensorRef: the shape (2, -3) has a negative extent");
  CHECK(refusal([&] { return Ref(nullptr, 11, ones.data()); }) ==
        "kograd::TensorRef: the rank is 11, not 0 to 9");
  CHECK(refusal([&] { return Ref(nullptr, -1, ones.data()); }) ==
        "kograd::TensorRef: the rank is -1, not 0 to 9");
  CHECK(refusal([] {
          return Ref(nullptr, {2, 3}, {1});
        }) == "kograd::TensorRef: the shape (2, 3) needs 2 strides, but 1 are given");
  CHECK(refusal([] {
          return Ref(nullptr, {huge, huge}, {0, 0});
        }) ==
        "kograd::TensorRef: the element count of shape (4294967296, 4294967296) overflows 64 bits");
  CHECK(refusal([] { return Ref(nullptr, {3}, {INT64_MIN}); }) ==
        "kograd::TensorRef: a tensor of shape (3) with stride -9223372036854775808 on axis 0 spans "
        "more than 2^60 bytes");
}

TEST_CASE("axes wrap, in any order and of any integer type", "[core]") {
  const Shape shape{4, {2, 3, 4, 5}};
  const auto resolved = [&](const Axes& axes) {
    return impl::resolve_axes("op", axes, shape).to_ulong();
  };
  CHECK(resolved(all_axes) == 0b1111);
  CHECK(resolved(0) == 0b0001);
  CHECK(resolved({0}) == 0b0001);
  CHECK(resolved(std::size_t{2}) == 0b0100);
  CHECK(resolved({-1, 1}) == 0b1010);
  CHECK(resolved(std::vector<short>{-4, 2}) == 0b0101);
  CHECK(refusal([&] { resolved({}); }) ==
        "op: axes is an empty list; write all_axes to reduce every axis");
  CHECK(refusal([&] { resolved(std::vector<int>(1000, 3)); }) ==
        "op: axis 3 of x (2, 3, 4, 5) is repeated in axes");
  // As a signed number it would be -1.
  CHECK_THROWS_AS(resolved(SIZE_MAX), std::invalid_argument);

  CHECK(impl::to_string(impl::reduce_shape(shape, 0b1010, false)) == "(2, 4)");
  CHECK(impl::to_string(impl::reduce_shape(shape, 0b1010, true)) == "(2, 1, 4, 1)");
  CHECK(impl::to_string(impl::reduce_shape(shape, 0b1111, false)) == "()");
}

TEST_CASE("a list of more axes than any tensor has is refused", "[core]") {
  const Shape shape{9, {1, 1, 1, 1, 1, 1, 1, 1, 1}};
  CHECK(impl::resolve_axes("op", {0, 1, 2, 3, 4, 5, 6, 7, 8}, shape).count() == 9);
  CHECK_THROWS_AS(impl::resolve_axes("op", {0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1}, shape),
                  std::invalid_argument);
}

TEST_CASE("a scalar has the axes 0 and -1", "[core]") {
  CHECK(impl::wrap_axis("op", 0, {}) == 0);
  CHECK(impl::wrap_axis("op", -1, {}) == 0);
  CHECK(refusal([] { impl::wrap_axis("op", 1, {}); }) ==
        "op: axis 1 is out of range for x of shape (); its axes are -1 to 0");
  CHECK_THROWS_AS(impl::resolve_axes("op", {0, -1}, {}), std::invalid_argument);
}

TEST_CASE("shapes broadcast from the right", "[core]") {
  const auto common = [](const Shape& a, const Shape& b) {
    return impl::to_string(impl::broadcast_shapes("op", a, b));
  };
  CHECK(common({4, {8, 1, 6, 1}}, {3, {7, 1, 5}}) == "(8, 7, 6, 5)");
  CHECK(common({}, {2, {3, 4}}) == "(3, 4)");
  CHECK(common({2, {1, 0}}, {2, {0, 1}}) == "(0, 0)");
  CHECK(refusal([&] {
          common({2, {2, 3}}, {1, {2}});
        }) == "op: the shapes (2, 3) and (2) do not broadcast");
  CHECK(refusal([&] {
          common({1, {0}}, {1, {2}});
        }) == "op: the shapes (0) and (2) do not broadcast");
}

TEST_CASE("a tensor is broadcast by strides of zero", "[core]") {
  const impl::Tensor column{nullptr, DType::f32, {3, {1, 3, 1}}, {99, -7, 99}};
  CHECK(strides_of(impl::broadcast_to("op", "value", column, {4, {5, 2, 3, 4}})) ==
        Extents{0, 0, -7, 0});
  CHECK(strides_of(impl::broadcast_to("op", "value", column, {2, {3, 4}})) == Extents{-7, 0});
  CHECK(refusal([&] {
          impl::broadcast_to("op", "value", column, {2, {1, 4}});
        }) == "op: value has shape (1, 3, 1), which does not broadcast to (1, 4)");
  CHECK_THROWS_AS(impl::broadcast_to("op", "value", column, {1, {3}}), std::invalid_argument);
}

}  // namespace
}  // namespace kograd::test
