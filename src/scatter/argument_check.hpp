/// \file
/// The checks of a scatter call that do not depend on its selection.
#pragma once

#include "core/overlap.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <initializer_list>

namespace kograd::impl::scatter {

/// The tensor that stands behind an argument, or null.
const Tensor* tensor_of(const Value& value);
const Tensor* tensor_of(const Gradient& gradient);

/// Refuses index tensors and masks of a wrong type, rank or address.
void check_key(const char* op, const KeyItems& key);

/// Refuses a value that is no Reduce, and one that elements of `type` do not have.
void check_reduce(const char* op, Reduce reduce, DType type);

/// Refuses a tensor, if it is there, that does not have the shape of `model`.
void check_same_shape(const char* op, NamedTensor tensor, const char* model_name,
                      const Shape& model);

/// The tensors of one call. Absent ones are null.
struct CallTensors {
  const Tensor* index;  ///< Of the operators along an axis.
  const KeyItems* key;  ///< Of the others.
  std::initializer_list<NamedTensor> inputs;
  std::initializer_list<NamedTensor> outputs;

  /// The first output may be the first input, which is never absent.
  bool may_be_in_place = false;
};

/// Refuses a wrong type, rank or address, and an output that overlaps anything.
void check_tensors(const char* op, const CallTensors& tensors);

}  // namespace kograd::impl::scatter
