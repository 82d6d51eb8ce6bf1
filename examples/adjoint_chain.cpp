// The adjoint of three operators, chained by hand and checked against finite differences:
//
//     field = kron(a, b);   field[rows, ::2] += a;   loss = weights . median(field, axis 1)
//
// `a` is used twice, so its gradient has two parts, and `add_to` joins them.
#include <kograd/kograd.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace adjoint {

using Space = Kokkos::DefaultExecutionSpace;
using Matrix = Kokkos::View<double**>;
using Vector = Kokkos::View<double*>;

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

/// Irregular numbers, so that no median is near a tie, where it has no derivative.
Matrix irregular(const int height, const int width, const double phase) {
  const Matrix matrix("input", height, width);
  const auto host = Kokkos::create_mirror_view(matrix);
  for (int i = 0; i < height * width; ++i) {
    host(i / width, i % width) = std::sin(phase + i * i);
  }
  Kokkos::deep_copy(matrix, host);
  return matrix;
}

struct Chain {
  Space space;
  Matrix a = irregular(4, 3, 7);
  Matrix b = irregular(2, 2, 9);
  Vector weights{"weights", 8};
  Kokkos::View<int*> rows{"rows", 4};

  Matrix field{"field", 8, 6};
  Vector medians{"medians", 8};
  Kokkos::View<std::int64_t**> middles{"middles", 8, 2};

  Matrix field_grad{"field_grad", 8, 6};
  Matrix a_grad{"a_grad", 4, 3};
  Matrix b_grad{"b_grad", 2, 2};

  Chain() {
    const double some_weights[] = {1, -2, 3, 0.5, 2, -1, 4, 1.5};
    const int some_rows[] = {5, 0, 5, 2};  // Row 5 is hit twice.
    Kokkos::deep_copy(weights, Kokkos::View<const double*, Kokkos::HostSpace>(some_weights, 8));
    Kokkos::deep_copy(rows, Kokkos::View<const int*, Kokkos::HostSpace>(some_rows, 4));
  }

  void forward() const {
    const auto key = kograd::key(rows, kograd::Slice{{}, {}, 2});
    kograd::kron(space, a, b, field);
    kograd::index_put(space, field, key, a, field, {/*accumulate=*/true});
    kograd::median_with_index(space, field, medians, middles, 1);
  }

  // The same calls in reverse. The gradient of the loss for `medians` is `weights`.
  void backward() const {
    const auto key = kograd::key(rows, kograd::Slice{{}, {}, 2});
    kograd::median_grad(space, field, middles, weights, field_grad, 1);
    kograd::index_put_grad(space, key, field_grad, field_grad, a_grad, {/*accumulate=*/true});
    kograd::kron_grad(space, a, b, field_grad, kograd::add_to(a_grad), b_grad);
  }

  double loss() const {
    forward();
    const auto host_weights = on_host(weights);
    const auto host_medians = on_host(medians);
    double sum = 0;
    for (int row = 0; row < medians.extent_int(0); ++row) {
      sum += host_weights(row) * host_medians(row);
    }
    return sum;
  }
};

/// The central difference of the loss in one element of `input`. The loss is linear in it nearby,
/// so only rounding separates this from the derivative.
double difference(const Chain& chain, const Matrix& input, const int row, const int column) {
  constexpr double step = 1e-6;
  const auto element = Kokkos::subview(input, row, column);
  const double value = on_host(input)(row, column);
  Kokkos::deep_copy(element, value + step);
  const double above = chain.loss();
  Kokkos::deep_copy(element, value - step);
  const double below = chain.loss();
  Kokkos::deep_copy(element, value);
  return (above - below) / (2 * step);
}

bool agrees(const Chain& chain, const char* name, const Matrix& input, const Matrix& gradient) {
  const auto adjoint = on_host(gradient);
  bool all_agree = true;
  for (int row = 0; row < input.extent_int(0); ++row) {
    for (int column = 0; column < input.extent_int(1); ++column) {
      const double estimate = difference(chain, input, row, column);
      const bool is_close = std::abs(adjoint(row, column) - estimate) < 1e-7;
      std::cout << name << '(' << row << ", " << column << "): adjoint " << adjoint(row, column)
                << ", difference " << estimate << (is_close ? "\n" : "  WRONG\n");
      all_agree = all_agree && is_close;
    }
  }
  return all_agree;
}

}  // namespace adjoint

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const adjoint::Chain chain;
  chain.forward();
  chain.backward();
  const bool a_agrees = agrees(chain, "a", chain.a, chain.a_grad);
  const bool b_agrees = agrees(chain, "b", chain.b, chain.b_grad);
  return a_agrees && b_agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
