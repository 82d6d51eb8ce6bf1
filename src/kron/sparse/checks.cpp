/// \file
/// The checks of the sparse Kronecker product. Its kernels are templates, and so are in the
/// installed headers include/kograd/impl/kernels/sparse_*.hpp.
#include "core/error.hpp"
#include "core/overlap.hpp"

#include <kograd/impl/kernels/sparse_kron_arguments.hpp>

#include <algorithm>
#include <string>

namespace kograd::impl {
namespace {

std::int64_t product_within(const char* op, const char* what, const std::int64_t of_a,
                            const std::int64_t of_b, const char* type, std::uint64_t limit) {
  limit = std::min<std::uint64_t>(limit, INT64_MAX);
  std::int64_t product = 0;
  if (__builtin_mul_overflow(of_a, of_b, &product) || static_cast<std::uint64_t>(product) > limit) {
    refuse(op, "the product would have " + std::to_string(of_a) + " x " + std::to_string(of_b) +
                   " " + what + ", but the " + type + " type holds at most " +
                   std::to_string(limit));
  }
  return product;
}

void check_length(const char* name, const Tensor* array, const char* model,
                  const std::int64_t length) {
  if (array != nullptr && array->shape.extents[0] != length) {
    refuse(sparse_kron_grad_op, name + (" has " + std::to_string(array->shape.extents[0])) +
                                    " elements, but " + model + " has " + std::to_string(length) +
                                    " entries");
  }
}

}  // namespace

SparseSizes sizes_of_sparse_kron(const SparseSizes& a, const SparseSizes& b,
                                 const std::uint64_t max_ordinal, const std::uint64_t max_offset) {
  const char* const op = sparse_kron_op;
  return {product_within(op, "rows", a.rows, b.rows, "ordinal", max_ordinal),
          product_within(op, "columns", a.columns, b.columns, "ordinal", max_ordinal),
          product_within(op, "entries", a.entries, b.entries, "offset", max_offset)};
}

void check_row_map(const char* name, const std::int64_t first, const std::int64_t last,
                   const std::int64_t entries) {
  if (first != 0 || last != entries) {
    refuse(sparse_kron_op, name + (" has " + std::to_string(entries)) +
                               " entries, but its row map runs from " + std::to_string(first) +
                               " to " + std::to_string(last));
  }
}

void check_sparse_kron_grad(const SparseKronGradArrays& arrays) {
  const auto& [a, b, out_grad] = arrays;
  const NamedTensor a_grad{"a_grad_values", a.grad ? &*a.grad : nullptr};
  const NamedTensor b_grad{"b_grad_values", b.grad ? &*b.grad : nullptr};
  const std::int64_t in_a = a.entries.shape.extents[0];
  const std::int64_t in_b = b.entries.shape.extents[0];
  check_length("out_grad_values", &out_grad, "the product",
               product_within(sparse_kron_grad_op, "entries", in_a, in_b, "size", INT64_MAX));
  check_length(a_grad.name, a_grad.tensor, "a", in_a);
  check_length(b_grad.name, b_grad.tensor, "b", in_b);
  for (const NamedTensor* grad : {&a_grad, &b_grad}) {
    if (grad->tensor != nullptr) {
      check_no_overlap(sparse_kron_grad_op, *grad,
                       {{"out_grad_values", &out_grad},
                        {"the row map of a", &a.row_map},
                        {"the values of a", &a.values},
                        {"the row map of b", &b.row_map},
                        {"the values of b", &b.values},
                        grad == &a_grad ? b_grad : a_grad});
    }
  }
}

}  // namespace kograd::impl
