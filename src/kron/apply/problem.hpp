/// \file
/// A checked call of `kron_apply` or its gradient. Transposes, whether marked on a factor or set in
/// the options, have been turned into strides.
#pragma once

#include <kograd/impl/entry/kron_apply_arguments.hpp>

#include <cstdint>
#include <vector>

namespace kograd::impl::kron::apply {

inline constexpr const char* forward_op = "kograd::kron_apply";
inline constexpr const char* gradient_op = "kograd::kron_apply_grad";

struct Matrix {
  void* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
  bool conjugate;  ///< Whether memory holds the conjugates of the entries.

  Matrix adjoint() const { return {data, columns, rows, column_stride, row_stride, !conjugate}; }
};

struct Factor {
  Matrix values;
  Matrix gradient{};  ///< Its data is null if no gradient is to be written.
  bool add = false;

  bool has_gradient() const { return gradient.data != nullptr; }
};

struct Vectors {
  void* data = nullptr;     ///< Null for an argument that is absent.
  std::int64_t stride = 0;  ///< Between the elements of a vector.
  std::int64_t batch_stride = 0;
};

/// If no factor's gradient is wanted, a call of `kron_apply_grad` becomes a forward problem:
/// `x_grad` is the product of the adjoint factors with `out_grad`.
struct Problem {
  DType type;
  std::vector<Factor> factors;
  std::int64_t batch;
  std::int64_t x_length;
  std::int64_t out_length;
  Vectors x;
  Vectors out;  ///< `out_grad`, in a gradient problem.
  Vectors x_grad;
  bool add;  ///< Whether the result, `out` or `x_grad`, is added to.
};

/// Whether the gradient of any of `factors` is wanted.
bool has_gradients(const std::vector<Factor>& factors);

/// Returns the factors of the conjugate transpose of the product of `factors`, without gradients.
std::vector<Factor> adjoints(const std::vector<Factor>& factors);

/// \throws std::invalid_argument
Problem make_problem(const KronApplyArguments& arguments);
Problem make_problem(const KronApplyGradArguments& arguments);

}  // namespace kograd::impl::kron::apply
