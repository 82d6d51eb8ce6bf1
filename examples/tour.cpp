// The examples of the manual's pages, a function for each. Every `expect` is checked.
#include <kograd/in_kernel.hpp>
#include <kograd/kograd.hpp>
#ifdef TOUR_WITH_MPI
#include <kograd/mpi.hpp>
#endif

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace tour {

using Space = Kokkos::DefaultExecutionSpace;

template <class T>
using MatrixOf = Kokkos::View<T**, Kokkos::LayoutRight>;
using Matrix = MatrixOf<double>;
using Vector = Kokkos::View<double*, Kokkos::LayoutRight>;

template <class T = double>
Kokkos::View<T*, Kokkos::LayoutRight> vector(const std::initializer_list<T> elements) {
  const Kokkos::View<T*, Kokkos::LayoutRight> view("vector", elements.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(elements.begin(), view.size()));
  return view;
}

template <class T = double>
MatrixOf<T> matrix(const std::vector<std::vector<T>>& rows) {
  const MatrixOf<T> view("matrix", rows.size(), rows[0].size());
  const auto host = Kokkos::create_mirror_view(view);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows[0].size(); ++column) {
      host(row, column) = rows[row].at(column);
    }
  }
  Kokkos::deep_copy(view, host);
  return view;
}

/// Throws unless `view` holds these rows, one after the other.
template <class View>
void expect_rows(const View& view, const std::vector<std::vector<double>>& rows) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  std::vector<double> wanted;
  for (const std::vector<double>& row : rows) {
    wanted.insert(wanted.end(), row.begin(), row.end());
  }
  if (!std::equal(wanted.begin(), wanted.end(), host.data(), host.data() + host.size())) {
    throw std::runtime_error(view.label() + " is not what the manual says");
  }
}

void expect(const Vector& view, const std::vector<double>& elements) {
  expect_rows(view, {elements});
}

template <class T>
void expect(const MatrixOf<T>& view, const std::vector<std::vector<double>>& rows) {
  expect_rows(view, rows);
}

void median(const Space& space) {
  const Matrix x = matrix({{7, 1, NAN, 9, 3}, {2, 1, 2, 2, 3}});
  const Vector out("out", 2);
  const MatrixOf<std::int64_t> index("index", 2, 2);
  kograd::nanmedian_with_index(space, x, out, index, 1);
  expect(out, {5, 2});
  expect(index, {{4, 0}, {2, 2}});

  const Matrix x_grad("x_grad", 2, 5);
  kograd::nanmedian_grad(space, x, index, vector({6., 6.}), x_grad, 1);
  expect(x_grad, {{3, 0, 0, 0, 3}, {2, 0, 2, 2, 0}});  // The ties of row 1 share evenly.
}

void scatter(const Space& space) {
  const Matrix x = matrix({{1, 2, 3}, {4, 5, 6}});
  const auto index = matrix<int>({{2, 2}, {0, -1}});
  const Matrix taken("taken", 2, 2);
  kograd::take_along_axis(space, x, index, taken, 1);
  expect(taken, {{3, 3}, {4, 6}});

  const Matrix value = matrix({{10, 20}, {30, 40}}), out("out", 2, 3);
  kograd::put_along_axis(space, x, index, value, out, 1, {kograd::Reduce::mul});
  expect(out, {{1, 2, 600}, {120, 5, 240}});

  const Matrix out_grad = matrix({{1, 1, 1}, {1, 1, 1}});
  const Matrix x_grad("x_grad", 2, 3), value_grad("value_grad", 2, 2);
  kograd::put_along_axis_grad(space, x, index, value, out_grad, x_grad, value_grad, 1,
                              {kograd::Reduce::mul});
  expect(x_grad, {{1, 1, 200}, {30, 1, 40}});
  expect(value_grad, {{60, 30}, {4, 6}});
}

void scatter_plan(const Space& space) {
  // Two springs join nodes 0 and 1, and nodes 1 and 2. Each end has a force in x and in y.
  const auto ends = matrix<int>({{0}, {1}, {1}, {2}});
  const Matrix end_forces = matrix({{1, 2}, {-1, -2}, {4, 0}, {-4, 0}}), forces("forces", 3, 2);

  const kograd::ScatterPlan plan(space, ends, {3, 2}, 0);
  for (int step = 0; step < 10; ++step) {
    kograd::put_along_axis(space, forces, plan, end_forces, forces, 0, {kograd::Reduce::add});
  }
  expect(forces, {{10, 20}, {30, -20}, {-40, 0}});

  // Two springs join nodes 0 and 1, and nodes 1 and 2. A plan of them serves any components.
  const kograd::ScatterPlan springs(space, matrix<int>({{0, 1}, {1, 2}}), 3);
  const Kokkos::View<double*, Space> mass("mass", 3);
  kograd::index_put(space, mass, kograd::key(springs), matrix({{1, 1}, {2, 2}}), mass, {true});
  expect(mass, {1, 3, 2});
}

void indexing(const Space& space) {
  const Matrix x = matrix({{1, 2, 3}, {4, 5, 6}});
  const auto rows = vector({1, 0, 1});
  const auto key = kograd::key(rows, kograd::Slice{{}, {}, -2});  // [rows, ::-2]

  const auto shape = kograd::indexed_shape(space, x, key);
  const Matrix out("out", shape[0], shape[1]), x_grad("x_grad", 2, 3);
  kograd::index_get(space, x, key, out);
  expect(out, {{6, 4}, {3, 1}, {6, 4}});
  kograd::index_get_grad(space, key, matrix({{1, 1}, {1, 1}, {1, 1}}), x_grad);
  expect(x_grad, {{1, 0, 1}, {2, 0, 2}});

  kograd::index_put(space, x, kograd::key(Kokkos::ALL, vector({true, false, true})), 0, x);
  expect(x, {{0, 2, 0}, {0, 5, 0}});  // x[:, mask] = 0, in place

  kograd::Key<Space::memory_space> built;
  built.append(kograd::ellipsis).append(rows);  // [..., rows]
  const Matrix columns("columns", 2, 3);
  kograd::index_get(space, x, built, columns);
  expect(columns, {{2, 0, 2}, {5, 0, 5}});
}

