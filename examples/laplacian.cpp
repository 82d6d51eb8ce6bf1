/// \file
/// The 7-point Laplacian of a box, in two ways. With D the 1-D Laplacians and I the identities,
///
///     L = Dx (x) Iy (x) Iz  +  Ix (x) Dy (x) Iz  +  Ix (x) Iy (x) Dz.
///
/// sparse_kron assembles each term for KokkosSparse::spmv, and kron_apply applies it unformed. The
/// program fails unless both agree, and give a product of sines its known eigenvalue.
#include <Kokkos_Core.hpp>
#include <kograd/kron_apply.hpp>
#include <kograd/sparse_kron.hpp>

// Kokkos Kernels 3.4 needs Kokkos to be included first.
#include <KokkosSparse_spmv.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <vector>

namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Sparse = KokkosSparse::CrsMatrix<double, int, Space, void, int>;
using Dense = Kokkos::View<double**, Kokkos::LayoutRight, Space>;
using Vector = Kokkos::View<double*, Space>;

constexpr std::array<int, 3> points = {12, 10, 16};
constexpr int size = points[0] * points[1] * points[2];

template <class T>
Kokkos::View<T*, Space> upload(const std::vector<T>& elements) {
  Kokkos::View<T*, Space> view("array", elements.size());
  Kokkos::deep_copy(view,
                    Kokkos::View<const T*, Kokkos::HostSpace>(elements.data(), elements.size()));
  return view;
}

/// One tridiagonal matrix in both forms. Zeros are not stored in the sparse one.
struct Factor {
  Factor(const int n, const double diagonal, const double beside) : dense("dense", n, n) {
    const auto host = Kokkos::create_mirror_view(dense);
    std::vector<int> row_map = {0};
    std::vector<int> columns;
    std::vector<double> values;
    for (int row = 0; row < n; ++row) {
      for (int column = std::max(row - 1, 0); column < std::min(row + 2, n); ++column) {
        host(row, column) = column == row ? diagonal : beside;
        if (host(row, column) != 0) {
          columns.push_back(column);
          values.push_back(host(row, column));
        }
      }
      row_map.push_back(static_cast<int>(columns.size()));
    }
    Kokkos::deep_copy(dense, host);
    sparse =
        Sparse("sparse", n, n, row_map.back(), upload(values), upload(row_map), upload(columns));
  }

  Dense dense;
  Sparse sparse;
};

/// The angle between neighbours of the wave along an axis, which has `axis + 1` half periods.
double angle(const int axis) { return std::acos(-1.0) * (axis + 1) / (points[axis] + 1); }

std::vector<double> product_of_sines() {
  std::vector<double> wave;
  wave.reserve(size);
  for (int i = 1; i <= points[0]; ++i) {
    for (int j = 1; j <= points[1]; ++j) {
      for (int k = 1; k <= points[2]; ++k) {
        wave.push_back(std::sin(i * angle(0)) * std::sin(j * angle(1)) * std::sin(k * angle(2)));
      }
    }
  }
  return wave;
}

}  // namespace

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Space space;
  const std::vector<double> wave = product_of_sines();
  const Vector x = upload(wave);
  const Vector assembled("assembled", size);
  const Vector term("term", size);
  std::vector<double> unformed(size);
  double eigenvalue = 0;

  for (int axis = 0; axis < 3; ++axis) {
    const auto factor = [&](const int along) {
      return along == axis ? Factor(points[along], -2, 1) : Factor(points[along], 1, 0);
    };
    const Factor a = factor(0);
    const Factor b = factor(1);
    const Factor c = factor(2);

    const Sparse matrix =
        kograd::sparse_kron(space, kograd::sparse_kron(space, a.sparse, b.sparse), c.sparse);
    KokkosSparse::spmv("N", 1.0, matrix, x, 1.0, assembled);

    kograd::kron_apply(space, {a.dense, b.dense, c.dense}, x, term);
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), term);
    for (int i = 0; i < size; ++i) {
      unformed[i] += host(i);
    }
    eigenvalue += 2 * std::cos(angle(axis)) - 2;
  }

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), assembled);
  double between = 0;
  double from_exact = 0;
  for (int i = 0; i < size; ++i) {
    between += std::abs(host(i) - unformed[i]) / size;
    from_exact += std::abs(host(i) - eigenvalue * wave[i]) / size;
  }
  std::cout << "eigenvalue " << eigenvalue << " on " << size << " points\n"
            << "mean difference of spmv from kron_apply " << between << '\n'
            << "mean difference of spmv from the eigenvalue times x " << from_exact << '\n';
  return between < 1e-14 && from_exact < 1e-14 ? 0 : 1;
}
