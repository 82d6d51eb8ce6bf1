/// \file
/// Whether tensors share memory.
///
/// The general question is NP-hard, so the search is bounded and an undecided case counts as an
/// overlap. It always decides disjoint ranges, and slices of one array that have equal strides.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <initializer_list>

namespace kograd::impl {

/// Whether a byte belongs to an element of each.
bool overlap(const Tensor& a, const Tensor& b);

/// Whether two elements have one address.
bool overlaps_itself(const Tensor& tensor);

struct NamedTensor {
  const char* name;
  const Tensor* tensor;  ///< Null for an argument that is absent.
};

/// Refuses an `output` that overlaps itself or one of `others`.
void check_no_overlap(const char* op, NamedTensor output,
                      std::initializer_list<NamedTensor> others);

}  // namespace kograd::impl
