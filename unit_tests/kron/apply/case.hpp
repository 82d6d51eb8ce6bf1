/// \file
/// Runs one case of `kron_apply` and its gradient, and compares them with the reference.
#pragma once

#include "kron/apply/reference.hpp"
#include "kron/apply/runners.hpp"
#include "support/random.hpp"
#include "support/stored_array.hpp"

#include <vector>

namespace kograd::test {

using Store = impl::Gradient::Store;

struct ApplyCase {
  struct Factor {
    std::int64_t rows;  ///< With the marks applied, like `columns`.
    std::int64_t columns;
    bool transpose = false;
    bool conjugate = false;
    Store store = Store::overwrite;
  };

  std::vector<Factor> factors;
  std::int64_t batch = 1;
  DType type = DType::f32;
  KronApplyOptions options = {};
  Store x_store = Store::overwrite;
  Layout x_layout = Layout::row_major;
  Layout result_layout = Layout::row_major;  ///< Of `out`, `out_grad` and `x_grad`.
  Layout factor_layout = Layout::row_major;  ///< Of the factors and their gradients.
  std::uint64_t seed = 1;
};

std::vector<DType> apply_types();

/// The same shapes, with a random type, marks, layouts and subset of the gradients.
ApplyCase varied(ApplyCase c, Random& random);

/// Vectors of up to `max_elements` in all, and sides of up to `max_side`.
ApplyCase random_apply_case(std::int64_t max_elements, std::int64_t max_side, Random& random);

/// Makes one assertion: that all results are within a few roundings of the reference's, and that
/// the inputs and all guards are unchanged. Returns the bits of the results.
std::vector<Word> check_kron_apply(const ApplyCase& c,
                                   const ApplyRunner& runner = library_kron_apply());

/// For real and complex `float`, with factors and `out_grad` of ones and an `x` of equal elements,
/// whose roundings all go one way: asserts that `out` and the gradients of the factors are within
/// 1e-5 of the exact ones. Only the shapes of `c` count.
void check_equal_terms(const ApplyCase& c, const ApplyRunner& runner);

/// Between a matrix and an array of rank 2.
DenseMatrix to_dense(const Array& array);
Array to_array(const DenseMatrix& matrix, DType type);

}  // namespace kograd::test
