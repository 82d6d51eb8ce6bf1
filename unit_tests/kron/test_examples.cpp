/// \file
/// Results written out in full, finite differences, and errors.
#include "kron/case.hpp"
#include "kron/reference.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"

#include <cmath>
#include <stdexcept>

namespace kograd::test {
namespace {

using Values = std::vector<double>;

Array kron_of(const Array& x, const Array& y) {
  const StoredArray out(poisoned_array(x.type, kron_shape(x.shape, y.shape)));
  library_kron().forward({StoredArray(x).tensor(), StoredArray(y).tensor(), out.tensor()});
  CHECK(out.difference_from(expect_kron(x, y)) == "");
  return out.current();
}

std::pair<Array, Array> gradients_of(const Array& x, const Array& y, const Array& out_grad) {
  const StoredArray x_grad(poisoned_array(x.type, x.shape));
  const StoredArray y_grad(poisoned_array(y.type, y.shape));
  library_kron().gradient({StoredArray(x).tensor(),
                           StoredArray(y).tensor(),
                           StoredArray(out_grad).tensor(),
                           {Store::overwrite, x_grad.tensor()},
                           {Store::overwrite, y_grad.tensor()}});
  const KronGradients expected = expect_kron_grad(x, y, out_grad, filled_array(x.type, x.shape),
                                                  filled_array(y.type, y.shape));
  CHECK(x_grad.difference_from(expected.x_grad) + y_grad.difference_from(expected.y_grad) == "");
  return {x_grad.current(), y_grad.current()};
}

double dot(const Array& a, const Array& b) {
  const Values left = values_of(a);
  const Values right = values_of(b);
  double sum = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    sum += left[i] * right[i];
  }
  return sum;
}

StoredArray zeros(const Extents& shape) { return StoredArray(filled_array(DType::f32, shape)); }

std::string refusal(const impl::KronArguments& arguments) {
  return thrown<std::invalid_argument>([&] { library_kron().forward(arguments); });
}

std::string grad_refusal(const impl::KronGradArguments& arguments) {
  return thrown<std::invalid_argument>([&] { library_kron().gradient(arguments); });
}

}  // namespace

TEST_CASE("kron pads the factor of lower rank", "[kron][quick]") {
  for (const DType type : {DType::f32, DType::f64, DType::i16, DType::i64}) {
    const Array x = make_array(type, {2}, {1, 2});
    const Array y = make_array(type, {2, 2}, {1, 10, 100, 1000});
    CHECK(values_of(kron_of(x, y)) == Values{1, 10, 2, 20, 100, 1000, 200, 2000});
    const auto [x_grad, y_grad] =
        gradients_of(x, y, make_array(type, {2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}));
    CHECK(values_of(x_grad) == Values{6521, 8743});
    CHECK(values_of(y_grad) == Values{7, 10, 19, 22});
  }
}

TEST_CASE("kron_grad conjugates the other factor", "[kron][quick]") {
  for (const DType type : {DType::c64, DType::c128}) {
    const Array x = make_array(type, {1}, {1, 2});
    const Array y = make_array(type, {2}, {0, 3, 1, 0});
    CHECK(values_of(kron_of(x, y)) == Values{-6, 3, 1, 2});
    const auto [x_grad, y_grad] = gradients_of(x, y, make_array(type, {2}, {1, 0, 0, 1}));
    CHECK(values_of(x_grad) == Values{0, -2});
    CHECK(values_of(y_grad) == Values{1, -2, 2, 1});
  }
}

TEST_CASE("kron wraps integers, and sums 16-bit floats in float", "[kron]") {
  CHECK(values_of(kron_of(make_array(DType::i8, {2}, {100, -128}),
                          make_array(DType::i8, {}, {3}))) == Values{44, -128});
  for (const DType type : {DType::f16, DType::bf16}) {
    const Array ones = make_array(type, {4096}, Values(4096, 1));
    CHECK(values_of(gradients_of(make_array(type, {}, {1}), ones, ones).first) == Values{4096});
  }
}

TEST_CASE("kron does not skip zeros, and an infinity reaches only its own sums", "[kron]") {
  const Array x = make_array(DType::f32, {3}, {0, 1, 2});
  Values values(9, 1);
  values[8] = HUGE_VAL;
  const Array y = make_array(DType::f32, {9}, values);
  CHECK(std::isnan(values_of(kron_of(x, y))[8]));
  const auto [x_grad, y_grad] = gradients_of(x, y, make_array(DType::f32, {27}, Values(27, 1)));
  CHECK(values_of(x_grad) == Values(3, HUGE_VAL));
  CHECK(values_of(y_grad) == Values(9, 3));
}

TEST_CASE("beside an empty factor the gradient is +0, and add_to changes no bit", "[kron]") {
  const Array x = make_array(DType::f32, {2}, {-0.0, HUGE_VAL});
  const Array empty = filled_array(DType::f32, {0, 3});
  const Array out_grad = filled_array(DType::f32, {0, 6});
  CHECK(gradients_of(x, empty, out_grad).first.words == std::vector<Word>{0, 0});

  const StoredArray x_grad(x);
  library_kron().gradient({std::nullopt,
                           StoredArray(empty).tensor(),
                           StoredArray(out_grad).tensor(),
                           {Store::add, x_grad.tensor()},
                           {}});
  CHECK(x_grad.change() == "");
}

