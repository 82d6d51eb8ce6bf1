/// \file
/// Every public function on Views, beside its single-process namesake.
#include "mpi/launch.hpp"
#include "support/catch.hpp"
#include "support/test_space.hpp"

#include <kograd/mpi.hpp>

#include <cmath>
#include <vector>

namespace kograd::test {
namespace {

template <class T>
using Line = Kokkos::View<T*, TestMemorySpace>;

template <class T>
Line<T> line_of(const std::vector<T>& values) {
  Line<T> line("line", values.size());
  backend_memory().copy_in(line.data(), values.data(), values.size() * sizeof(T));
  return line;
}

template <class View>
auto contents(const View& view) {
  std::vector<typename View::value_type> values(view.size());
  backend_memory().copy_out(values.data(), view.data(), values.size() * sizeof(values[0]));
  return values;
}

/// Rank r has 2 r + 3 elements.
std::pair<int, int> span_of(const int rank) { return {rank * (rank + 2), (rank + 1) * (rank + 3)}; }

/// Distinct, and at least 1 apart.
std::vector<double> whole_row(const int ranks) {
  std::vector<double> row(span_of(ranks).first);
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = static_cast<double>((i * 37 + 5) % 1009);
  }
  return row;
}

struct Results {
  Kokkos::View<double, TestMemorySpace> out{"out"};
  Line<std::int64_t> pair{"pair", 2};
  Kokkos::View<std::int64_t, TestMemorySpace> number{"number"};
  Line<double> x_grad{"x_grad", static_cast<std::size_t>(span_of(world_size()).first)};
};

TEST_CASE("over ranks: each function gives what its namesake does", "[mpi]") {
  const Context<TestSpace> space{TestSpace()};
  MPI_Comm comm = world();
  const auto own = span_of(world_rank());
  const auto x = line_of(whole_row(world_size()));
  const Line<bool> mask("mask", x.size());
  Kokkos::deep_copy(Kokkos::subview(mask, std::pair{1, 2}), true);
  const auto part = Kokkos::subview(x, own);
  const auto holes = except_where(except_value(x, 5), mask);
  const auto part_holes = except_where(except_value(part, 5), Kokkos::subview(mask, own));
  const Results a;
  const Results b;
  const auto b_grad = Kokkos::subview(b.x_grad, own);
  const auto compare = [&](const char* name) {
    INFO(name);
    CHECK(contents(b.out) == contents(a.out));
    CHECK(contents(b.pair) == contents(a.pair));
    CHECK(contents(b.number) == contents(a.number));
    CHECK(contents(b_grad) == contents(Kokkos::subview(a.x_grad, own)));
  };

  median(space, x, a.out);
  mpi::median(space, comm, part, b.out);
  compare("median");
  nanmedian(space, holes, with_count(a.out, a.number));
  mpi::nanmedian(space, comm, part_holes, with_count(b.out, b.number));
  compare("nanmedian");
  median_with_index(space, x, a.out, a.pair, 0, {Mode::min});
  mpi::median_with_index(space, comm, part, b.out, b.pair, 0, {Mode::min});
  compare("median_with_index");
  median_grad(space, none, a.pair, a.out, a.x_grad, 0, {Mode::min});
  mpi::median_grad(space, comm, none, b.pair, b.out, b_grad, 0, {Mode::min});
  compare("median_grad");
  nanmedian_with_index(space, holes, a.out, a.pair);
  mpi::nanmedian_with_index(space, comm, part_holes, b.out, b.pair);
  compare("nanmedian_with_index");
  nanmedian_grad(space, holes, a.pair, a.out, add_to(a.x_grad));
  mpi::nanmedian_grad(space, comm, part_holes, b.pair, b.out, add_to(b_grad));
  compare("nanmedian_grad");
  quantile(space, x, 0.8, a.out, 0, {Method::lower});
  mpi::quantile(space, comm, part, 0.8, b.out, 0, {Method::lower});
  compare("quantile");
  nanquantile(space, holes, 0.1, a.out);
  mpi::nanquantile(space, comm, part_holes, 0.1, b.out);
  compare("nanquantile");
  quantile_with_index(space, x, 0.3, a.out, a.pair);
  mpi::quantile_with_index(space, comm, part, 0.3, b.out, b.pair);
  compare("quantile_with_index");
  quantile_grad(space, 0.3, a.pair, a.out, a.x_grad);
  mpi::quantile_grad(space, comm, 0.3, b.pair, b.out, b_grad);
  compare("quantile_grad");
  nanquantile_with_index(space, holes, 0.7, with_count(a.out, a.number), a.pair);
  mpi::nanquantile_with_index(space, comm, part_holes, 0.7, with_count(b.out, b.number), b.pair);
  compare("nanquantile_with_index");
  nanquantile_grad(space, 0.7, a.pair, a.number, a.out, a.x_grad);
  mpi::nanquantile_grad(space, comm, 0.7, b.pair, b.number, b.out, b_grad);
  compare("nanquantile_grad");
  kth_value(space, x, 0, a.out);
  mpi::kth_value(space, comm, part, 0, b.out);
  compare("kth_value");
  kth_value_with_index(space, x, -1, a.out, a.number);
  mpi::kth_value_with_index(space, comm, part, -1, b.out, b.number);
  compare("kth_value_with_index");
  kth_value_grad(space, a.number, a.out, a.x_grad);
  mpi::kth_value_grad(space, comm, b.number, b.out, b_grad);
  compare("kth_value_grad");
}

TEST_CASE("over ranks: the gradient of a quantile is its finite difference", "[mpi]") {
  const TestSpace space;
  const auto own = span_of(world_rank());
  std::vector<double> row = whole_row(world_size());
  const Results results;
  const auto evaluate = [&] {
    mpi::quantile_with_index(space, world(), Kokkos::subview(line_of(row), own), 0.37, results.out,
                             results.pair);
    return contents(results.out)[0];
  };
  const double value = evaluate();
  const Kokkos::View<double, TestMemorySpace> one("one");
  Kokkos::deep_copy(one, 1.0);
  mpi::quantile_grad(space, world(), 0.37, results.pair, one, Kokkos::subview(results.x_grad, own));
  const std::vector<double> gradient = contents(results.x_grad);
  for (int i = 0; i < static_cast<int>(row.size()); ++i) {
    row[i] += 0.25;
    const double slope = (evaluate() - value) / 0.25;
    row[i] -= 0.25;
    CHECK(std::abs(gradient[i] - (own.first <= i && i < own.second ? slope : 0)) < 1e-9);
  }
}

TEST_CASE("over ranks: other communicators, and parts that differ in every reduced extent",
          "[mpi]") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world(), world_rank() % 2, world_rank(), &half);
  const int side = world_rank() + 1;
  const Kokkos::View<double**, TestMemorySpace> block("block", side, side);
  Kokkos::deep_copy(block, side);
  const Results results;
  mpi::kth_value_with_index(TestSpace(), half, block, -1, results.out, results.number);
  MPI_Comm_free(&half);

  // The last element of the last block of this half is the greatest.
  int last_side = 0;
  std::int64_t length = 0;
  for (int other = world_rank() % 2; other < world_size(); other += 2) {
    last_side = other + 1;
    length += last_side * last_side;
  }
  CHECK(contents(results.out)[0] == last_side);
  CHECK(contents(results.number)[0] == length - 1);
}

}  // namespace
}  // namespace kograd::test
