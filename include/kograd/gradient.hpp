/// \file
/// What may stand in place of a gradient: `none` and `add_to`.
#pragma once

namespace kograd {

/// The type of `none`.
struct None {
  explicit None() = default;
};

/// In place of a gradient: skips it and its work. In place of an input: one that the call does
/// not read.
inline constexpr None none{};

/// The result of `add_to`.
template <class Tensor>
struct AddTo {
  Tensor tensor;
};

/// In place of a gradient: adds the gradient to `tensor` instead of overwriting it. Elements that
/// take no gradient keep their bits.
template <class Tensor>
AddTo<Tensor> add_to(const Tensor& tensor) {
  return {tensor};
}

}  // namespace kograd
