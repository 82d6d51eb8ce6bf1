/// \file
/// The workloads of sparse_kron and sparse_kron_grad. They are templates over Kokkos Kernels'
/// matrix, so this file includes Kokkos, and uses the instance that a Backend has: the default.
#include "../workload.hpp"

#include <kograd/sparse_kron.hpp>

namespace kograd::perf {

/// A square matrix whose rows each have `row_entries` entries, at equal distances.
struct SparseFactor {
  std::int64_t extent;
  std::int64_t row_entries;

  std::int64_t entries() const { return extent * row_entries; }
};

template <class Ints>
struct FillPattern {
  Ints row_map;
  Ints columns;
  int row_entries;
  int distance;

  KOKKOS_FUNCTION void operator()(const int row) const {
    row_map(row + 1) = (row + 1) * row_entries;
    for (int entry = 0; entry < row_entries; ++entry) {
      columns(row * row_entries + entry) = row % distance + entry * distance;
    }
  }
};

namespace {

using impl::DType;

struct SparseKron {
  SparseFactor a;
  SparseFactor b;
  bool is_gradient = false;

  Work work() const;
};

template <class ExecSpace>
struct Matrices {
  using Device = typename ExecSpace::device_type;
  using Matrix = KokkosSparse::CrsMatrix<double, int, Device, void, int>;
  using Values = typename Matrix::values_type;
  using Ints = typename Matrix::index_type;

  static Values view_of(const impl::Tensor& values) {
    return Values(static_cast<double*>(values.data), values.shape.extents[0]);
  }

  static Matrix make(const SparseFactor& factor, const int slot, Operands& operands) {
    const auto extent = static_cast<int>(factor.extent);
    const auto row_entries = static_cast<int>(factor.row_entries);
    const FillPattern<Ints> pattern{Ints("benchmark::row_map", extent + 1),
                                    Ints("benchmark::columns", factor.entries()), row_entries,
                                    extent / row_entries};
    Kokkos::parallel_for("benchmark::pattern", Kokkos::RangePolicy<ExecSpace>(0, extent), pattern);
    const Values values = view_of(operands.input(slot, {DType::f64, {factor.entries()}}));
    return Matrix("benchmark::factor", extent, extent, extent * row_entries, values,
                  pattern.row_map, pattern.columns);
  }

  static Call prepare(const SparseKron& kron, Operands& operands) {
    const Matrix a = make(kron.a, 1, operands);
    const Matrix b = make(kron.b, 2, operands);
    if (!kron.is_gradient) {
      return [a, b] { static_cast<void>(sparse_kron(ExecSpace(), a, b)); };
    }
    const std::int64_t entries = kron.a.entries() * kron.b.entries();
    const Values out_grad = view_of(operands.input(0, {DType::f64, {entries}}));
    const Values a_grad = view_of(operands.output(1, {DType::f64, {kron.a.entries()}}));
    const Values b_grad = view_of(operands.output(2, {DType::f64, {kron.b.entries()}}));
    return [=] { sparse_kron_grad(ExecSpace(), a, b, out_grad, a_grad, b_grad); };
  }
};

Call prepare(const SparseKron& kron, Operands& operands) {
  Call call;
#define KOGRAD_PREPARE_ON(Space)                     \
  if (operands.backend().name() == Space::name()) {  \
    call = Matrices<Space>::prepare(kron, operands); \
  }
  KOGRAD_FOR_EACH_SPACE(KOGRAD_PREPARE_ON)
  return call;
}

Work SparseKron::work() const {
  const Description description = Description()
                                      .list("extents", Extents{a.extent, b.extent})
                                      .list("row_entries", Extents{a.row_entries, b.row_entries})
                                      .flag("is_gradient", is_gradient);
  const std::int64_t entries = a.entries() * b.entries();
  const std::int64_t bytes = 8 * entries + (is_gradient ? 0 : 4 * (entries + a.extent * b.extent));
  return {description, DType::f64, bytes, bytes,
          [*this](Operands& operands) { return prepare(*this, operands); }};
}

}  // namespace

Workloads list_sparse_workloads(const Scale large) {
  constexpr Goal goal = {0, 5};
  Workloads list = list_with_neighbours<SparseKron>(
      {
          {"sparse-stencils", goal, {{large(two_to(14)), 3}, {1024, 3}}},
          {"sparse-identity", goal, {{large(2048), 1}, {two_to(14), 5}}},
          {"sparse-wide", goal, {{large(1024), 16}, {256, 32}}},
          {"sparse-blocks", goal, {{large(two_to(20)), 8}, {4, 4}}},
      },
      {
          {"swapped", [](SparseKron& kron) { std::swap(kron.a, kron.b); }},
          {"gradients", [](SparseKron& kron) { kron.is_gradient = true; }},
      });
  list.push_back({"small/sparse-stencils", SparseKron{{10, 3}, {11, 3}}.work()});
  return list;
}

}  // namespace kograd::perf
