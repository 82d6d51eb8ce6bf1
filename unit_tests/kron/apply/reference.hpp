/// \file
/// `kron_apply` and its gradients in plain loops, which share no code with the library.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace kograd::test {

struct DenseMatrix {
  DenseMatrix(const std::int64_t row_count, const std::int64_t column_count, const double value = 0)
      : rows(row_count), columns(column_count), entries(row_count * column_count, value) {}

  std::complex<double>& operator()(const std::int64_t row, const std::int64_t column) {
    return entries[row * columns + column];
  }
  std::complex<double> operator()(const std::int64_t row, const std::int64_t column) const {
    return entries[row * columns + column];
  }

  std::int64_t rows;
  std::int64_t columns;
  std::vector<std::complex<double>> entries;
};

/// Doing it twice gives `matrix` back.
DenseMatrix marked(const DenseMatrix& matrix, bool transpose, bool conjugate);

/// The absolute value of each entry.
DenseMatrix magnitudes(DenseMatrix matrix);

/// The vectors are the columns of `x`.
DenseMatrix reference_kron_apply(const std::vector<DenseMatrix>& factors, const DenseMatrix& x);

/// That of each factor, and then that of `x`.
std::vector<DenseMatrix> reference_kron_apply_grad(const std::vector<DenseMatrix>& factors,
                                                   const DenseMatrix& x,
                                                   const DenseMatrix& out_grad);

}  // namespace kograd::test
