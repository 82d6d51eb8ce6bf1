/// \file
/// Takes `except_value`, `except_where` and `with_count` apart.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/median_arguments.hpp>
#include <kograd/missing.hpp>

#include <optional>

namespace kograd::impl {

/// What stands in place of x: its `Data`, and its `Mask` or None.
template <class X>
struct InputParts {
  using Data = X;
  using Mask = None;
  static constexpr int fills = 0;
  static constexpr int masks = 0;

  static const Data& data(const X& x) { return x; }
  static MissingData missing(const X& /*x*/) { return {}; }
};

template <class X>
struct InputParts<ExceptValue<X>> {
  using Data = typename InputParts<X>::Data;
  using Mask = typename InputParts<X>::Mask;
  static constexpr int fills = InputParts<X>::fills + 1;
  static constexpr int masks = InputParts<X>::masks;

  static const Data& data(const ExceptValue<X>& x) { return InputParts<X>::data(x.x); }
  static MissingData missing(const ExceptValue<X>& x) {
    return {x.fill, InputParts<X>::missing(x.x).mask};
  }
};

template <class X, class Where>
struct InputParts<ExceptWhere<X, Where>> {
  using Data = typename InputParts<X>::Data;
  using Mask = Where;
  static constexpr int fills = InputParts<X>::fills;
  static constexpr int masks = InputParts<X>::masks + 1;

  static const Data& data(const ExceptWhere<X, Where>& x) { return InputParts<X>::data(x.x); }
  static MissingData missing(const ExceptWhere<X, Where>& x) {
    return {InputParts<X>::missing(x.x).fill, impl::erase(x.mask)};
  }
};

/// What stands in place of out: its `Data`, and its `Count` or None.
template <class Out>
struct OutputParts {
  using Data = Out;
  using Count = None;
  static constexpr bool has_count = false;

  static const Data& data(const Out& out) { return out; }
  static std::optional<Tensor> count(const Out& /*out*/) { return {}; }
};

template <class Out, class Counts>
struct OutputParts<WithCount<Out, Counts>> {
  using Data = Out;
  using Count = Counts;
  static constexpr bool has_count = true;

  static const Data& data(const WithCount<Out, Counts>& out) { return out.out; }
  static std::optional<Tensor> count(const WithCount<Out, Counts>& out) {
    return impl::erase(out.count);
  }
};

template <class Argument>
constexpr bool is_tensor_of(const DType type) {
  return is_tensor<Argument> && Traits<Argument>::type == type;
}

}  // namespace kograd::impl

/// Checks an InputParts and an OutputParts, and guards the next statement as KOGRAD_REQUIRE does.
#define KOGRAD_REQUIRE_MISSING_DATA(SkipNan, Space, Input, Output)                                \
  KOGRAD_REQUIRE((SkipNan) || Input::fills + Input::masks == 0,                                   \
                 "kograd::except_value and except_where are for nanmedian and nanquantile")       \
  KOGRAD_REQUIRE((SkipNan) || !Output::has_count,                                                 \
                 "kograd::with_count is for nanmedian and nanquantile")                           \
  KOGRAD_REQUIRE(Input::fills <= 1, "kograd::except_value: x can have only one fill value")       \
  KOGRAD_REQUIRE(Input::masks <= 1, "kograd::except_where: x can have only one mask")             \
  KOGRAD_REQUIRE(Input::masks == 0 || is_tensor_of<typename Input::Mask>(DType::boolean),         \
                 "kograd::except_where: the mask must be a View, DynRankView or TensorRef of "    \
                 "bool" KOGRAD_TENSOR_HINT)                                                       \
  KOGRAD_REQUIRE(                                                                                 \
      !Output::has_count || is_tensor_of<typename Output::Count>(DType::i64),                     \
      "kograd::with_count: count must be a tensor of signed 64-bit integers" KOGRAD_TENSOR_HINT)  \
  KOGRAD_REQUIRE(Traits<typename Output::Count>::is_writable,                                     \
                 "kograd::with_count: count must hold non-const values")                          \
  KOGRAD_REQUIRE((are_accessible<Space, typename Input::Mask>),                                   \
                 "kograd::except_where: the mask must be in memory that the execution space can " \
                 "access")                                                                        \
  KOGRAD_REQUIRE(                                                                                 \
      (are_accessible<Space, typename Output::Count>),                                            \
      "kograd::with_count: count must be in memory that the execution space can access")
