/// \file
/// The description of one call of a scatter or gather operator.
#pragma once

#include "support/random_array.hpp"
#include "support/random_indices.hpp"
#include "support/reference/targets.hpp"
#include "support/stored_array.hpp"

#include <kograd/scatter_options.hpp>
#include <kograd/summation.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kograd::test {

enum class ScatterOp { put_along_axis, take_along_axis, index_put, index_get };

enum class ValueForm {
  full,         ///< An element for each point.
  scalar,       ///< A host number. Its gradient has rank 0.
  one_element,  ///< A tensor of any rank.
  stretched,    ///< Some extents are 1; leading ones may be missing or, under a key, surplus.
  oversized,    ///< Larger than the points where that is allowed, and otherwise full.
};

using Store = impl::Gradient::Store;

struct ScatterLayouts {
  Layout x = Layout::row_major;
  Layout index = Layout::row_major;  ///< Of masks too.
  Layout value = Layout::row_major;
  Layout out = Layout::row_major;  ///< Of out or x_grad, and so of an input updated in place.
  Layout out_grad = Layout::row_major;
  Layout value_grad = Layout::row_major;
};

struct ScatterCase {
  ScatterOp op = ScatterOp::put_along_axis;
  bool is_gradient = false;
  DType type = DType::f32;
  Extents shape;  ///< Of x.

  /// An index tensor or mask that has a shape and no words is filled at random, as below.
  Array index{DType::i64, {}, {}};
  std::int64_t axis = 0;
  Subscript key;

  /// index_put accumulates under Reduce::add, and must include self; the takes use `broadcast`.
  PutOptions options;
  Summation summation = Summation::repeatable;

  Hits hits = Hits::uniform;
  bool has_negative_indices = false;
  DType index_type = DType::i64;  ///< Of those that are filled at random.
  std::int64_t true_count = -1;   ///< In each mask that is; if negative, about half.

  Numbers numbers = Numbers::whole;
  ValueForm value_form = ValueForm::full;
  std::optional<Extents> value_shape;  ///< In place of the one that the form gives.

  /// If not empty: the words of these tensors, in place of `numbers`.
  std::vector<Word> x;
  std::vector<Word> value;
  std::vector<Word> out_grad;

  ScatterLayouts layouts;
  bool in_place = false;  ///< In a put, `out` is `x`, or a gradient `x_grad` is `out_grad`.
  Store x_grad = Store::overwrite;
  Store value_grad = Store::overwrite;
  bool omits_unread = false;  ///< Passes `none` for `x` and `value` if the gradient allows it.
  std::uint64_t seed = 1;

  bool is_put() const { return op == ScatterOp::put_along_axis || op == ScatterOp::index_put; }
  bool has_key() const { return op == ScatterOp::index_put || op == ScatterOp::index_get; }
};

/// Items of a key, to be filled at random.
inline Array any_indices(const Extents& shape) { return {DType::i64, shape, {}}; }
inline Array any_mask(const Extents& shape) { return {DType::boolean, shape, {}}; }

/// put_along_axis and index_put with all else at its default. Set `op` for a take or a get.
ScatterCase along_axis_case(const Extents& shape, const Extents& index_shape, std::int64_t axis);
ScatterCase subscript_case(const Extents& shape, const Subscript& key);

/// Those that put_along_axis has for the type.
std::vector<Reduce> reductions_of(DType type);

const char* name(Reduce reduce);
std::string describe(const Subscript& key);
std::string describe(const ScatterCase& c);

}  // namespace kograd::test
