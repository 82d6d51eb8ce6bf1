/// \file
/// Small calls whose results are written out in full. The reference must agree with them too.
#include "support/catch.hpp"
#include "support/stored_scatter.hpp"

#include <cmath>
#include <sstream>

namespace kograd::test {
namespace {

using Values = std::vector<double>;

constexpr double inf = HUGE_VAL;
const double nan = std::nan("");

std::string show(const Array& array) {
  std::ostringstream text;
  for (const double value : values_of(array)) {
    text << (text.tellp() == 0 ? "" : " ") << (std::isnan(value) ? nan : value);
  }
  return text.str();
}

Array indices(const Extents& shape, const Values& values) {
  return make_array(DType::i64, shape, values);
}

Array indices(const Values& values) {
  return indices({static_cast<std::int64_t>(values.size())}, values);
}

Array mask(const Extents& shape, const Values& values) {
  return make_array(DType::boolean, shape, values);
}

class Example {
 public:
  /// put_along_axis on vectors. A complex element takes two values.
  Example(const Reduce reduce, const Values& x, const Values& index, const Values& value,
          const DType type = DType::f64)
      : Example(
            along_axis_case({static_cast<std::int64_t>(x.size()) / words_per_element(type)}, {}, 0),
            x, type) {
    case_.index = indices(index);
    case_.options.reduce = reduce;
    with_value(case_.index.shape, value);
  }

  Example(ScatterCase c, const Values& x, const DType type = DType::f64) : case_(std::move(c)) {
    case_.type = type;
    case_.x = words(x);
  }

  Example& with_value(const Extents& shape, const Values& value) {
    case_.value_shape = shape;
    case_.value = words(value);
    return *this;
  }

  Example& with_scalar(const double value) {
    case_.value_form = ValueForm::scalar;
    return with_value({}, {value});
  }

  Example& without_self() {
    case_.options.include_self = false;
    return *this;
  }

  Example& accumulating() {
    case_.options.reduce = Reduce::add;
    return *this;
  }

  std::string out() const { return show(run(case_).out()); }

  /// "x_grad" or "x_grad | value_grad".
  std::string gradients(const Values& out_grad) const {
    ScatterCase c = case_;
    c.is_gradient = true;
    c.out_grad = words(out_grad);
    const StoredScatter call = run(c);
    return show(call.out()) + (c.is_put() ? " | " + show(call.value_grad()) : "");
  }

 private:
  std::vector<Word> words(const Values& values) const {
    return make_array(case_.type, {}, values).words;
  }

  static StoredScatter run(const ScatterCase& c) {
    StoredScatter call(c);
    run_scatter_operator(call.arguments(), c.summation);
    INFO(describe(c));
    CHECK(call.faults() == std::string());
    return call;
  }

