#include "reduce.hpp"

#include <kograd/kograd.hpp>
#ifdef NETCDF_MEDIAN_MPI
#include <kograd/mpi.hpp>
#endif

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <chrono>

namespace netcdf_median {
namespace {

using Space = NETCDF_MEDIAN_SPACE;
using Memory = Space::memory_space;

template <class Value>
using HostView = Kokkos::View<Value*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// On a host backend this is the array itself.
template <class Value>
Kokkos::View<const Value*, Memory> on_device(const Value* data, const std::size_t count) {
  return Kokkos::create_mirror_view_and_copy(Memory(), HostView<const Value>(data, count));
}

/// The rank of a variable is known only at run time, which a TensorRef allows.
template <class Value, class Extents>
kograd::TensorRef<Value, Memory> tensor(Value* data, const Extents& extents) {
  const std::vector<std::int64_t> signed_extents(extents.begin(), extents.end());
  return {data, static_cast<int>(extents.size()), signed_extents.data()};
}

template <class X, class Out>
void call_kograd([[maybe_unused]] const Ranks& ranks, const X& x, const Statistic& statistic,
                 const Out& out, const kograd::Axes& axes) {
  const Space space;
#ifdef NETCDF_MEDIAN_MPI
  if (ranks.count() > 1) {
    if (statistic.is_median()) {
      kograd::mpi::nanmedian(space, MPI_COMM_WORLD, x, out, axes);
    } else {
      kograd::mpi::nanquantile(space, MPI_COMM_WORLD, x, statistic.quantiles, out, axes,
                               {statistic.method});
    }
    return;
  }
#endif
  if (statistic.is_median()) {
    kograd::nanmedian(space, x, out, axes);
  } else {
    kograd::nanquantile(space, x, statistic.quantiles, out, axes, {statistic.method});
  }
}

/// Fills in the values and the time of `reduction`.
template <class Value>
void take_statistic(const Ranks& ranks, const Field& field, const std::vector<Value>& values,
                    const Slab& slab, const kograd::Axes& axes, Reduction& reduction) {
  const Statistic& statistic = reduction.statistic;
  std::vector<std::int64_t> out_extents;
  if (!statistic.is_median()) {
    out_extents.push_back(static_cast<std::int64_t>(statistic.quantiles.size()));
  }
  for (const Dimension& dimension : reduction.results[0].dimensions) {
    out_extents.push_back(dimension.extent);
  }
  const std::size_t count = count_cells(reduction.results[0].dimensions);

  Kokkos::View<const Value*, Memory> x;
  Kokkos::View<const bool*, Memory> mask;
  Kokkos::View<Value*, Memory> out;
  ranks.together([&] {
    x = on_device(values.data(), values.size());
    mask = on_device(field.mask.get(), field.mask ? values.size() : 0);
    out = Kokkos::View<Value*, Memory>("out", reduction.results.size() * count);
  });

  const auto start = std::chrono::steady_clock::now();
  ranks.together([&] {
    const auto call = [&](const auto& input) {
      call_kograd(ranks, input, statistic, tensor(out.data(), out_extents), axes);
    };
    const auto data = tensor(x.data(), slab.extents);
    if (field.mask) {
      call(kograd::except_where(data, tensor(mask.data(), slab.extents)));
    } else if (field.fill) {
      call(kograd::except_value(data, *field.fill));
    } else {
      call(data);
    }
    Space().fence();
    reduction.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  });

  std::size_t first = 0;
  for (Field& result : reduction.results) {
    auto& cells = result.values.emplace<std::vector<Value>>(count);
    Kokkos::deep_copy(HostView<Value>(cells.data(), count),
                      Kokkos::subview(out, std::pair{first, first + count}));
    first += count;
  }
}

}  // namespace

Reduction reduce(const Ranks& ranks, const Field& field, const Slab& slab,
                 const std::vector<int>& axes, const Statistic& statistic) {
  const Kokkos::ScopeGuard guard;

  Reduction reduction;
  reduction.statistic = statistic;
  reduction.backend = std::string(Space::name()) + " (concurrency " +
                      std::to_string(Space().concurrency()) + ")" +
                      (ranks.count() > 1 ? " on " + std::to_string(ranks.count()) + " ranks" : "");
  std::vector<Dimension> kept;
  for (int axis = 0; axis < static_cast<int>(field.dimensions.size()); ++axis) {
    const bool reduced = std::find(axes.begin(), axes.end(), axis) != axes.end();
    (reduced ? reduction.reduced : kept).push_back(field.dimensions[axis]);
  }
  while (reduction.results.size() < std::max<std::size_t>(statistic.quantiles.size(), 1)) {
    reduction.results.push_back({field.name, field.units, kept});
  }

  // A scalar variable has no axis to list.
  const kograd::Axes listed = field.dimensions.empty() ? kograd::all_axes : kograd::Axes(axes);
  std::visit(
      [&](const auto& values) { take_statistic(ranks, field, values, slab, listed, reduction); },
      field.values);
  return reduction;
}

}  // namespace netcdf_median
