/// \file
/// The public scatter and gather functions, with each kind of argument.
#include "integration/interface/view_values.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"

#include <kograd/kograd.hpp>

#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace kograd::test {
namespace {

using TestContext = Context<TestSpace>;

constexpr IndexPutOptions accumulate{true};

template <class Element>
View<Element*> vector_of(const Values& values) {
  const std::size_t components = is_complex(impl::dtype_of<Element>()) ? 2 : 1;
  return assign(View<Element*>("vector", values.size() / components), values);
}

/// Its elements are 0, 1, 2 and so on in row-major order.
template <class AnyView>
AnyView numbered(const AnyView& view) {
  Values values(view.size());
  std::iota(values.begin(), values.end(), 0);
  return assign(view, values);
}

/// `x` and `out` are 2 x 3, `index` and `value` 2 x 2.
template <class X, class Index, class Value>
void check_along_rows(const X& x, const X& out, const Index& index, const Value& value) {
  const TestSpace space;
  assign(x, {1, 2, 3, 4, 5, 6});
  assign(index, {2, -1, 0, 1});
  put_along_axis(space, x, index, assign(value, {10, 20, 30, 40}), out, 1);
  CHECK(read(out) == Values{1, 2, 20, 30, 40, 6});
  put_along_axis(space, x, index, value, out, -1, {Reduce::add});
  CHECK(read(out) == Values{1, 2, 33, 34, 45, 6});
  put_along_axis_grad(space, none, index, none, x, out, value, 1);
  CHECK(read(out) == Values{1, 2, 0, 0, 0, 6});
  CHECK(read(value) == Values{0, 3, 4, 5});
  take_along_axis(space, x, index, value, 1);
  CHECK(read(value) == Values{3, 3, 4, 5});
  take_along_axis_grad(space, index, value, add_to(out), 1);
  CHECK(read(out) == Values{1, 2, 6, 4, 5, 6});
}

template <class Element, class Layout, class Coordinate>
void check_packed_rows() {
  using Matrix = View<Element**, Layout>;
  check_along_rows(Matrix("x", 2, 3), Matrix("out", 2, 3), View<Coordinate[2][2]>("index"),
                   Matrix("value", 2, 2));
}

TEST_CASE("the operators along an axis take Views of any layout", "[interface][scatter][quick]") {
  check_packed_rows<float, LayoutRight, std::int64_t>();
  check_packed_rows<float16, LayoutLeft, int>();
  check_packed_rows<unsigned char, LayoutLeft, long long>();

  const View<double***> all("x, out and value", 2, 3, 3);
  check_along_rows(Kokkos::subview(all, ALL, ALL, 0), Kokkos::subview(all, ALL, ALL, 1),
                   View<int**, LayoutLeft>("index", 2, 2),
                   Kokkos::subview(all, ALL, std::make_pair(1, 3), 2));

  using Dynamic = Kokkos::DynRankView<double, TestMemorySpace>;
  check_along_rows(Dynamic("x", 2, 3), Dynamic("out", 2, 3),
                   Kokkos::DynRankView<int, TestMemorySpace>("index", 2, 2),
                   Dynamic("value", 2, 2));
}

TEST_CASE("the gradients of mul and amax read const operands", "[interface][scatter][quick]") {
  const TestSpace space;
  const View<const double*> x = vector_of<double>({2, 5, 7});
  const View<const int*> index = vector_of<int>({0, 0, 1, -2});
  const View<const double*> value = vector_of<double>({0, 4, 5, 5});
  const View<const double*> out_grad = vector_of<double>({6, 12, 1});
  const View<double*> out("out", 3);
  const View<double*> value_grad("value_grad", 4);

  put_along_axis(space, x, index, value, out, 0, {Reduce::mul});
  CHECK(read(out) == Values{0, 125, 7});
  put_along_axis_grad(space, x, index, value, out_grad, out, value_grad, 0, {Reduce::mul});
  CHECK(read(out) == Values{0, 300, 1});
  CHECK(read(value_grad) == Values{48, 0, 300, 300});

  put_along_axis_grad(space, x, index, value, out_grad, out, value_grad, 0, {Reduce::amax});
  CHECK(read(out) == Values{0, 4, 1});
  CHECK(read(value_grad) == Values{0, 6, 4, 4});
  put_along_axis_grad(space, none, index, value, out_grad, out, value_grad, 0,
                      {Reduce::amax, false});
  CHECK(read(out) == Values{0, 0, 1});
  CHECK(read(value_grad) == Values{0, 6, 6, 6});

  // Each of the two factors 3 of a target takes out_grad * x * 3.
  const View<double> scalar_grad("scalar_grad");
  put_along_axis_grad(space, x, index, 3, out_grad, none, scalar_grad, 0, {Reduce::mul});
  CHECK(read(scalar_grad) == Values{2 * 6 * 2 * 3 + 2 * 12 * 5 * 3});

  CHECK(thrown<std::invalid_argument>([&] {
          put_along_axis_grad(space, none, index, value, out_grad, out, none, 0, {Reduce::mul});
        }) ==
        "kograd::put_along_axis_grad: x is none, but with include_self the gradients of mul, "
        "amin and amax read it");
  CHECK(thrown<std::invalid_argument>(
            [&] { put_along_axis_grad(space, x, index, 3, out_grad, none, value_grad, 0); }) ==
        "kograd::put_along_axis_grad: value_grad has shape (4), but the gradient of a scalar "
        "value has one element");
}

TEST_CASE("complex elements of Kokkos and of the standard mix", "[interface][scatter][quick]") {
  const TestSpace space;
  const auto x = vector_of<Kokkos::complex<double>>({1, 2, 3, 4});
  const auto index = vector_of<int>({1, 1});
  const TensorRef<std::complex<double>, TestMemorySpace> same(
      reinterpret_cast<std::complex<double>*>(x.data()), {2});

  put_along_axis(space, same, index, std::complex<float>(0, 1), x, 0, {Reduce::mul});
  CHECK(read(x) == Values{1, 2, -3, -4});
  index_put(space, x, key(index), Kokkos::complex<double>(1, -1), same, accumulate);
  CHECK(read(x) == Values{1, 2, -1, -6});
  index_put(space, x, key(0), 7, x);
  CHECK(read(x) == Values{7, 0, -1, -6});
  CHECK(thrown<std::invalid_argument>([&] {
          put_along_axis(space, x, index, 1, x, 0, {Reduce::amax});
        }) == "kograd::put_along_axis: Reduce::amax is not defined for complex elements");
}

TEST_CASE("bool is an element, a value and a mask", "[interface][scatter][quick]") {
  const TestSpace space;
  const auto x = vector_of<bool>({0, 1, 0});
  const auto index = vector_of<int>({0, 0, 1});
  put_along_axis(space, x, index, vector_of<bool>({1, 1, 0}), x, 0, {Reduce::add});
  CHECK(read(x) == Values{1, 1, 0});
  const auto mask = vector_of<bool>({0, 1, 0});
  index_put(space, x, key(mask), false, x);
  CHECK(read(x) == Values{1, 0, 0});
  CHECK(thrown<std::invalid_argument>([&] {
          put_along_axis(space, x, index, true, x, 0, {Reduce::mul});
        }) == "kograd::put_along_axis: Reduce::mul is not defined for bool elements");
}

template <class Element, class Number>
double stored_as(const Number number) {
  const View<Element> x("x");
  index_put(TestSpace(), x, key(), number, x);
  return read(x).at(0);
}

TEST_CASE("a scalar is rounded once, or refused if no integer holds it", "[interface][scatter]") {
  CHECK(stored_as<float>(0.1) == double{0.1F});
  CHECK(stored_as<double>(float16(1.5F)) == 1.5);
  // Through a float rounded to nearest, each of these would become a tie, and go to even.
  CHECK(stored_as<float16>(1 + 0x1p-11 + 0x1p-40) == 1 + 0x1p-10);
  CHECK(stored_as<float16>(-1 - 0x3p-11 + 0x1p-40) == -1 - 0x1p-10);
  CHECK(stored_as<bfloat16>((std::int64_t{257} << 32) + 1) == 258 * 0x1p32);
  // Through a double, so would these.
  CHECK(stored_as<bfloat16>((std::int64_t{257} << 54) + 1) == 258 * 0x1p54);
  CHECK(stored_as<bfloat16>(-(std::int64_t{259} << 54) + 1) == -258 * 0x1p54);
  CHECK(stored_as<bfloat16>((std::uint64_t{257} << 55) + 1) == 258 * 0x1p55);
  CHECK(stored_as<float>((std::int64_t{0x1000001} << 38) + 1) == 0x1000002 * 0x1p38);
  CHECK(stored_as<int>(2.5L) == 2);
  CHECK(stored_as<float16>(1e300) == std::numeric_limits<double>::infinity());
  CHECK(stored_as<int>(-2.9) == -2);
  CHECK(stored_as<std::uint8_t>(255U) == 255);
  CHECK(stored_as<std::int64_t>(-0x1p63) == -0x1p63);
  CHECK(stored_as<bool>(0.5) == 1);

  CHECK(thrown<std::invalid_argument>([] { stored_as<std::int8_t>(128); }) ==
        "kograd::index_put: value is 128, but the elements are integers from -128 to 127");
  CHECK_THROWS_AS(stored_as<std::uint8_t>(-1), std::invalid_argument);
  CHECK_THROWS_AS(stored_as<std::int64_t>(0x1p63), std::invalid_argument);
  CHECK_THROWS_AS(stored_as<std::int64_t>(std::uint64_t{1} << 63), std::invalid_argument);
  CHECK_THROWS_AS(stored_as<int>(std::nan("")), std::invalid_argument);
}

struct Selected {
  Extents shape;
  Values values;
};

/// `x` is 2 x 3 x 4, and its elements are their row-major positions.
template <class AnyKey>
void check_get(const AnyKey& subscript, const Selected& expected) {
  const TestSpace space;
  const auto x = numbered(View<float[2][3][4], LayoutLeft>("x"));
  const Extents shape = indexed_shape(space, x, subscript);
  REQUIRE(shape == expected.shape);
  const View<float*> out("out", expected.values.size());
  index_get(
      space, x, subscript,
      TensorRef<float, TestMemorySpace>(out.data(), static_cast<int>(shape.size()), shape.data()));
  CHECK(read(out) == expected.values);
}

TEST_CASE("a key takes every kind of item", "[interface][scatter][quick]") {
  const auto columns = vector_of<int>({3, 0});
  const auto rows = vector_of<bool>({1, 0, 1});
  const auto plane = assign(View<bool[2][3]>("plane"), {0, 1, 0, 0, 0, 1});
  const auto yes = assign(View<bool>("yes"), {1});
  const auto second = assign(View<std::int64_t>("second"), {1});

  check_get(key(1, std::size_t{2}, -1), {{}, {23}});
  check_get(key(0, ALL, Slice{1, 9, 2}), {{3, 2}, {1, 3, 5, 7, 9, 11}});
  check_get(key(Slice{{}, {}, -1}, new_axis, 0, Slice{-1}), {{2, 1, 1}, {15, 3}});
  check_get(key(Slice{1, 1}), {{0, 3, 4}, {}});
  check_get(key(ellipsis, 0, columns), {{2, 2}, {3, 0, 15, 12}});
  check_get(key(0, ALL(), columns), {{2, 3}, {3, 7, 11, 0, 4, 8}});
  check_get(key(second, rows, columns), {{2}, {15, 20}});
  check_get(key(plane, Slice{{}, 2}), {{2, 2}, {4, 5, 20, 21}});
  check_get(key(yes, 1, 1), {{1, 4}, {16, 17, 18, 19}});
  check_get(key(1, 1, true, columns), {{2}, {19, 16}});
  check_get(key(false), {{0, 2, 3, 4}, {}});

  Key<TestMemorySpace> built;
  built.append(ALL).append(2);
  built.append(columns);
  check_get(built, {{2, 2}, {11, 8, 23, 20}});

  // An unsigned coordinate that is too large must not count from the end.
  CHECK_THROWS_AS(indexed_shape(TestSpace(), columns, key(SIZE_MAX)), std::out_of_range);
}

TEST_CASE("index_put and its gradient with duplicates", "[interface][scatter][quick]") {
  const TestSpace space;
  const auto x = vector_of<float>({1, 2, 3});
  const auto index = vector_of<std::int64_t>({0, 2, 0});
  const auto value = vector_of<float>({10, 20, 30});
  const auto out_grad = vector_of<float>({1, 2, 4});
  const View<float*> out("out", 3);
  const View<float*> value_grad("value_grad", 3);
  const View<float> scalar_grad("scalar_grad");

  index_put(space, x, key(index), value, out);
  CHECK(read(out) == Values{30, 2, 20});
  index_put(space, x, key(index), value, out, accumulate);
  CHECK(read(out) == Values{41, 2, 23});
  index_put_grad(space, key(index), out_grad, out, value_grad);
  CHECK(read(out) == Values{0, 2, 0});
  CHECK(read(value_grad) == Values{0, 4, 1});
  index_put_grad(space, key(index), out_grad, add_to(out), add_to(value_grad), accumulate);
  CHECK(read(out) == Values{1, 4, 4});
  CHECK(read(value_grad) == Values{1, 8, 2});
  index_get_grad(space, key(index), out_grad, out);
  CHECK(read(out) == Values{5, 0, 2});

  CHECK_THROWS_AS(index_put_grad(space, key(index), out_grad, add_to(out_grad), none),
                  std::invalid_argument);
  index_put_grad(space, key(index), out_grad, out_grad, scalar_grad);
  CHECK(read(out_grad) == Values{0, 2, 0});
  CHECK(read(scalar_grad) == Values{5});
}

TEST_CASE("a Context defers the errors of indices and masks", "[interface][scatter][quick]") {
  const TestContext context{TestSpace()};
  const auto x = vector_of<float>({1, 2, 3});
  const auto index = vector_of<int>({0, 3});
  const auto mask = vector_of<bool>({1, 1, 1});
  const View<float*> pair("pair", 2);
  const std::string bad_index =
      "kograd::index_put: item 1 of the key holds 3 at row-major position 1, which is out of range "
      "for extent 3";
  const auto put = [&] { index_put(context, x, key(new_axis, index), 9, x); };
  CHECK(thrown<std::out_of_range>(put) == bad_index);
  CHECK(read(x) == Values{1, 2, 3});

  context.defer_index_errors();
  put();
  CHECK(thrown<std::out_of_range>([&] { context.check(); }) == bad_index);
  index_get(context, x, key(mask), pair);
  CHECK(thrown<std::out_of_range>([&] { context.check(); }) ==
        "kograd::index_get: item 0 of the key is a mask with 3 true elements, but the other shapes "
        "need 2");
  CHECK_NOTHROW(context.check());
  CHECK(thrown<std::out_of_range>([&] { index_put(context, x, key(-4), 9, x); }) ==
        "kograd::index_put: item 0 of the key is -4, which is out of range for extent 3");
  const TensorRef<float, TestMemorySpace> vast(pair.data(), {std::int64_t{1} << 50}, {0});
  CHECK(thrown<std::out_of_range>([&] { index_put(context, x, key(mask), vast, x); }) ==
        "kograd::index_put: item 0 of the key is a mask of shape (3), but the other shapes need "
        "1125899906842624 true elements");
}

TEST_CASE("the Summation of a Context reaches the sums", "[interface][scatter][quick]") {
  const TestContext context{TestSpace()};
  CHECK(context.summation() == Summation::repeatable);
  context.set_summation(Summation::portable);
  // However floats are grouped, in one of these orders a 1 is lost to the large term.
  const View<int*> index("index", 3);
  const View<float*> sum("sum", 1);
  for (const Values& terms : {Values{0x1p24, 1, 1}, Values{1, 0x1p24, 1}, Values{1, 1, 0x1p24}}) {
    take_along_axis_grad(context, index, vector_of<float>(terms), sum, 0);
    CHECK(read(sum) == Values{0x1p24 + 2});
  }
  CHECK_THROWS_AS(context.set_summation(static_cast<Summation>(3)), std::invalid_argument);
  CHECK(context.summation() == Summation::portable);
}

TEST_CASE("a mask with a scalar needs no list", "[context][scatter]") {
  const TestContext context{TestSpace()};
  const View<double**> x("x", 300, 200);
  const View<bool**> mask("mask", 300, 200);
  const View<double> scalar_grad("scalar_grad");
  Kokkos::deep_copy(mask, true);
  index_put(context, x, key(mask), 2, x);
  CHECK(context.workspace_bytes() == 0);
  index_put_grad(context, key(mask), x, x, scalar_grad);
  CHECK(read(scalar_grad) == Values{2.0 * 300 * 200});
  CHECK(context.workspace_bytes() < mask.size());
}

}  // namespace
}  // namespace kograd::test