  ScatterCase case_;
};

ScatterCase along(const ScatterOp op, const Extents& shape, const Array& index,
                  const std::int64_t axis, const bool broadcast = true) {
  ScatterCase c = along_axis_case(shape, {}, axis);
  c.op = op;
  c.index = index;
  c.options.broadcast = broadcast;
  return c;
}

/// index_get on the numbers from 0 up.
Example get(const Extents& shape, const Subscript& key) {
  ScatterCase c = subscript_case(shape, key);
  c.op = ScatterOp::index_get;
  Values x(count_elements(shape));
  for (std::size_t element = 0; element < x.size(); ++element) {
    x[element] = static_cast<double>(element);
  }
  return {c, x};
}

std::string shape_of(const Extents& shape, const Subscript& key) {
  const StoredScatter call(subscript_case(shape, key));
  const impl::Tensor x = std::get<impl::IndexPutArguments>(call.arguments()).x;
  const impl::Shape found = run_indexed_shape({x.shape, call.key()});
  const Extents extents(found.extents, found.extents + found.rank);
  return describe(extents) + (extents == call.targets().shape ? "" : ", but not in the reference");
}

TEST_CASE("each reduction and its gradient, with and without self", "[scatter][quick]") {
  const auto put = [](const Reduce reduce) {
    return Example(reduce, {2, 5, 7}, {0, 0, 1, -2}, {0, 4, 5, 5});
  };
  const Values g = {6, 12, 1};
  CHECK(put(Reduce::assign).out() == "4 5 7");
  CHECK(put(Reduce::assign).gradients(g) == "0 0 1 | 0 6 0 12");
  CHECK(put(Reduce::assign).without_self().gradients(g) == "0 0 1 | 0 6 0 12");
  CHECK(put(Reduce::add).out() == "6 15 7");
  CHECK(put(Reduce::add).gradients(g) == "6 12 1 | 6 6 12 12");
  CHECK(put(Reduce::add).without_self().out() == "4 10 7");
  CHECK(put(Reduce::add).without_self().gradients(g) == "0 0 1 | 6 6 12 12");
  CHECK(put(Reduce::mul).out() == "0 125 7");
  CHECK(put(Reduce::mul).gradients(g) == "0 300 1 | 48 0 300 300");
  CHECK(put(Reduce::mul).without_self().gradients(g) == "0 0 1 | 24 0 60 60");
  CHECK(put(Reduce::mean).out() == "2 5 7");
  CHECK(put(Reduce::mean).gradients(g) == "2 4 1 | 2 2 4 4");
  CHECK(put(Reduce::mean).without_self().gradients(g) == "0 0 1 | 3 3 6 6");
  CHECK(put(Reduce::amin).out() == "0 5 7");
  CHECK(put(Reduce::amin).gradients(g) == "0 4 1 | 6 0 4 4");
  CHECK(put(Reduce::amax).out() == "4 5 7");
  CHECK(put(Reduce::amax).gradients(g) == "0 4 1 | 0 6 4 4");
  CHECK(put(Reduce::amax).without_self().gradients(g) == "0 0 1 | 0 6 6 6");
}

TEST_CASE("the gradient of mul is the product of the others", "[scatter][quick]") {
  const auto product = [](const Values& factors, const DType type = DType::f64) {
    return Example(Reduce::mul, {factors[0]}, Values(factors.size() - 1),
                   {factors.begin() + 1, factors.end()}, type);
  };
  CHECK(product({0, 2, 3}).gradients({1}) == "6 | 0 0");
  CHECK(product({2, 0, 3}).gradients({1}) == "0 | 6 0");
  CHECK(product({2, 0, 3, 0}).gradients({1}) == "0 | 0 0 0");
  CHECK(product({2, -inf, 3}).gradients({1}) == "-inf | 6 -inf");
  CHECK(product({2, inf, 0}).gradients({1}) == "nan | 0 inf");
  CHECK(product({2, nan, 3}).gradients({1}) == "nan | 6 nan");
  CHECK(product({1e-200, 1e-200}).out() == "0");
  CHECK(product({1e-200, 1e-200}).gradients({3}) == "3e-200 | 3e-200");
  CHECK(product({1e200, 1e200}).gradients({3}) == "3e+200 | 3e+200");
  CHECK(product({1e-30, 1e-30}, DType::f32).gradients({1}) == "1e-30 | 1e-30");
  CHECK(product({16, 16, 3}, DType::i8).out() == "0");
  CHECK(product({16, 16, 3}, DType::i8).gradients({1}) == "48 | 48 0");
  CHECK(product({nan, 0}).without_self().gradients({inf}) == "0 | inf");
  CHECK(product({-2, 0}).out() == "-0");

  const Example complex(Reduce::mul, {1, 2}, {0}, {2, 3}, DType::c64);
  CHECK(complex.out() == "-4 7");
  CHECK(complex.gradients({0, 1}) == "3 2 | 2 1");
}

TEST_CASE("amin and amax keep the first of equals, and a NaN", "[scatter][quick]") {
  for (const Reduce reduce : {Reduce::amin, Reduce::amax}) {
    const Example zeros(reduce, {-0.0, 0}, {0, 1}, {0, -0.0});
    CHECK(zeros.out() == "-0 0");
    CHECK(zeros.gradients({2, 4}) == "1 2 | 1 2");
    const Example nans(reduce, {1}, {0, 0, 0, 0}, {nan, inf, nan, -inf});
    CHECK(nans.out() == "nan");
    CHECK(nans.gradients({6}) == "0 | 3 0 3 0");
    CHECK(Example(reduce, {nan}, {0}, {4}).without_self().out() == "4");
    CHECK(Example(reduce, {4}, {0}, {4}).without_self().gradients({6}) == "0 | 6");
  }
}

TEST_CASE("an infinite gradient does not reach what takes no share", "[scatter][quick]") {
  CHECK(Example(Reduce::amax, {1}, {0, 0}, {3, 2}).gradients({inf}) == "0 | inf 0");
  CHECK(Example(Reduce::assign, {1}, {0, 0}, {3, 2}).gradients({nan}) == "0 | 0 nan");
  CHECK(Example(Reduce::mean, {1}, {0}, {3}).without_self().gradients({inf}) == "0 | inf");
}

TEST_CASE("integers wrap, means floor and shares truncate", "[scatter][quick]") {
  CHECK(Example(Reduce::add, {100}, {0}, {100}, DType::i8).out() == "-56");
  CHECK(Example(Reduce::mean, {200}, {0}, {100}, DType::u8).out() == "150");
  CHECK(Example(Reduce::mean, {-3}, {0}, {0}, DType::i32).out() == "-2");
  CHECK(Example(Reduce::mean, {2e9}, {0}, {2e9}, DType::i32).out() == "2e+09");
  CHECK(Example(Reduce::mean, {-3}, {0}, {0}, DType::i32).gradients({-7}) == "-3 | -3");
  // The count, 257, does not fit the type.
  CHECK(Example(Reduce::amax, {1}, Values(256), {}, DType::i8).with_scalar(1).gradients({99}) ==
        "0 | 0");
  CHECK(Example(Reduce::add, {0, 0, 1}, Values(256, 1), {}, DType::boolean).with_scalar(1).out() ==
        "0 1 1");
}

TEST_CASE("the 16-bit types compute in float and round once", "[scatter][quick]") {
  CHECK(Example(Reduce::add, {2048}, {0, 0}, {1, 1}, DType::f16).out() == "2050");
  CHECK(Example(Reduce::add, {256}, {0, 0}, {1, 1}, DType::bf16).out() == "258");
  CHECK(Example(Reduce::mean, {60000}, {0}, {60000}, DType::f16).out() == "60000");
  CHECK(Example(Reduce::mul, {1024}, {0, 0}, {1024, 1.0 / 2048}, DType::f16).out() == "512");
}

TEST_CASE("an extent of 1 in index stretches or takes the leading part", "[scatter][quick]") {
  constexpr ScatterOp take = ScatterOp::take_along_axis;
  constexpr ScatterOp put = ScatterOp::put_along_axis;
  const Values x = {1, 2, 3, 4, 5, 6};
  const Array index = indices({1, 2}, {-1, 2});
  CHECK(Example(along(take, {2, 3}, index, 1), x).out() == "3 3 6 6");
  CHECK(Example(along(take, {2, 3}, index, 1), x).gradients({1, 2, 4, 8}) == "0 0 3 0 0 12");
  CHECK(Example(along(take, {2, 3}, index, 1, false), x).out() == "3 3");
  CHECK(Example(along(take, {1, 6}, indices({2, 1}, {4, 4}), 1), x).gradients({1, 2}) ==
        "0 0 0 0 3 0");
  CHECK(Example(along(put, {2, 3}, index, 1), x).with_value({2}, {7, 8}).out() == "1 2 8 4 5 8");
  CHECK(Example(along(put, {2, 3}, index, 1), x).with_value({2}, {7, 8}).gradients(x) ==
        "1 2 0 4 5 0 | 0 9");

  Example oversized(along(put, {2, 3}, index, 1, false), x);
  oversized.with_value({2, 3}, {7, 8, 9, 9, 9, 9});
  CHECK(oversized.out() == "1 2 8 4 5 6");
  CHECK(oversized.gradients(x) == "1 2 0 4 5 6 | 0 3 0 0 0 0");
}

TEST_CASE("tensors of rank 0 act as one element, and empty ones hit nothing", "[scatter][quick]") {
  Example point(along(ScatterOp::put_along_axis, {}, indices({}, {-1}), -1), {2});
  CHECK(point.with_scalar(3).accumulating().out() == "5");
  CHECK(point.gradients({4}) == "4 | 4");
  CHECK(get({}, {}).out() == "0");
  CHECK(Example(Reduce::mul, {1, 2}, {}, {}).with_scalar(5).without_self().out() == "1 2");
  CHECK(Example(Reduce::mul, {1, 2}, {}, {}).with_scalar(5).gradients({3, inf}) == "3 inf | 0");
  CHECK(Example(subscript_case({2}, {false}), {1, 2}).with_scalar(5).gradients({3, 4}) ==
        "3 4 | 0");
  CHECK(Example(subscript_case({2}, {}), {1, 2}).with_scalar(5).gradients({3, 4}) == "0 0 | 7");
}

TEST_CASE("the last duplicate of a key wins, and alone gets the gradient", "[scatter][quick]") {
  Example put(subscript_case({3}, {indices({0, 2, 0})}), {1, 2, 3});
  const Values g = {1, 2, 4};
  CHECK(put.with_value({3}, {10, 20, 30}).out() == "30 2 20");
  CHECK(put.gradients(g) == "0 2 0 | 0 4 1");
  CHECK(Example(put).with_scalar(9).gradients(g) == "0 2 0 | 5");
  CHECK(put.accumulating().out() == "41 2 23");
  CHECK(put.gradients(g) == "1 2 4 | 1 4 1");
  CHECK(put.with_scalar(9).gradients(g) == "1 2 4 | 6");
  CHECK(get({3}, {indices({0, 2, -3})}).gradients(g) == "5 0 2");
}

TEST_CASE("slices and masks select as in NumPy", "[scatter][quick]") {
  CHECK(get({6}, {Slice{{}, {}, -2}}).out() == "5 3 1");
  CHECK(get({6}, {Slice{-2, 99}}).out() == "4 5");
  CHECK(get({6}, {Slice{99, -99, -4}}).out() == "5 1");
  CHECK(get({6}, {Slice{3, -1, -1}}).out() == "");
  CHECK(get({2, 3}, {mask({2, 3}, {0, 1, 0, 1, 0, 1})}).out() == "1 3 5");
  CHECK(get({2, 3}, {mask({2}, {0, 1}), indices({2, 0})}).out() == "5 3");
  CHECK(get({2, 3}, {indices({2, 1}, {1, 0}), mask({3}, {1, 0, 1})}).out() == "3 5 0 2");
  CHECK(get({2, 2, 3}, {1, Slice{}, indices({2, 0})}).out() == "8 11 6 9");

  Example put(subscript_case({2, 2}, {mask({2, 2}, {1, 0, 0, 1})}), {1, 2, 3, 4});
  CHECK(put.with_value({1, 1, 2}, {7, 8}).out() == "7 2 3 8");
  CHECK(put.with_scalar(7).out() == "7 2 3 7");
  CHECK(put.gradients({1, inf, nan, 8}) == "0 inf nan 0 | 9");
}

TEST_CASE("advanced items stay in place only if they are neighbours", "[scatter][quick]") {
  const Extents x = {2, 3, 4};
  const Array five = any_indices({5});
  CHECK(shape_of(x, {}) == "(2, 3, 4)");
  CHECK(shape_of(x, {0, Slice{}, five}) == "(5, 3)");
  CHECK(shape_of(x, {Slice{}, 0, five}) == "(2, 5)");
  CHECK(shape_of(x, {Slice{}, five, ellipsis, five}) == "(5, 2)");
  CHECK(shape_of(x, {Slice{}, five, new_axis, five}) == "(5, 2, 1)");
  CHECK(shape_of(x, {ellipsis, any_indices({7, 1}), five}) == "(2, 7, 5)");
  CHECK(shape_of(x, {0, new_axis, ellipsis, -1}) == "(1, 3)");
  CHECK(shape_of(x, {Slice{}, true}) == "(2, 1, 3, 4)");
  CHECK(shape_of(x, {0, Slice{}, false}) == "(0, 3, 4)");
  CHECK(shape_of(x, {Slice{}, any_mask({3, 4})}) == "(2, 6)");
}

}  // namespace
}  // namespace kograd::test