void kron(const Space& space) {
  const Vector x = vector({1., 2.}), x_grad("x_grad", 2);
  const Matrix y = matrix({{1, 10}, {100, 1000}}), y_grad("y_grad", 2, 2), out("out", 2, 4);
  kograd::kron(space, x, y, out);
  expect(out, {{1, 10, 2, 20}, {100, 1000, 200, 2000}});

  kograd::kron_grad(space, x, y, matrix({{1, 1, 0, 1}, {0, 0, 1, 0}}), x_grad, y_grad);
  expect(x_grad, {11, 110});
  expect(y_grad, {{1, 3}, {2, 0}});
}

void kron_apply(const Space& space) {
  // Interpolates the 2 x 2 corners of an element to 3 x 3 points.
  const Matrix basis = matrix({{1, 0}, {0.5, 0.5}, {0, 1}});
  const Vector corners = vector({0., 2., 4., 10.}), points("points", 9);
  kograd::kron_apply(space, {basis, basis}, corners, points);
  expect(points, {0, 1, 2, 2, 4, 6, 4, 7, 10});

  // The gradient of the middle point, for the first factor and for the corners.
  const Vector middle = vector({0., 0., 0., 0., 1., 0., 0., 0., 0.}), x_grad("x_grad", 4);
  const Matrix first_grad("first_grad", 3, 2);
  kograd::kron_apply_grad(space, {basis, basis}, corners, middle, {first_grad, kograd::none},
                          x_grad);
  expect(first_grad, {{0, 0}, {1, 7}, {0, 0}});
  expect(x_grad, {0.25, 0.25, 0.25, 0.25});
}

struct MedianDeviation {
  Matrix x;
  Vector spreads;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& team) const {
    const int row = team.league_rank();
    const int n = x.extent_int(1);
    const double centre = kograd::team_median(team, Kokkos::subview(x, row, Kokkos::ALL), n);
    const auto deviation = [&](const int i) { return fabs(x(row, i) - centre); };
    const double spread = kograd::team_median(team, deviation, n);
    Kokkos::single(Kokkos::PerTeam(team), [&] { spreads(row) = spread; });
  }
};

void in_kernel(const Space& space) {
  const MedianDeviation kernel{matrix({{1, 2, 4, 8, 100}, {5, 5, 5, 6, 0}}), Vector("spreads", 2)};
  Kokkos::parallel_for("median deviation", Kokkos::TeamPolicy<>(space, 2, Kokkos::AUTO), kernel);
  expect(kernel.spreads, {3, 0});
}

void arguments(const Space& space) {
  const Vector storage = vector({1., 2., 3., 4., 5., 6.});
  double* const data = storage.data();
  const kograd::TensorRef<double, Space::memory_space> packed(data, {2, 3});           // row-major
  const kograd::TensorRef<double, Space::memory_space> reversed(data + 5, {6}, {-1});  // strides
  const Vector medians("medians", 2);
  kograd::median(space, packed, medians, 1);
  expect(medians, {2, 5});

  const auto index = vector({0, 1});
  const Vector out("out", 2);
  const kograd::Context context(space);
  context.defer_index_errors();  // Calls no longer wait to report a bad index.
  kograd::take_along_axis(context, reversed, index, out, 0);
  context.check();  // Waits, and throws for the first call with a bad index.
  expect(out, {6, 5});
}

void determinism(const Space& space) {
  const kograd::Context context(space);
  context.set_summation(kograd::Summation::portable);
  const Vector sum("sum", 1);
  kograd::index_put(context, sum, kograd::key(vector({0, 0, 0})), vector({1e16, 1., -1e16}), sum,
                    {/*accumulate=*/true});
  expect(sum, {1});  // From left to right, doubles would give 0.
}

#ifdef TOUR_WITH_MPI
void over_ranks(const Space& space) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // x(time, station): each rank has two of the times, and station 1 misses every second one.
  const Matrix x = matrix({{2.0 * rank, 7}, {2.0 * rank + 1, -999}}), out("out", 2, 2);
  kograd::mpi::nanquantile(space, MPI_COMM_WORLD, kograd::except_value(x, -999), {0.5, 1.0}, out,
                           0);
  expect(out, {{ranks - 0.5, 7}, {2.0 * ranks - 1, 7}});  // On every rank.
}
#endif

bool run() {
  const Space space;
  try {
    median(space);
    scatter(space);
    scatter_plan(space);
    indexing(space);
    kron(space);
    kron_apply(space);
    in_kernel(space);
    arguments(space);
    determinism(space);
#ifdef TOUR_WITH_MPI
    over_ranks(space);
#endif
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return false;
  }
  std::cout << "every result is what the manual says\n";
  return true;
}

}  // namespace tour

int main(int argc, char* argv[]) {
#ifdef TOUR_WITH_MPI
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
#endif
  Kokkos::initialize(argc, argv);
  const bool is_right = tour::run();
  Kokkos::finalize();
#ifdef TOUR_WITH_MPI
  MPI_Finalize();
#endif
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
