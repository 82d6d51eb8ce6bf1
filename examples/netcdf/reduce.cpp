#include "reduce.hpp"

#include <kograd/kograd.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <chrono>

namespace netcdf_median {
namespace {

using Space = NETCDF_MEDIAN_SPACE;
using Memory = Space::memory_space;

template <class Value>
using HostView = Kokkos::View<Value*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// The rank of a variable is known only at run time, which a TensorRef allows.
template <class Value>
kograd::TensorRef<Value, Memory> tensor(Value* data, const std::vector<Dimension>& dimensions) {
  std::vector<std::int64_t> extents;
  extents.reserve(dimensions.size());
  for (const Dimension& dimension : dimensions) {
    extents.push_back(dimension.extent);
  }
  return {data, static_cast<int>(extents.size()), extents.data()};
}

/// Fills in the values and the time of `reduction`.
template <class Value>
void take_nanmedian(const Space& space, const std::vector<Value>& values,
                    const std::vector<Dimension>& dimensions, const kograd::Axes& axes,
                    Reduction& reduction) {
  std::size_t count = 1;
  for (const Dimension& dimension : reduction.result.dimensions) {
    count *= dimension.extent;
  }
  auto& medians = reduction.result.values.emplace<std::vector<Value>>(count);
  const HostView<Value> host_out(medians.data(), count);

  // On a host backend these are the vectors themselves.
  const auto x = Kokkos::create_mirror_view_and_copy(
      Memory(), HostView<const Value>(values.data(), values.size()));
  const auto out = Kokkos::create_mirror_view(Memory(), host_out);

  const auto start = std::chrono::steady_clock::now();
  kograd::nanmedian(space, tensor(x.data(), dimensions),
                    tensor(out.data(), reduction.result.dimensions), axes);
  space.fence();
  reduction.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  Kokkos::deep_copy(host_out, out);
}

}  // namespace

Reduction reduce(const Field& field, const std::vector<int>& axes) {
  const Kokkos::ScopeGuard guard;
  const Space space;

  Reduction reduction;
  reduction.backend =
      std::string(Space::name()) + " (concurrency " + std::to_string(space.concurrency()) + ")";
  reduction.result.name = field.name;
  reduction.result.units = field.units;
  for (int axis = 0; axis < static_cast<int>(field.dimensions.size()); ++axis) {
    const bool reduced = std::find(axes.begin(), axes.end(), axis) != axes.end();
    (reduced ? reduction.reduced : reduction.result.dimensions).push_back(field.dimensions[axis]);
  }

  // A scalar variable has no axis to list.
  const kograd::Axes listed = field.dimensions.empty() ? kograd::all_axes : kograd::Axes(axes);
  std::visit(
      [&](const auto& values) {
        take_nanmedian(space, values, field.dimensions, listed, reduction);
      },
      field.values);
  return reduction;
}

}  // namespace netcdf_median
