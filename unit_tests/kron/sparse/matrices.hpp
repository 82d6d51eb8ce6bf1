/// \file
/// Sparse matrices on the host, with plain loops for their Kronecker product and its gradients.
#pragma once

#include "support/random.hpp"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::test {

using Numbers128 = std::vector<std::complex<double>>;
using Integers = std::vector<std::int64_t>;

struct Sparse {
  std::int64_t column_count = 0;
  Integers row_map = {0};
  Integers columns;
  Numbers128 values;

  std::size_t rows() const { return row_map.size() - 1; }
};

/// Small and whole, so that every sum is exact.
inline Numbers128 whole_numbers(const std::size_t count, const bool are_complex, Random& random) {
  Numbers128 numbers(count);
  for (auto& number : numbers) {
    number = {static_cast<double>(random.between(-3, 3)),
              static_cast<double>(are_complex ? random.between(-3, 3) : 0)};
  }
  return numbers;
}

/// With sorted rows of these lengths.
inline Sparse random_sparse(const Integers& lengths, const bool is_complex, Random& random) {
  Sparse matrix;
  for (const std::int64_t length : lengths) {
    std::int64_t column = 0;
    for (std::int64_t entry = 0; entry < length; ++entry) {
      column += random.between(0, 1);
      matrix.columns.push_back(column++);
    }
    matrix.column_count = std::max(matrix.column_count, column);
    matrix.row_map.push_back(matrix.row_map.back() + length);
  }
  matrix.values = whole_numbers(matrix.columns.size(), is_complex, random);
  return matrix;
}

/// The product, and for each of its entries those of `a` and of `b` that made it.
struct ReferenceProduct {
  Sparse matrix;
  Integers in_a;
  Integers in_b;

  ReferenceProduct(const Sparse& a, const Sparse& b) {
    matrix.column_count = a.column_count * b.column_count;
    for (std::size_t i = 0; i < a.rows(); ++i) {
      for (std::size_t k = 0; k < b.rows(); ++k) {
        for (std::int64_t p = a.row_map[i]; p < a.row_map[i + 1]; ++p) {
          for (std::int64_t q = b.row_map[k]; q < b.row_map[k + 1]; ++q) {
            matrix.columns.push_back(a.columns[p] * b.column_count + b.columns[q]);
            matrix.values.push_back(a.values[p] * b.values[q]);
            in_a.push_back(p);
            in_b.push_back(q);
          }
        }
        matrix.row_map.push_back(static_cast<std::int64_t>(in_a.size()));
      }
    }
  }
};

/// Adds one factor's gradient to `gradient`.
inline void add_reference_gradient(Numbers128& gradient, const Integers& in_own,
                                   const Integers& in_other, const Sparse& other,
                                   const Numbers128& out_grad) {
  for (std::size_t entry = 0; entry < out_grad.size(); ++entry) {
    gradient[in_own[entry]] += out_grad[entry] * std::conj(other.values[in_other[entry]]);
  }
}

}  // namespace kograd::test
