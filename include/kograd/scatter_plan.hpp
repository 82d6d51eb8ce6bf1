/// \file
/// ScatterPlan: an index that is checked and sorted once, and then used many times.
#pragma once

#include <kograd/context.hpp>
#include <kograd/impl/entry/given_shape.hpp>
#include <kograd/impl/entry/scatter_front_end.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd {

/// Stands in for `index` in put_along_axis, take_along_axis and their gradients, under any of their
/// options, for any element type and layout, on any space that can access the memory of
/// `ExecSpace`. Such a call updates no tensor atomically, checks no index, and waits only to grow
/// the workspace. Its results have the same bits on every backend and at any thread count, but for
/// the sign and payload of a NaN that arithmetic gives. It throws std::invalid_argument if its `x`
/// has another shape than the plan's, or its `axis` is another.
///
/// A plan of a connectivity stands in for the index tensor of a key, in index_put, index_get and
/// their gradients, with the same guarantees.
///
/// A plan never changes, and copies share its memory. Like a View, it must be destroyed before
/// `Kokkos::finalize`.
template <class ExecSpace>
class ScatterPlan {
 public:
  /// To be assigned to. An operator refuses it.
  ScatterPlan() = default;

  /// `x_shape` is a list in braces, a container of integers, or a tensor with the shape of `x`.
  /// Waits for the device, after which `index` is not needed any more.
  ///
  /// \throws std::invalid_argument if no operator would take this index, shape and axis.
  /// \throws std::out_of_range for a bad index, even on a Context that defers such errors; or for
  /// an earlier call's, as Context::check does.
  template <class Index>
  ScatterPlan(const Context<ExecSpace>& context, const Index& index,
              const impl::GivenShape& x_shape, const std::int64_t axis) {
    impl::ScatterChecks<ExecSpace, Index>::check_next(impl::AsIndex<Index>());
    plan_ = impl::make_scatter_plan(
        context, {impl::ScatterFrontEnd<Index>::tensor(index), x_shape.shape(), axis});
  }

  template <class Index>
  ScatterPlan(const ExecSpace& space, const Index& index, const impl::GivenShape& x_shape,
              const std::int64_t axis)
      : ScatterPlan(impl::to_context(space), index, x_shape, axis) {}

  /// A plan for a key. `connectivity` is an index of any rank, such as the nodes of each element of
  /// a mesh, into an axis of `target_count` elements. The other axes of `x` may have any extents.
  /// It waits and throws as the first constructor does.
  template <class Index>
  ScatterPlan(const Context<ExecSpace>& context, const Index& connectivity,
              const std::int64_t target_count) {
    impl::ScatterChecks<ExecSpace, Index>::check_next(impl::AsIndex<Index>());
    plan_ = impl::make_scatter_plan(
        context, impl::connectivity_arguments(impl::ScatterFrontEnd<Index>::tensor(connectivity),
                                              target_count));
  }

  template <class Index>
  ScatterPlan(const ExecSpace& space, const Index& connectivity, const std::int64_t target_count)
      : ScatterPlan(impl::to_context(space), connectivity, target_count) {}

  /// The size of what the plan keeps in the memory of its space.
  std::size_t bytes() const { return impl::bytes_of(plan_); }

 private:
  template <class>
  friend struct impl::ScatterFrontEnd;
  template <class...>
  friend class Key;

  impl::PlanHandle plan_;
};

}  // namespace kograd
