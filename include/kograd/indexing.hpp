/// \file
/// index_put and index_get, with their gradients: NumPy's `x[key] = value` and `x[key]`.
///
/// `space`, tensors, element types and repeatability are as in <kograd/along_axis.hpp>, and `key`
/// is a Key. The *selection* has the shape that NumPy gives `x[key]`, of at most `max_rank` axes,
/// and each of its points has a *target* in `x`.
///
/// A wrong shape or key, or an output that overlaps another argument or itself, throws
/// std::invalid_argument before anything is written; an integer out of range throws
/// std::out_of_range, at once too. The count of a mask is taken from the shape of `out`,
/// `out_grad`, `value` or `value_grad`, and checked on the device like an index. A call waits to
/// throw std::out_of_range for a bad index or count, unless the Context defers index errors. A
/// tensor updated in place or given to `add_to` is then unchanged, and other outputs are
/// unspecified.
///
/// A put waits for nothing if its key has no index tensor and at most one mask, along which the
/// value is constant. Where no index tensor gives the count, a call first waits to count the masks,
/// even if errors are deferred, if there are several, or if one stands beside index tensors and the
/// value is constant along it.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/impl/entry/scatter_front_end.hpp>
#include <kograd/key.hpp>
#include <kograd/scatter_options.hpp>
#include <kograd/tensor_ref.hpp>

#include <cstdint>
#include <vector>

namespace kograd {

/// `out` is `x`, with `value` at the targets. `out` may be `x` itself, and the cost then follows
/// the sizes of the selection and the masks alone.
///
/// `value` is a host number, or a tensor that broadcasts to the selection. Of the points that hit
/// one target the last in row-major order wins; with `options.accumulate` all are added to `x`.
/// Also throws std::invalid_argument for a number that integer elements cannot hold.
template <class Space, class X, class Subscript, class Value, class Out>
void index_put(const Space& space, const X& x, const Subscript& key, const Value& value,
               const Out& out, const IndexPutOptions& options = {}) {
  impl::check_scatter<Space, X, impl::AsKey<Subscript>, impl::AsValue<Value>,
                      impl::AsOutOfSameRank<Out>>();
  using Front = impl::ScatterFrontEnd<X>;
  using Arguments = impl::IndexPutArguments;
  impl::run(impl::to_context(space),
            Arguments{Front::tensor(x), Front::key(key), Front::value(Arguments::op, value),
                      Front::tensor(out), options});
}

/// The gradients of `index_put`. Each may be `add_to(tensor)` or `none`, and `x_grad` may be
/// `out_grad` itself. `value_grad` has the shape of `value`, or one element for a number.
///
/// The winner of a target takes its element of `out_grad`; the other points and `x_grad` get +0
/// there. With `options.accumulate` they all take it. `x_grad` gets `out_grad` where nothing hits,
/// and an element of `value` that is used several times gets the sum.
template <class Space, class Subscript, class OutGrad, class XGrad, class ValueGrad>
void index_put_grad(const Space& space, const Subscript& key, const OutGrad& out_grad,
                    const XGrad& x_grad, const ValueGrad& value_grad,
                    const IndexPutOptions& options = {}) {
  impl::check_scatter<Space, OutGrad, impl::AsKey<Subscript>, impl::AsGradientOfSameRank<XGrad>,
                      impl::AsGradient<ValueGrad>>();
  using Front = impl::ScatterFrontEnd<OutGrad>;
  impl::run(
      impl::to_context(space),
      impl::IndexPutGradArguments{Front::key(key), Front::tensor(out_grad), Front::gradient(x_grad),
                                  Front::gradient(value_grad), options});
}

/// `out` has the shape of the selection, and gets the bits of each point's target.
template <class Space, class X, class Subscript, class Out>
void index_get(const Space& space, const X& x, const Subscript& key, const Out& out) {
  impl::check_scatter<Space, X, impl::AsKey<Subscript>, impl::AsOut<Out>>();
  using Front = impl::ScatterFrontEnd<X>;
  impl::run(impl::to_context(space),
            impl::IndexGetArguments{Front::tensor(x), Front::key(key), Front::tensor(out)});
}

/// The gradient of `index_get`: each element of `x_grad` gets the sum of `out_grad` over the points
/// that took it, or +0. `x_grad` has the shape of `x`, and may be `add_to(tensor)` or `none`.
template <class Space, class Subscript, class OutGrad, class XGrad>
void index_get_grad(const Space& space, const Subscript& key, const OutGrad& out_grad,
                    const XGrad& x_grad) {
  impl::check_scatter<Space, OutGrad, impl::AsKey<Subscript>, impl::AsGradient<XGrad>>();
  using Front = impl::ScatterFrontEnd<OutGrad>;
  impl::run(impl::to_context(space),
            impl::IndexGetGradArguments{Front::key(key), Front::tensor(out_grad),
                                        Front::gradient(x_grad)});
}

/// The extents of the selection, with which to allocate the `out` of `index_get`. Waits for the
/// device only to count masks, and reads neither `x` nor the index tensors.
/// Masks whose counts do not broadcast throw std::invalid_argument.
template <class Space, class X, class Subscript>
std::vector<std::int64_t> indexed_shape(const Space& space, const X& x, const Subscript& key) {
  impl::check_scatter<Space, X, impl::AsKey<Subscript>>();
  using Front = impl::ScatterFrontEnd<X>;
  const impl::Shape shape =
      impl::run_indexed_shape(impl::to_context(space), {Front::tensor(x).shape, Front::key(key)});
  return std::vector<std::int64_t>(shape.extents, shape.extents + shape.rank);
}

}  // namespace kograd
