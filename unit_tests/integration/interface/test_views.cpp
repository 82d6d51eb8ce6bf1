/// \file
/// The public functions on each kind of tensor argument.
#include "integration/interface/view_values.hpp"
#include "support/catch.hpp"
#include "support/test_space.hpp"
#include "support/thrown.hpp"

#include <kograd/kograd.hpp>

#include <cmath>
#include <stdexcept>
#include <vector>

namespace kograd::test {
namespace {

Values matrix() { return {5, 1, 9, 3, 2, 8, 4, 6, 7, 7, 0, 7}; }

/// `x` and `x_grad` are 3 x 4, `out` has 3 elements and `index` 3 x 2.
template <class X, class Out, class Index>
void check_matrix(const X& x, const Out& out, const Index& index, const X& x_grad) {
  const TestSpace space;
  assign(x, matrix());
  median(space, x, out, 1, {Mode::min});
  CHECK(read(out) == Values{3, 4, 7});
  median_with_index(space, x, out, index, {-1});
  CHECK(read(out) == Values{4, 5, 7});
  CHECK(read(index) == Values{3, 0, 2, 3, 0, 1});
  median_grad(space, x, index, assign(out, {2, 4, 6}), x_grad, {1});
  CHECK(read(x_grad) == Values{1, 0, 0, 1, 0, 0, 2, 2, 2, 2, 0, 2});
  CHECK(read(x) == matrix());
}

template <class Element, class Layout, class Position = std::int64_t>
void check_packed_matrix() {
  using Matrix = View<Element**, Layout>;
  check_matrix(Matrix("x", 3, 4), View<Element*, Layout>("out", 3),
               View<Position* [2], Layout>("index", 3), Matrix("x_grad", 3, 4));
}

TEST_CASE("Views of both packed layouts and several element types", "[interface][quick]") {
  check_packed_matrix<float, LayoutRight>();
  check_packed_matrix<double, LayoutLeft>();
  check_packed_matrix<float16, LayoutLeft>();
  check_packed_matrix<bfloat16, LayoutRight>();
  check_packed_matrix<long long, LayoutRight, long long>();
  check_packed_matrix<unsigned char, LayoutLeft>();
}

/// Only Kokkos knows where the components lie, and version 3 cannot copy them. So kernels do.
template <class Layout>
void check_arrays() {
  using Policy = Kokkos::RangePolicy<TestSpace>;
  const View<double**> plain("plain", 3, 4);
  assign(plain, matrix());
  const View<Kokkos::Array<double, 4>*, Layout> x("x", 3);
  Kokkos::parallel_for(
      Policy(0, 12), KOKKOS_LAMBDA(const int i) { x(i / 4)[i % 4] = plain(i / 4, i % 4); });

  const View<double*> of_rows("of_rows", 3);
  median(TestSpace(), x, of_rows, 1);
  CHECK(read(of_rows) == Values{4, 5, 7});

  const View<Kokkos::Array<double, 4>, Layout> of_columns("of_columns");
  median(TestSpace(), x, of_columns, 0);
  const View<double*> medians("medians", 4);
  Kokkos::parallel_for(
      Policy(0, 4), KOKKOS_LAMBDA(const int i) { medians(i) = of_columns()[i]; });
  CHECK(read(medians) == Values{5, 7, 4, 6});
}

TEST_CASE("the components of a View of Kokkos::Array are its last axis", "[interface][quick]") {
  check_arrays<LayoutRight>();
#if KOKKOS_VERSION >= 40400
  check_arrays<LayoutLeft>();
#endif
}

TEST_CASE("subviews that interleave in one array", "[interface][quick]") {
  const View<float***> both("x and x_grad", 3, 6, 2);
  const View<float**> columns("out", 3, 2);
  const View<std::int64_t**, LayoutLeft> padded("index", 5, 2);
  const auto middle = std::make_pair(1, 5);
  check_matrix(Kokkos::subview(both, ALL, middle, 0), Kokkos::subview(columns, ALL, 1),
               Kokkos::subview(padded, std::make_pair(1, 4), ALL),
               Kokkos::subview(both, ALL, middle, 1));
  CHECK(read(Kokkos::subview(columns, ALL, 0)) == Values(3));
  CHECK(read(Kokkos::subview(both, ALL, 5, ALL)) == Values(6));
}

TEST_CASE("LayoutStride Views and DynRankViews", "[interface][quick]") {
  using Strided = View<float**, Kokkos::LayoutStride>;
  const Kokkos::LayoutStride layout(3, 2, 4, 7);
  check_matrix(Strided("x", layout), View<float[3]>("out"), View<std::int64_t[3][2]>("index"),
               Strided("x_grad", layout));

  using Dynamic = Kokkos::DynRankView<float, LayoutLeft, TestMemorySpace>;
  const Dynamic x("x", 3, 4);
  check_matrix(x, Dynamic("out", 3, 1),
               Kokkos::DynRankView<std::int64_t, TestMemorySpace>("index", 3, 1, 2),
               Dynamic("x_grad", 3, 4));
  const Dynamic scalar("scalar");
  median(TestSpace(), x, scalar);
  CHECK(read(scalar) == Values{5.5});
}

TEST_CASE("const, unmanaged and rank-0 Views, and the rank of out as keepdim",
          "[interface][quick]") {
  const TestSpace space;
  const auto owner = assign(View<int**>("x", 3, 4), matrix());
  const Kokkos::View<const int**, LayoutRight, TestMemorySpace, Kokkos::MemoryUnmanaged> x = owner;
  const View<int> truncated("truncated");
  median(space, x, truncated);
  CHECK(read(truncated) == Values{5});
  const View<double**> exact("exact", 1, 1);
  nanmedian(space, x, exact, {1, 0});
  CHECK(read(exact) == Values{5.5});

  const View<double> of_scalar("of_scalar");
  const auto index = assign(View<std::int64_t*>("index", 2), {9, 9});
  median_with_index(space, truncated, of_scalar, index, -1);
  CHECK(read(of_scalar) == Values{5});
  CHECK(read(index) == Values{0, 0});
}

TEST_CASE("TensorRefs, with negative and zero strides, beside Views", "[interface][quick]") {
  const auto storage = assign(View<float*>("x", 12), matrix());
  const View<float*> out("out", 6);
  const View<std::int64_t***> index("index", 2, 3, 2);
  // Two copies of the matrix, upside down and mirrored.
  const TensorRef<const float, TestMemorySpace> x(storage.data() + 11, {2, 3, 4}, {0, -4, -1});
  median_with_index(TestSpace(), x, TensorRef<float, TestMemorySpace>(out.data(), {2, 3}), index, 2,
                    {Mode::min});
  CHECK(read(out) == Values{7, 4, 3, 7, 4, 3});
  CHECK(read(index) == Values{0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0});
}

TEST_CASE("the nan forms skip NaNs, and gradients take none and add_to", "[interface][quick]") {
  const Context<TestSpace> context{TestSpace()};
  const auto x = assign(View<double*>("x", 5), {2, std::nan(""), 2, 1, 2});
  const View<double> out("out");
  const View<std::int64_t[2]> index("index");
  median(context, x, out);
  CHECK(std::isnan(read(out)[0]));
  nanmedian(context, x, out);
  CHECK(read(out) == Values{2});
  median_with_index(context, x, out, index);
  CHECK(read(index) == Values{1, 1});
  nanmedian_with_index(context, x, out, index);
  CHECK(read(index) == Values{0, 2});

  const View<const double> out_grad = assign(out, {6});
  const auto x_grad = assign(View<double*>("x_grad", 5), {10, 20, 30, 40, 50});
  nanmedian_grad(context, x, index, out_grad, add_to(x_grad));
  CHECK(read(x_grad) == Values{12, 20, 32, 40, 52});
  nanmedian_grad(context, none, index, out_grad, x_grad, 0, {Mode::avg, Ties::indexed});
  CHECK(read(x_grad) == Values{3, 0, 3, 0, 0});

  // A gradient that is skipped does not even read its index.
  assign(index, {99, 99});
  CHECK_NOTHROW(nanmedian_grad(context, x, index, out_grad, none));
  CHECK_NOTHROW(median_grad(context, none, index, out_grad, none));
}

TEST_CASE("empty Views need no memory, and others do", "[interface][quick]") {
  const TestSpace space;
  const View<float*> out("out", 1);
  nanmedian(space, View<float**>("no columns", 1, 0), out, 1);
  CHECK(std::isnan(read(out)[0]));
  CHECK_NOTHROW(median(space, View<float**>(), View<float*>(), 1));
  CHECK(thrown<std::invalid_argument>([&] { nanmedian(space, out, View<float>()); }) ==
        "kograd::nanmedian: out of shape () has a null pointer; a View must be allocated");
}

}  // namespace
}  // namespace kograd::test
