#include "kron/apply/steps.hpp"

#include <array>

namespace kograd::impl::kron::apply {
namespace {

constexpr int nowhere = -1;

/// Operand `n` of the result has the strides of operand `sources[n]` of `indexer`.
StridedIndexer<3> rearranged(const StridedIndexer<3>& indexer, const std::array<int, 3>& sources) {
  IndexerBuilder<3> builder;
  for (int axis = 0; axis < indexer.rank; ++axis) {
    Offsets<3> stride{};
    for (int operand = 0; operand < 3; ++operand) {
      stride[operand] =
          sources[operand] == nowhere ? 0 : indexer.axes[axis].stride[sources[operand]];
    }
    builder.add(indexer.axes[axis].extent.value(), stride);
  }
  return builder.in_order();
}

StridedIndexer<3> one_axis(const std::int64_t extent, const Offsets<3>& stride) {
  IndexerBuilder<3> builder;
  builder.add(extent, stride);
  return builder.in_order();
}

/// Returns the product of `matrix` with the operand `from` of `pass`, into its operand `to`.
MatrixProduct application(const Pass& pass, const Matrix& matrix, const int from, const int to) {
  return {pass.type,
          {matrix.data, pass.data[from], pass.data[to]},
          one_axis(matrix.rows, {{matrix.row_stride, 0, pass.stride[to]}}),
          rearranged(pass.columns, {nowhere, from, to}),
          one_axis(matrix.columns, {{matrix.column_stride, pass.stride[from], 0}}),
          {matrix.conjugate, false},
          pass.add};
}

}  // namespace

MatrixProduct transposed(const MatrixProduct& product) {
  const std::array<int, 3> swapped{in_b, in_a, in_c};
  return {product.type,
          {product.data[in_b], product.data[in_a], product.data[in_c]},
          rearranged(product.columns, swapped),
          rearranged(product.rows, swapped),
          rearranged(product.depth, swapped),
          {product.conjugate[in_b], product.conjugate[in_a]},
          product.add};
}

std::vector<MatrixProduct> products_of(const Pass& pass) {
  const Factor& factor = pass.factors.front();
  if (!factor.has_gradient()) {
    return {application(pass, factor.values, in_x, in_out)};
  }
  // The factor's gradient is out_grad times the conjugate transpose of x. If the factor is marked
  // as conjugated, it is the conjugate of that.
  const Matrix& gradient = factor.gradient;
  std::vector<MatrixProduct> products{
      {pass.type,
       {pass.data[in_out], pass.data[in_x], gradient.data},
       one_axis(gradient.rows, {{pass.stride[in_out], 0, gradient.row_stride}}),
       one_axis(gradient.columns, {{0, pass.stride[in_x], gradient.column_stride}}),
       rearranged(pass.columns, {in_out, in_x, nowhere}),
       {gradient.conjugate, !gradient.conjugate},
       factor.add}};
  if (pass.data[in_x_grad] != nullptr) {
    products.push_back(application(pass, factor.values.adjoint(), in_out, in_x_grad));
  }
  return products;
}

Fold fold_into(const DType type, const Matrix& matrix, const bool add, const void* parts,
               const std::int64_t count, const std::int64_t pitch) {
  IndexerBuilder<1> entries;
  entries.add(matrix.columns, {{matrix.column_stride}});
  entries.add(matrix.rows, {{matrix.row_stride}});
  return {type, parts, count, pitch, matrix.data, entries.in_order(), matrix.conjugate, add};
}

Fold fold_into(const MatrixProduct& product, const void* parts, const std::int64_t count) {
  IndexerBuilder<1> builder;
  for (const StridedIndexer<3>* side : {&product.columns, &product.rows}) {
    for (int axis = 0; axis < side->rank; ++axis) {
      builder.add(side->axes[axis].extent.value(), {{side->axes[axis].stride[in_c]}});
    }
  }
  const StridedIndexer<1> entries = builder.in_order();
  return {product.type,       parts,   count, entries.size,
          product.data[in_c], entries, false, product.add};
}

}  // namespace kograd::impl::kron::apply
