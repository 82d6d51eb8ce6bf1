/// \file
/// Quantiles, k-th values and missing data through the public functions, on small, literal cases.
#include "integration/interface/view_values.hpp"
#include "support/catch.hpp"

#include <kograd/kograd.hpp>

#include <cmath>
#include <limits>

namespace kograd::test {
namespace {

using Positions = View<std::int64_t**>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

template <class Element = double>
View<Element*> row(const Values& values) {
  return assign(View<Element*>("row", values.size()), values);
}

template <class Element = double>
Values quantiles_of(const Values& values, const Values& q, const Method method = Method::linear) {
  const View<Element*> out("out", q.size());
  quantile(TestSpace(), row<Element>(values), q, out, all_axes, {method});
  return read(out);
}

TEST_CASE("each method follows NumPy", "[quantile][interface][quick]") {
  // The places are 0, 0.5, 1.25, 1.5, 2.75, 3 and 4.
  const Values x{40, 0, 80, 10, 20};
  const Values q{0, 0.125, 0.3125, 0.375, 0.6875, 0.75, 1};
  CHECK(quantiles_of(x, q) == Values{0, 5, 12.5, 15, 35, 40, 80});
  CHECK(quantiles_of(x, q, Method::lower) == Values{0, 0, 10, 10, 20, 40, 80});
  CHECK(quantiles_of(x, q, Method::higher) == Values{0, 10, 20, 20, 40, 40, 80});
  CHECK(quantiles_of(x, q, Method::nearest) == Values{0, 0, 10, 20, 40, 40, 80});
  CHECK(quantiles_of(x, q, Method::midpoint) == Values{0, 5, 15, 15, 30, 40, 80});
  // 0.3 and 0.7 are a little less as doubles, but their rounded places are whole.
  CHECK(quantiles_of({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, {0.3, 0.7}, Method::lower) ==
        Values{3, 7});
}

TEST_CASE("interpolation neither overflows nor spoils an infinity",
          "[quantile][interface][quick]") {
  CHECK(quantiles_of({-0x1p1023, 0x1p1023}, {0.25, 0.5, 0.75}) == Values{-0x1p1022, 0, 0x1p1022});
  CHECK(quantiles_of<float>({-0x1p127, 0x1p127}, {0.25}) == Values{-0x1p126});
  CHECK(quantiles_of({1, inf, -inf}, {0, 0.1, 0.5, 0.6, 1}) == Values{-inf, -inf, 1, inf, inf});
  CHECK(quantiles_of({inf, inf}, {0.3}) == Values{inf});
  CHECK(std::isnan(quantiles_of({-inf, inf}, {0.3})[0]));
  CHECK(std::isnan(quantiles_of({1, nan, 2}, {0})[0]));
}

TEST_CASE("a list gives a first axis, and a number none", "[quantile][interface][quick]") {
  const TestSpace space;
  const auto x = assign(View<int**>("x", 2, 3), {7, 1, 4, 0, 10, 20});
  const View<double*> one("one", 2);
  quantile(space, x, 0.25, one, 1);
  CHECK(read(one) == Values{2.5, 5});
  const View<double***, LayoutLeft> kept("kept", 2, 2, 1);
  quantile(space, x, {1, 0.25}, kept, -1);
  CHECK(read(kept) == Values{7, 20, 2.5, 5});
  const View<int*> listed("listed", 1);
  quantile(space, x, {0.5}, listed, all_axes, {Method::midpoint});
  CHECK(read(listed) == Values{5});
}

TEST_CASE("quantiles share their gradient by weight", "[quantile][interface][quick]") {
  const TestSpace space;
  const Quantiles q{0.6875, 0.3125, 0.5};
  const auto x_grad = row({9, 9, 9, 9, 9});
  const auto out = row({0, 0, 0});
  const Positions index("index", 3, 2);
  quantile_with_index(space, row({40, 0, 80, 10, 20}), q, out, index);
  CHECK(read(index) == Values{4, 0, 3, 4, 4, 4});
  quantile_grad(space, q, index, assign(out, {4, 40, 400}), x_grad);
  CHECK(read(x_grad) == Values{3, 0, 0, 30, 411});
  quantile_grad(space, q, index, out, add_to(x_grad), 0, {Method::midpoint});
  CHECK(read(x_grad) == Values{5, 0, 0, 50, 833});

  // No selection gives this index, which comes back to position 0.
  quantile_grad(space, {0.1, 0.2, 0.3}, assign(index, {0, 0, 1, 2, 3, 0}), out, x_grad, 0,
                {Method::midpoint});
  CHECK(read(x_grad) == Values{204, 20, 20, 200, 0});
}

TEST_CASE("shares of 16 bits are summed before they are rounded", "[quantile][interface][quick]") {
  // In bfloat16, 256 + 1 is 256.
  const auto x_grad = row<bfloat16>({0});
  quantile_grad(TestSpace(), {0, 0.5, 1}, Positions("index", 3, 2), row<bfloat16>({256, 1, 1}),
                x_grad);
  CHECK(read(x_grad) == Values{258});
}

TEST_CASE("a fill value, a mask and NaNs are missing together", "[quantile][interface][quick]") {
  const TestSpace space;
  const auto x =
      assign(View<float**>("x", 2, 5), {-1e34, 8, nan, 4, 100, -1e34, -1e34, nan, nan, 1});
  const auto valid = except_where(except_value(x, -1e34), row<bool>({0, 0, 0, 0, 1}));
  const auto out = row<float>({0, 0});
  const auto count = row<std::int64_t>({9, 9});
  const Positions index("index", 2, 2);
  nanquantile_with_index(space, valid, 0.25, with_count(out, count), index, 1);
  CHECK(read(out)[0] == 5);
  CHECK(std::isnan(read(out)[1]));
  CHECK(read(count) == Values{2, 0});
  CHECK(read(index) == Values{3, 1, -1, -1});
  nanquantile_grad(space, 0.25, index, count, assign(out, {4, inf}), x, 1);
  CHECK(read(x) == Values{0, 1, 0, 3, 0, 0, 0, 0, 0, 0});
  nanquantile_grad(space, 0.25, index, none, out, x, 1, {Method::midpoint});
  CHECK(read(x) == Values{0, 2, 0, 2, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("a fill value of NaN adds nothing to the NaNs", "[quantile][interface][quick]") {
  const auto x = assign(View<float**>("x", 1, 4), {0, nan, 3, 4});
  const auto out = row<float>({9});
  nanmedian(TestSpace(), except_value(x, nan), out, 1);
  CHECK(read(out) == Values{3});
}

TEST_CASE("integers with nothing valid give the fill value, or 0", "[quantile][interface][quick]") {
  const TestSpace space;
  const auto x = assign(View<short**>("x", 2, 3), {-999, 3, 8, -999, -999, -999});
  const auto out = row<short>({1, 1});
  nanmedian(space, except_value(x, -999), out, 1);
  CHECK(read(out) == Values{5, -999});
  nanquantile(space, except_where(x, assign(View<bool**>("mask", 2, 1), {0, 1})), 1, out, 1,
              {Method::lower});
  CHECK(read(out) == Values{8, 0});
}

TEST_CASE("a missing element that equals the median takes no share",
          "[quantile][interface][quick]") {
  const TestSpace space;
  const View<double> out("out");
  const auto index = row<std::int64_t>({0, 0});
  const auto x_grad = row({0, 0, 0, 0});
  const auto gradient_for = [&](const auto& x) {
    nanmedian_with_index(space, x, out, index);
    CHECK(read(out) == Values{2});
    nanmedian_grad(space, x, index, assign(out, {6}), x_grad);
    return read(x_grad);
  };
  CHECK(gradient_for(except_value(row({1, 2, 3, 2}), 2)) == Values{3, 0, 3, 0});
  const auto mask = row<bool>({1, 0, 0, 0});
  CHECK(gradient_for(except_value(except_where(row({2, 2, 7, 2}), mask), 7)) == Values{0, 3, 0, 3});
}

TEST_CASE("kth_value counts from either end, with NaNs last", "[quantile][interface][quick]") {
  const TestSpace space;
  const auto x = row({5, nan, 2, 5, nan});
  const View<double> out("out");
  const View<std::int64_t> index("index");
  kth_value(space, x, -5, out);
  CHECK(read(out) == Values{2});
  kth_value_with_index(space, x, -1, out, index);
  CHECK(std::isnan(read(out)[0]));
  CHECK(read(index) == Values{1});
  kth_value_with_index(space, x, 2, out, index);
  CHECK(read(out) == Values{5});
  kth_value_grad(space, index, out, x);
  CHECK(read(x) == Values{0, 0, 0, 5, 0});
}

}  // namespace
}  // namespace kograd::test
