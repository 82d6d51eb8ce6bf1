/// \file
/// Takes `except_value`, `except_where` and `with_count` apart.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/median_arguments.hpp>
#include <kograd/missing.hpp>

#include <optional>
#include <type_traits>

namespace kograd::impl {

/// What stands in place of x: its `Data`, and its `Mask` or None.
template <class X>
struct InputParts {
  using Data = X;
  using Mask = None;
  static constexpr bool has_fill = false;

  static const Data& data(const X& x) { return x; }
  static MissingData missing(const X& /*x*/) { return {}; }
};

template <class X>
struct InputParts<ExceptValue<X>> {
  static_assert(!InputParts<X>::has_fill, "kograd::except_value: x can have only one fill value");

  using Data = typename InputParts<X>::Data;
  using Mask = typename InputParts<X>::Mask;
  static constexpr bool has_fill = true;

  static const Data& data(const ExceptValue<X>& x) { return InputParts<X>::data(x.x); }
  static MissingData missing(const ExceptValue<X>& x) {
    return {x.fill, InputParts<X>::missing(x.x).mask};
  }
};

template <class X, class Where>
struct InputParts<ExceptWhere<X, Where>> {
  static_assert(is_none<typename InputParts<X>::Mask>,
                "kograd::except_where: x can have only one mask");
  static_assert(Traits<Where>::is_tensor && Traits<Where>::type == DType::boolean,
                "kograd::except_where: the mask must be a View, DynRankView or TensorRef of bool");

  using Data = typename InputParts<X>::Data;
  using Mask = Where;
  static constexpr bool has_fill = InputParts<X>::has_fill;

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

  static const Data& data(const Out& out) { return out; }
  static std::optional<Tensor> count(const Out& /*out*/) { return {}; }
};

template <class Out, class Counts>
struct OutputParts<WithCount<Out, Counts>> {
  static_assert(Traits<Counts>::is_tensor && Traits<Counts>::type == DType::i64,
                "kograd::with_count: count must be a tensor of signed 64-bit integers");
  static_assert(Traits<Counts>::is_writable,
                "kograd::with_count: count must hold non-const values");

  using Data = Out;
  using Count = Counts;

  static const Data& data(const WithCount<Out, Counts>& out) { return out.out; }
  static std::optional<Tensor> count(const WithCount<Out, Counts>& out) {
    return impl::erase(out.count);
  }
};

template <bool SkipNan, class Space, class X, class Out>
constexpr void check_missing_types() {
  static_assert(SkipNan || std::is_same_v<typename InputParts<X>::Data, X>,
                "kograd::except_value and except_where are for nanmedian and nanquantile");
  static_assert(SkipNan || is_none<typename OutputParts<Out>::Count>,
                "kograd::with_count is for nanmedian and nanquantile");
  static_assert(Traits<typename InputParts<X>::Mask>::template is_accessible_from<Space>,
                "kograd::except_where: the mask must be in memory that the execution space can "
                "access");
  static_assert(Traits<typename OutputParts<Out>::Count>::template is_accessible_from<Space>,
                "kograd::with_count: count must be in memory that the execution space can access");
}

}  // namespace kograd::impl
