/// \file
/// Containers that are no tensors, in each place of a tensor, as in mistakes.cpp.
#ifdef KOGRAD_MAKE_MISTAKES
#include "integration/interface/mistaken_arguments.hpp"

#include <Kokkos_DynamicView.hpp>
#include <kograd/kograd.hpp>

#include <vector>

namespace kograd::test {

void select_from_offset_views(const TestSpace& space) {
  const auto x = view<float*>();
  const auto out = view<float>();
  const auto index = view<std::int64_t*>();
  const auto shifted = offset_view<float*>();
  const auto shifted_index = offset_view<std::int64_t*>();
  median(space, shifted.view(), out);
  // expect: median: x must be .* For an OffsetView pass .view
  median(space, shifted, out);
  // expect: median: out must be .* OffsetView
  median(space, view<float**>(), shifted, 0);
  // expect: median: index must be .* OffsetView
  median_with_index(space, x, out, shifted_index);
  // expect: median_grad: x must be .* OffsetView
  median_grad(space, shifted, index, out, shifted);
  // expect: median_grad: x_grad must be .* OffsetView
  median_grad(space, x, index, out, add_to(shifted));
  // expect: quantile: x must be .* OffsetView
  nanquantile(space, except_value(shifted, 0), 0.5, out);
  // expect: except_where: the mask must be .* OffsetView
  nanmedian(space, except_where(x, offset_view<bool*>()), out);
  // expect: with_count: count must be .* OffsetView
  nanmedian(space, view<float**>(), with_count(x, shifted_index), 0);
  // expect: quantile_grad: index must be .* OffsetView
  quantile_grad(space, 0.5, shifted_index, out, x);
  // expect: quantile_grad: count must be .* OffsetView
  nanquantile_grad(space, 0.5, view<std::int64_t**>(), shifted_index, x, view<float**>(), 0);
  // expect: kth_value: x must be .* OffsetView
  kth_value(space, shifted, 0, out);
  // expect: kth_value_grad: out_grad must be .* OffsetView
  kth_value_grad(space, index, shifted, view<float**>(), 0);
}

void scatter_into_offset_views(const TestSpace& space) {
  const auto x = view<float*>();
  const auto index = view<int*>();
  const auto shifted = offset_view<float*>();
  const auto shifted_index = offset_view<int*>();
  // expect: scatter: x or out_grad must be .* OffsetView
  put_along_axis(space, shifted, index, 1, shifted, 0);
  // expect: scatter: index must be .* OffsetView
  take_along_axis(space, x, shifted_index, x, 0);
  // expect: scatter: value must be .* OffsetView
  index_put(space, x, key(index), shifted, x);
  // expect: scatter: out must be .* OffsetView
  index_get(space, x, key(index), shifted);
  // expect: scatter: x must be .* OffsetView
  put_along_axis_grad(space, shifted, index, x, x, x, none, 0);
  // expect: scatter: a gradient must be .* OffsetView
  take_along_axis_grad(space, index, x, add_to(shifted), 0);
  // expect: scatter: x or out_grad must be .* OffsetView
  indexed_shape(space, shifted, key(0));
  // expect: key: an item must be .* OffsetView
  index_get(space, x, key(shifted_index), x);
  // expect: key: an item must be .* OffsetView
  Key<TestMemorySpace>().append(offset_view<bool*>());
  // expect: scatter: index must be .* OffsetView
  ScatterPlan<TestSpace>(space, shifted_index, x, 0).bytes();
  // expect: ScatterPlan: x_shape must be .* OffsetView
  ScatterPlan<TestSpace>(space, index, shifted, 0).bytes();
}

void multiply_offset_views(const TestSpace& space) {
  const auto x = view<float*>();
  const auto a = view<float**>();
  const auto shifted = offset_view<float*>();
  // expect: kron: x, y and out must each be .* OffsetView
  kron(space, shifted, x, shifted);
  // expect: kron_grad: x and y must each be .* OffsetView
  kron_grad(space, shifted, x, x, x, x);
  // expect: kron_grad: a gradient must be .* OffsetView
  kron_grad(space, x, x, x, shifted, none);
  // expect: kron_apply: a factor must be .* OffsetView
  kron_apply(space, {a, transposed(offset_view<float**>())}, x, x);
  // expect: kron_apply: x and out must each be .* OffsetView
  kron_apply(space, {a}, shifted, shifted);
  // expect: kron_apply_grad: a gradient must be .* OffsetView
  kron_apply_grad(space, {a}, x, x, {offset_view<float**>()}, none);
  // expect: kron_apply_grad: x_grad must be .* OffsetView
  kron_apply_grad(space, {a}, x, x, none, shifted);
}

/// The members of a std::mdspan, which C++17 lacks.
struct Mdspan {
  float* data_handle() const;
  std::size_t extent(std::size_t axis) const;
  std::size_t stride(std::size_t axis) const;
};

void pass_other_containers(const TestSpace& space) {
  const auto x = view<float*>();
  const auto dual = dual_view<float*>();
  // expect: median: x must be .* for a DualView, .view_device
  median(space, dual, view<float>());
  // expect: scatter: x or out_grad must be .* DualView
  index_put(space, dual, key(0), 1, dual);
  // expect: kron: x, y and out must each be .* DualView
  kron(space, dual, dual, dual);
  // expect: quantile: x must be .* for an mdspan or a std::vector, a TensorRef
  quantile(space, Mdspan(), 0.5, view<float>());
  // expect: quantile: out must be .* std::vector
  quantile(space, x, {0.5}, std::vector<float>());
  // expect: key: an item must be .* std::vector
  key(std::vector<int>());
  // expect: kron_apply: a factor must be .* mdspan
  kron_apply(space, std::vector<Mdspan>(), x, x);
  // expect: kth_value: x must be a View, DynRankView or TensorRef
  kth_value(space, Kokkos::Experimental::DynamicView<float*, TestMemorySpace>(), 0, view<float>());
}

}  // namespace kograd::test
#endif
