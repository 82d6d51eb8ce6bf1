#include "kron/reference.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

Extents padded(Extents shape, const Extents& other) {
  shape.insert(shape.begin(), std::max(shape.size(), other.size()) - shape.size(), 1);
  return shape;
}

/// Calls `visit(element of out, element of x, element of y)` for all of out.
template <class Visit>
void for_each_product(const Extents& x_shape, const Extents& y_shape, const Visit& visit) {
  const Extents x = padded(x_shape, y_shape);
  const Extents y = padded(y_shape, x_shape);
  const std::int64_t count = count_elements(x) * count_elements(y);
  Extents coordinates(x.size());
  for (std::int64_t element = 0; element < count; ++element) {
    std::int64_t i = 0;
    std::int64_t j = 0;
    for (std::size_t axis = 0; axis < x.size(); ++axis) {
      i = i * x[axis] + coordinates[axis] / y[axis];
      j = j * y[axis] + coordinates[axis] % y[axis];
    }
    visit(element, i, j);
    for (std::size_t axis = x.size(); axis-- > 0 && ++coordinates[axis] == x[axis] * y[axis];) {
      coordinates[axis] = 0;
    }
  }
}

std::vector<Number> numbers_of(const Array& array) {
  std::vector<Number> numbers(count_elements(array.shape));
  for (std::size_t element = 0; element < numbers.size(); ++element) {
    numbers[element] = number_at(array, static_cast<std::int64_t>(element));
  }
  return numbers;
}

Expectation expect(const Array& like, const std::vector<Number>& numbers) {
  Expectation expectation(like);
  for (std::size_t element = 0; element < numbers.size(); ++element) {
    expectation.set(static_cast<std::int64_t>(element), numbers[element]);
  }
  return expectation;
}

}  // namespace

Extents kron_shape(const Extents& x, const Extents& y) {
  Extents shape = padded(x, y);
  const Extents other = padded(y, x);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] *= other[axis];
  }
  return shape;
}

Expectation expect_kron(const Array& x, const Array& y) {
  const std::vector<Number> a = numbers_of(x);
  const std::vector<Number> b = numbers_of(y);
  Expectation out(filled_array(x.type, kron_shape(x.shape, y.shape)));
  for_each_product(x.shape, y.shape,
                   [&](auto element, auto i, auto j) { out.set(element, a[i] * b[j]); });
  return out;
}

KronGradients expect_kron_grad(const Array& x, const Array& y, const Array& out_grad,
                               const Array& x_start, const Array& y_start) {
  const std::vector<Number> a = numbers_of(x);
  const std::vector<Number> b = numbers_of(y);
  std::vector<Number> x_grad = numbers_of(x_start);
  std::vector<Number> y_grad = numbers_of(y_start);
  for_each_product(x.shape, y.shape, [&](auto element, auto i, auto j) {
    const Number g = number_at(out_grad, element);
    x_grad[i] = x_grad[i] + g * conj(b[j]);
    y_grad[j] = y_grad[j] + g * conj(a[i]);
  });
  return {expect(x, x_grad), expect(y, y_grad)};
}

}  // namespace kograd::test
