/// \file
/// The arguments of the scatter and gather operators, as the compiled library receives them.
/// Element types are checked at compile time, before they are erased.
#pragma once

#include <kograd/impl/base/given_number.hpp>
#include <kograd/impl/base/tensor.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>
#include <kograd/scatter_options.hpp>
#include <kograd/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <variant>
#include <vector>

namespace kograd::impl {

/// A host number: the bytes of one element of the type of `x`.
struct HostScalar {
  std::byte bytes[16] = {};
};

template <class Element>
HostScalar scalar_of(const Element& element) {
  static_assert(sizeof(Element) <= sizeof(HostScalar));
  HostScalar scalar;
  std::memcpy(scalar.bytes, &element, sizeof(Element));
  return scalar;
}

/// Rounds once to a floating `type`, and truncates to an integer one.
/// \throws std::invalid_argument if an integer type cannot hold the truncated number.
HostScalar convert_scalar(const char* op, DType type, const GivenNumber& real,
                          const GivenNumber& imag = 0);

using Value = std::variant<Tensor, HostScalar>;

constexpr bool is_coordinate(const DType type) { return type == DType::i32 || type == DType::i64; }

/// A Tensor is a mask if its type is DType::boolean, and otherwise holds i32 or i64 coordinates.
/// A `bool` is a mask of rank 0 on the host.
using KeyItem = std::variant<Slice, std::int64_t, bool, Tensor, PlanHandle, NewAxis, Ellipsis>;
using KeyItems = std::vector<KeyItem>;

struct PutAlongAxisArguments {
  static constexpr const char* op = "kograd::put_along_axis";
  Tensor x;
  Tensor index;
  Value value;
  Tensor out;
  std::int64_t axis;
  PutOptions options;
};

struct PutAlongAxisGradArguments {
  static constexpr const char* op = "kograd::put_along_axis_grad";
  std::optional<Tensor> x;
  Tensor index;
  std::optional<Value> value;
  Tensor out_grad;
  Gradient x_grad;
  Gradient value_grad;
  std::int64_t axis;
  PutOptions options;
};

struct TakeAlongAxisArguments {
  static constexpr const char* op = "kograd::take_along_axis";
  Tensor x;
  Tensor index;
  Tensor out;
  std::int64_t axis;
  TakeOptions options;
};

struct TakeAlongAxisGradArguments {
  static constexpr const char* op = "kograd::take_along_axis_grad";
  Tensor index;
  Tensor out_grad;
  Gradient x_grad;
  std::int64_t axis;
  TakeOptions options;
};

struct IndexPutArguments {
  static constexpr const char* op = "kograd::index_put";
  Tensor x;
  KeyItems key;
  Value value;
  Tensor out;
  IndexPutOptions options;
};

struct IndexPutGradArguments {
  static constexpr const char* op = "kograd::index_put_grad";
  KeyItems key;
  Tensor out_grad;
  Gradient x_grad;
  Gradient value_grad;
  IndexPutOptions options;
};

struct IndexGetArguments {
  static constexpr const char* op = "kograd::index_get";
  Tensor x;
  KeyItems key;
  Tensor out;
};

struct IndexGetGradArguments {
  static constexpr const char* op = "kograd::index_get_grad";
  KeyItems key;
  Tensor out_grad;
  Gradient x_grad;
};

using ScatterArguments =
    std::variant<PutAlongAxisArguments, PutAlongAxisGradArguments, TakeAlongAxisArguments,
                 TakeAlongAxisGradArguments, IndexPutArguments, IndexPutGradArguments,
                 IndexGetArguments, IndexGetGradArguments>;

struct IndexedShapeArguments {
  static constexpr const char* op = "kograd::indexed_shape";
  Shape x;
  KeyItems key;
};

}  // namespace kograd::impl
