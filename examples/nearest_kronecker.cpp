// Finds the Kronecker product that is nearest to a matrix, by gradient descent on both factors.
#include <kograd/kron.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>
#include <iostream>

using Space = Kokkos::DefaultExecutionSpace;
using Matrix = Kokkos::View<double**>;

// A cosine of norm 1. Those of different frequencies are orthogonal.
Matrix wave(const int rows, const int columns, const int frequency) {
  const Matrix matrix("wave", rows, columns);
  const auto host = Kokkos::create_mirror_view(matrix);
  const int size = rows * columns;
  for (int i = 0; i < size; ++i) {
    host(i / columns, i % columns) =
        std::sqrt(2.0 / size) * std::cos(M_PI * frequency * (i + 0.5) / size);
  }
  Kokkos::deep_copy(matrix, host);
  return matrix;
}

// to += factor * from
void add(const Matrix& to, const double factor, const Matrix& from) {
  Kokkos::parallel_for(
      "add", to.size(), KOKKOS_LAMBDA(const int i) { to.data()[i] += factor * from.data()[i]; });
}

double norm(const Matrix& matrix) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "norm", matrix.size(),
      KOKKOS_LAMBDA(const int i, double& part) { part += matrix.data()[i] * matrix.data()[i]; },
      sum);
  return std::sqrt(sum);
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Space space;
  const Matrix x("x", 4, 6), x_grad("x_grad", 4, 6);
  const Matrix y("y", 5, 3), y_grad("y_grad", 5, 3);
  const Matrix target("target", 20, 18), residual("residual", 20, 18);

  // Three products of orthonormal factors. The weights are the singular values of the problem, so
  // the best fit is the first product, at a distance of sqrt(4^2 + 3^2) = 5.
  const double weights[] = {8, 4, 3};
  for (int term = 0; term < 3; ++term) {
    kograd::kron(space, wave(4, 6, term + 1), wave(5, 3, term + 1), residual);
    add(target, weights[term], residual);
    add(x, 1.0, wave(4, 6, term + 1));  // The start favours none of them.
    add(y, 0.5, wave(5, 3, term + 1));
  }

  // The loss is half the squared norm of the residual, which is therefore its out_grad.
  for (int step = 0; step <= 100; ++step) {
    kograd::kron(space, x, y, residual);
    add(residual, -1, target);
    if (step % 25 == 0) {
      std::cout << "step " << step << ": distance " << norm(residual) << '\n';
    }
    kograd::kron_grad(space, x, y, residual, x_grad, y_grad);
    add(x, -0.05, x_grad);
    add(y, -0.05, y_grad);
  }

  const double excess = norm(residual) - 5;
  std::cout << "above the optimum by " << excess << '\n';
  return std::abs(excess) < 1e-9 ? 0 : 1;
}
