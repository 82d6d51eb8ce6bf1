/// \file
/// A checked call of `kron_apply` or its gradient, with marks and options worked into strides.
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
  Matrix gradient{};  ///< Its data is null if there is none to write.
  bool add = false;

  bool has_gradient() const { return gradient.data != nullptr; }
};

struct Vectors {
  void* data = nullptr;     ///< Null for an argument that is absent.
  std::int64_t stride = 0;  ///< Along a vector.
  std::int64_t batch_stride = 0;
};

/// Without a factor's gradient, `x_grad` is a forward problem: that of the adjoint factors.
struct Problem {
  DType type;
  std::vector<Factor> factors;
  std::int64_t batch;
  std::int64_t x_length;
  std::int64_t out_length;
  Vectors x;
  Vectors out;  ///< Or `out_grad`.
  Vectors x_grad;
  bool add;  ///< To the vectors that are written: `out` or `x_grad`.
};

/// Whether this is a gradient problem, or a part of one.
bool has_gradients(const std::vector<Factor>& factors);

/// The factors of the conjugate transpose of their product, without gradients.
std::vector<Factor> adjoints(const std::vector<Factor>& factors);

/// \throws std::invalid_argument
Problem make_problem(const KronApplyArguments& arguments);
Problem make_problem(const KronApplyGradArguments& arguments);

}  // namespace kograd::impl::kron::apply
