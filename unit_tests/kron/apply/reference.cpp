#include "kron/apply/reference.hpp"

namespace kograd::test {
namespace {

using Factors = std::vector<DenseMatrix>;

/// The product of the rows of the factors from `first` to `end` - 1.
std::int64_t rows_of(const Factors& factors, const std::size_t first, const std::size_t end) {
  std::int64_t product = 1;
  for (std::size_t number = first; number < end; ++number) {
    product *= factors[number].rows;
  }
  return product;
}

/// Applies the factors one by one, from the first, but for the one numbered `skipped`.
DenseMatrix apply_all_but(const Factors& factors, const std::size_t skipped, DenseMatrix x) {
  std::int64_t outer = 1;
  for (std::size_t number = 0; number < factors.size(); ++number) {
    const DenseMatrix& a = factors[number];
    if (number == skipped) {
      outer *= a.columns;
      continue;
    }
    std::int64_t inner = 1;
    for (std::size_t later = number + 1; later < factors.size(); ++later) {
      inner *= factors[later].columns;
    }
    DenseMatrix y(outer * a.rows * inner, x.columns);
    const std::int64_t run = inner * x.columns;
    for (std::int64_t o = 0; o < outer; ++o) {
      for (std::int64_t i = 0; i < a.rows; ++i) {
        for (std::int64_t j = 0; j < a.columns; ++j) {
          for (std::int64_t n = 0; n < run; ++n) {
            y.entries[(o * a.rows + i) * run + n] +=
                a(i, j) * x.entries[(o * a.columns + j) * run + n];
          }
        }
      }
    }
    x = y;
    outer *= a.rows;
  }
  return x;
}

}  // namespace

DenseMatrix marked(const DenseMatrix& matrix, const bool transpose, const bool conjugate) {
  DenseMatrix result = transpose ? DenseMatrix(matrix.columns, matrix.rows) : matrix;
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    for (std::int64_t j = 0; j < matrix.columns; ++j) {
      (transpose ? result(j, i) : result(i, j)) =
          conjugate ? std::conj(matrix(i, j)) : matrix(i, j);
    }
  }
  return result;
}

DenseMatrix magnitudes(DenseMatrix matrix) {
  for (std::complex<double>& entry : matrix.entries) {
    entry = std::abs(entry);
  }
  return matrix;
}

DenseMatrix reference_kron_apply(const Factors& factors, const DenseMatrix& x) {
  return apply_all_but(factors, factors.size(), x);
}

Factors reference_kron_apply_grad(const Factors& factors, const DenseMatrix& x,
                                  const DenseMatrix& out_grad) {
  Factors gradients;
  Factors adjoints;
  for (std::size_t number = 0; number < factors.size(); ++number) {
    const DenseMatrix& a = factors[number];
    const DenseMatrix others = apply_all_but(factors, number, x);
    const std::int64_t run = rows_of(factors, number + 1, factors.size()) * x.columns;
    DenseMatrix& gradient = gradients.emplace_back(a.rows, a.columns);
    for (std::int64_t o = 0; o < rows_of(factors, 0, number); ++o) {
      for (std::int64_t i = 0; i < a.rows; ++i) {
        for (std::int64_t j = 0; j < a.columns; ++j) {
          for (std::int64_t n = 0; n < run; ++n) {
            gradient(i, j) += out_grad.entries[(o * a.rows + i) * run + n] *
                              std::conj(others.entries[(o * a.columns + j) * run + n]);
          }
        }
      }
    }
    adjoints.push_back(marked(a, true, true));
  }
  gradients.push_back(reference_kron_apply(adjoints, out_grad));
  return gradients;
}

}  // namespace kograd::test
