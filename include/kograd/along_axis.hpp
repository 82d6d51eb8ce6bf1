/// \file
/// put_along_axis and take_along_axis, with their gradients.
///
/// In all of them `space` is an execution space instance or a Context, and work is queued on it
/// alone. A tensor is a View, a DynRankView or a TensorRef of any layout. The data of one call have
/// one element type: float16, bfloat16, float, double, complex, bool, a signed integer, or an
/// unsigned one of 8 or 16 bits. `index` holds integers of 32 or 64 bits and has the rank of `x`.
/// A ScatterPlan may stand in for it.
///
/// The *selection* has the extent of `index` on `axis`; for the other axes see `broadcast` in the
/// options. The *target* of a point `j` of it is the element of `x` at `j`, with `index[j]` as its
/// coordinate on `axis`. A negative index or axis counts from the end. Results have the same bits
/// in every run and at any thread count, unless Context::set_summation allows otherwise.
///
/// A wrong shape or axis, or an output that overlaps another argument or itself, throws
/// std::invalid_argument before anything is written. Each call waits for the device, to throw
/// std::out_of_range for a bad index, unless the Context defers index errors. A tensor updated in
/// place or given to `add_to` is then unchanged, and other outputs are unspecified.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/scatter_front_end.hpp>
#include <kograd/scatter_options.hpp>
#include <kograd/scatter_plan.hpp>
#include <kograd/tensor_ref.hpp>

#include <cstdint>

namespace kograd {

/// `out` is `x`, with `value` reduced into the targets. `out` may be `x` itself, and the cost then
/// follows the size of the selection alone.
///
/// `value` is a host number, or a tensor that broadcasts to the selection; without
/// `options.broadcast` it may be larger, and its excess is unused. The *operands* of a target that
/// is hit are its element of `x`, if `include_self`, and then its values in row-major order.
/// `assign` gives the last one. `amin` and `amax` give the first NaN, if there is one. Integers
/// wrap, their `mean` rounds down, and a sum of bool is an OR.
///
/// Also throws std::invalid_argument for `amin` or `amax` of complex elements, any reduction of
/// bool but `assign` and `add`, and a number that integer elements cannot hold.
template <class Space, class X, class Index, class Value, class Out>
void put_along_axis(const Space& space, const X& x, const Index& index, const Value& value,
                    const Out& out, const std::int64_t axis, const PutOptions& options = {}) {
  impl::check_scatter<Space, X, impl::AsIndexOrPlan<Index>, impl::AsValue<Value>,
                      impl::AsOutOfSameRank<Out>>();
  using Front = impl::ScatterFrontEnd<X>;
  using Arguments = impl::PutAlongAxisArguments;
  Front::run(space, index,
             Arguments{Front::tensor(x), Front::tensor(index), Front::value(Arguments::op, value),
                       Front::tensor(out), axis, options});
}

/// The gradients of `put_along_axis`. Each may be `add_to(tensor)` or `none`, and `x_grad` may be
/// `out_grad` itself. `value_grad` has the shape of `value`, or one element for a number.
///
/// With `g` the element of `out_grad` at a target, an operand takes: under `assign`, `g` if it is
/// the last; under `add`, `g`; under `mean`, `g` over their count; under `mul`, `g` times the
/// conjugated product of the others; under `amin` and `amax`, an equal share of `g` if it equals
/// the result. Whatever takes nothing gets +0, and `x_grad` gets `g` where nothing hits. An element
/// of `value` that is used several times gets the sum.
///
/// Only `mul`, `amin` and `amax` read `value`, and `x` only with `include_self`; one that is not
/// read may be `none`.
template <class Space, class X, class Index, class Value, class OutGrad, class XGrad,
          class ValueGrad>
void put_along_axis_grad(const Space& space, const X& x, const Index& index, const Value& value,
                         const OutGrad& out_grad, const XGrad& x_grad, const ValueGrad& value_grad,
                         const std::int64_t axis, const PutOptions& options = {}) {
  impl::check_scatter<Space, OutGrad, impl::AsXOrNone<X>, impl::AsIndexOrPlan<Index>,
                      impl::AsValueOrNone<Value>, impl::AsGradientOfSameRank<XGrad>,
                      impl::AsGradient<ValueGrad>>();
  using Front = impl::ScatterFrontEnd<OutGrad>;
  using Arguments = impl::PutAlongAxisGradArguments;
  Front::run(space, index,
             Arguments{Front::tensor_unless_none(x), Front::tensor(index),
                       Front::value_unless_none(Arguments::op, value), Front::tensor(out_grad),
                       Front::gradient(x_grad), Front::gradient(value_grad), axis, options});
}

/// `out` has the shape of the selection, and gets the bits of each point's target.
template <class Space, class X, class Index, class Out>
void take_along_axis(const Space& space, const X& x, const Index& index, const Out& out,
                     const std::int64_t axis, const TakeOptions& options = {}) {
  impl::check_scatter<Space, X, impl::AsIndexOrPlan<Index>, impl::AsOutOfSameRank<Out>>();
  using Front = impl::ScatterFrontEnd<X>;
  Front::run(space, index,
             impl::TakeAlongAxisArguments{Front::tensor(x), Front::tensor(index),
                                          Front::tensor(out), axis, options});
}

/// The gradient of `take_along_axis`: each element of `x_grad` gets the sum of `out_grad` over the
/// points that took it, or +0. `x_grad` has the shape of `x`, and may be `add_to(tensor)` or
/// `none`.
template <class Space, class Index, class OutGrad, class XGrad>
void take_along_axis_grad(const Space& space, const Index& index, const OutGrad& out_grad,
                          const XGrad& x_grad, const std::int64_t axis,
                          const TakeOptions& options = {}) {
  impl::check_scatter<Space, OutGrad, impl::AsIndexOrPlan<Index>,
                      impl::AsGradientOfSameRank<XGrad>>();
  using Front = impl::ScatterFrontEnd<OutGrad>;
  Front::run(space, index,
             impl::TakeAlongAxisGradArguments{Front::tensor(index), Front::tensor(out_grad),
                                              Front::gradient(x_grad), axis, options});
}

}  // namespace kograd
