/// \file
/// The compile-time checks of the scatter operators. A message says "scatter" for all of them; the
/// compiler's notes name the call.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/key.hpp>

#include <type_traits>

namespace kograd::impl {

template <class Number>
inline constexpr bool is_complex_scalar = is_complex(dtype_of<Number>());

template <class Number>
inline constexpr bool is_scalar = is_real_number<Number> || is_complex_scalar<Number>;

/// The parts that an argument can play. Under `SameRank` it has the rank of `x` or `out_grad`.
template <class Argument>
struct AsIndex {};
template <class Argument>
struct AsIndexOrPlan : AsIndex<Argument> {};
template <class Argument>
struct AsKey {};
template <class Argument>
struct AsValue {};
template <class Argument>
struct AsValueOrNone : AsValue<Argument> {};
template <class Argument>
struct AsXOrNone {};
template <class Argument, bool SameRank = false>
struct AsOut {};
template <class Argument>
using AsOutOfSameRank = AsOut<Argument, true>;
template <class Argument, bool SameRank = false>
struct AsGradient {};
template <class Argument>
using AsGradientOfSameRank = AsGradient<Argument, true>;

/// The checks of a call on `Space`, whose element type is that of `Lead`: `x` or `out_grad`. Each
/// goes on to the next argument only if its own is sound.
template <class Space, class Lead>
class ScatterChecks {
 public:
  template <class... Parts>
  static void check() {
    KOGRAD_REQUIRE(is_tensor<Lead>,
                   "kograd::scatter: x or out_grad must be a View, DynRankView or "
                   "TensorRef" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(
        type != DType::unsupported,
        "kograd::scatter: the elements must be float16, bfloat16, float, double, complex, "
        "bool, signed integers, or unsigned integers of 8 or 16 bits")
    KOGRAD_REQUIRE(
        is_compiled_type(type),
        "kograd::scatter: this element type is not in this build; add it to KOGRAD_TYPES")
    KOGRAD_REQUIRE((are_accessible<Space, Lead>),
                   "kograd::scatter: x or out_grad must be in memory that the execution space can "
                   "access") {
      check_next(Parts()...);
    }
  }

  template <class Index, class... Rest>
  static void check_next(AsIndex<Index> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE(
        is_tensor<Index>,
        "kograd::scatter: index must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(is_coordinate(Traits<Index>::type),
                   "kograd::scatter: index must hold signed integers of 32 or 64 bits")
    KOGRAD_REQUIRE((are_accessible<Space, Index>),
                   "kograd::scatter: index must be in memory that the execution space can access")
    KOGRAD_REQUIRE((may_have_one_rank<Index, Lead>),
                   "kograd::scatter: index must have the rank of x or out_grad") {
      check_next(Rest()...);
    }
  }

 private:
  static constexpr DType type = Traits<Lead>::type;

  static void check_next() {}

  template <class PlanSpace, class... Rest>
  static void check_next(AsIndexOrPlan<ScatterPlan<PlanSpace>> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE((can_access<Space, typename PlanSpace::memory_space>),
                   "kograd::scatter: the plan must be in memory that the execution space can "
                   "access") {
      check_next(Rest()...);
    }
  }

  template <class... MemorySpaces, class... Rest>
  static void check_next(AsKey<Key<MemorySpaces...>> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE((can_access<Space, MemorySpaces> && ...),
                   "kograd::scatter: the tensors of the key must be in memory that the execution "
                   "space can access") {
      check_next(Rest()...);
    }
  }

  template <class Other, class... Rest>
  static void check_next(AsKey<Other> /*part*/, Rest... /*rest*/) {
    static_assert(sizeof(Other) == 0,
                  "kograd::scatter: the subscript must be a Key; wrap its items in key(...)");
  }

  template <class Given, class... Rest>
  static void check_next(AsValue<Given> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE(is_tensor<Given> || is_scalar<Given>,
                   "kograd::scatter: value must be a number, a View, a DynRankView or a "
                   "TensorRef" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(is_scalar<Given> || has_type<Given>(type),
                   "kograd::scatter: value must have the element type of x")
    KOGRAD_REQUIRE((are_accessible<Space, Given>),
                   "kograd::scatter: value must be in memory that the execution space can access")
    KOGRAD_REQUIRE(!is_complex_scalar<Given> || is_complex(type),
                   "kograd::scatter: a complex value needs an x of complex elements") {
      check_next(Rest()...);
    }
  }

  template <class... Rest>
  static void check_next(AsValueOrNone<None> /*part*/, Rest... /*rest*/) {
    check_next(Rest()...);
  }

  template <class X, class... Rest>
  static void check_next(AsXOrNone<X> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE(
        is_tensor<X> || is_none<X>,
        "kograd::scatter: x must be a View, DynRankView, TensorRef or none" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(has_type<X>(type), "kograd::scatter: x must have the element type of out_grad")
    KOGRAD_REQUIRE((may_have_one_rank<X, Lead>),
                   "kograd::scatter: x must have the rank of out_grad")
    KOGRAD_REQUIRE((are_accessible<Space, X>),
                   "kograd::scatter: x must be in memory that the execution space can access") {
      check_next(Rest()...);
    }
  }

  template <class Out, bool SameRank, class... Rest>
  static void check_next(AsOut<Out, SameRank> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE(
        is_tensor<Out>,
        "kograd::scatter: out must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(Traits<Out>::is_writable, "kograd::scatter: out must hold non-const values")
    KOGRAD_REQUIRE(has_type<Out>(type), "kograd::scatter: out must have the element type of x")
    KOGRAD_REQUIRE((are_accessible<Space, Out>),
                   "kograd::scatter: out must be in memory that the execution space can access")
    KOGRAD_REQUIRE((!SameRank || may_have_one_rank<Out, Lead>),
                   "kograd::scatter: out must have the rank of x") {
      check_next(Rest()...);
    }
  }

  template <class Grad, bool SameRank, class... Rest>
  static void check_next(AsGradient<Grad, SameRank> /*part*/, Rest... /*rest*/) {
    KOGRAD_REQUIRE(
        is_gradient<Grad>,
        "kograd::scatter: a gradient must be a tensor, add_to(tensor) or none" KOGRAD_TENSOR_HINT)
    KOGRAD_REQUIRE(Traits<Grad>::is_writable,
                   "kograd::scatter: a gradient must hold non-const values")
    KOGRAD_REQUIRE(has_type<Grad>(type),
                   "kograd::scatter: a gradient must have the element type of out_grad")
    KOGRAD_REQUIRE((are_accessible<Space, Grad>),
                   "kograd::scatter: a gradient must be in memory that the execution space can "
                   "access")
    KOGRAD_REQUIRE((!SameRank || may_have_one_rank<Grad, Lead>),
                   "kograd::scatter: x_grad must have the rank of out_grad") {
      check_next(Rest()...);
    }
  }
};

/// `Parts` are the arguments besides `Lead`, such as `AsIndex<Index>`.
template <class Space, class Lead, class... Parts>
void check_scatter() {
  ScatterChecks<Space, Lead>::template check<Parts...>();
}

}  // namespace kograd::impl