// The real part of the sum of conj(out_grad) * out is linear in each factor, so central differences
// are exact but for rounding.
TEST_CASE("kron_grad matches finite differences", "[kron]") {
  Random random(1);
  for (const KronCase& c : telling_shapes()) {
    const DType type = random.pick<DType>({DType::f64, DType::c128});
    INFO(describe(c.x) + " by " + describe(c.y) + ", " + name(type));
    const auto draw = [&](const Extents& shape) {
      return random_array(type, shape, Numbers::normal, random);
    };
    const Array factors[2] = {draw(c.x), draw(c.y)};
    const Array out_grad = draw(kron_shape(c.x, c.y));
    const auto [x_grad, y_grad] = gradients_of(factors[0], factors[1], out_grad);
    const int moved = static_cast<int>(random.between(0, 1));
    const Array direction = draw(factors[moved].shape);
    const auto loss = [&](const double step) {
      Values values = values_of(factors[moved]);
      const Values along = values_of(direction);
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] += step * along[i];
      }
      const Array nearby = make_array(type, direction.shape, values);
      return dot(out_grad, moved == 0 ? kron_of(nearby, factors[1]) : kron_of(factors[0], nearby));
    };
    const double slope = (loss(1e-3) - loss(-1e-3)) / 2e-3;
    CHECK(std::abs(slope - dot(moved == 0 ? x_grad : y_grad, direction)) < 1e-6);
  }
}

TEST_CASE("a wrong shape for kron names all three", "[kron][errors]") {
  const StoredArray x = zeros({2, 2});
  const StoredArray y = zeros({3});
  const StoredArray out(poisoned_array(DType::f32, {6, 2}));
  CHECK(refusal({x.tensor(), y.tensor(), out.tensor()}) ==
        "kograd::kron: out has shape (6, 2), but x (2, 2) and y (3) give (2, 6)");
  CHECK(refusal({x.tensor(), y.tensor(), zeros({1, 2, 6}).tensor()}) ==
        "kograd::kron: out has shape (1, 2, 6), but x (2, 2) and y (3) give (2, 6)");
  CHECK(out.change() == "");

  const StoredArray x_grad(poisoned_array(DType::f32, {2, 2}));
  const impl::Gradient wanted{Store::overwrite, x_grad.tensor()};
  CHECK(grad_refusal({x.tensor(), y.tensor(), out.tensor(), {}, {}}) ==
        "kograd::kron_grad: out_grad has shape (6, 2), but x (2, 2) and y (3) give (2, 6)");
  CHECK(grad_refusal({std::nullopt, y.tensor(), out.tensor(), wanted, {}}) ==
        "kograd::kron_grad: out_grad has shape (6, 2), but x_grad (2, 2) and y (3) give (2, 6)");
  CHECK(grad_refusal({x.tensor(),
                      y.tensor(),
                      zeros({2, 6}).tensor(),
                      wanted,
                      {Store::add, zeros({1, 3}).tensor()}}) ==
        "kograd::kron_grad: y_grad has shape (1, 3), but y has shape (3)");
  CHECK(grad_refusal({x.tensor(), std::nullopt, zeros({2, 6}).tensor(), wanted, {}}) ==
        "kograd::kron_grad: y may be none only if just y_grad is wanted");
  CHECK(x_grad.change() == "");

  const std::int64_t wide[] = {0, std::int64_t{1} << 32};
  const impl::Tensor empty = impl::make_tensor(nullptr, DType::f32, 2, wide);
  CHECK(refusal({empty, empty, zeros({0, 0}).tensor()}) ==
        "kograd::kron: out has shape (0, 0), but x (0, 4294967296) and y (0, 4294967296) give an "
        "extent that overflows 64 bits");
}

TEST_CASE("kron refuses outputs that overlap, and null pointers", "[kron][errors]") {
  const auto says = [](const std::string& message, const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      INFO(message);
      CHECK(message.find(word) != std::string::npos);
    }
  };
  const StoredArray x = zeros({2});
  const StoredArray y = zeros({2});
  const StoredArray out = zeros({4});
  const StoredArray gradient = zeros({2});
  const StoredArray one = zeros({1});
  says(refusal({x.tensor(), one.tensor(), x.tensor()}), {"kograd::kron: out ", "overlaps x"});
  says(refusal({one.tensor(), y.tensor(), y.tensor()}), {"out ", "overlaps y"});
  impl::Tensor odd = out.tensor();
  odd.strides[0] = 0;
  says(refusal({x.tensor(), y.tensor(), odd}), {"out ", "itself"});
  odd.data = nullptr;
  says(refusal({x.tensor(), y.tensor(), odd}), {"out of shape (4) has a null pointer"});

  const auto with = [&](const impl::Tensor& x_grad, const impl::Tensor& y_grad) {
    return grad_refusal(
        {x.tensor(), y.tensor(), out.tensor(), {Store::add, x_grad}, {Store::add, y_grad}});
  };
  impl::Tensor in_out_grad = out.tensor();
  in_out_grad.shape = x.tensor().shape;
  says(with(gradient.tensor(), gradient.tensor()), {"x_grad ", "overlaps y_grad"});
  says(with(y.tensor(), gradient.tensor()), {"x_grad ", "overlaps y"});
  says(with(gradient.tensor(), in_out_grad), {"y_grad ", "overlaps out_grad"});
}

}  // namespace kograd::test
