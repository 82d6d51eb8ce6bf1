/// \file
/// Results written out in full, which the reference and the library must both give.
#include "support/catch.hpp"
#include "support/check.hpp"

#include <cstdint>
#include <limits>

namespace kograd::test {
namespace {

using Values = std::vector<double>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

/// A call, built up by its methods. The `gives` and `sends` methods run it and check it.
class Example {
 public:
  explicit Example(const Array& x) : x_(x) {}
  Example(const DType type, const Extents& shape, const Values& values)
      : x_(make_array(type, shape, values)) {}
  Example(const DType type, const Values& row)
      : Example(type, {static_cast<std::int64_t>(row.size())}, row) {}

  Example along(const Extents& axes) const {
    return with([&](Example& e) { e.settings_.axes = axes; });
  }
  Example skipping_nan() const {
    return with([](Example& e) { e.settings_.skip_nan = true; });
  }
  Example lower_middle() const {
    return with([](Example& e) { e.settings_.mode = Mode::min; });
  }
  Example keeping_axes() const {
    return with([](Example& e) { e.settings_.keepdim = true; });
  }
  Example into_double() const {
    return with([](Example& e) { e.settings_.double_out = true; });
  }
  Example sharing(const Ties ties) const {
    return with([&](Example& e) { e.settings_.ties = ties; });
  }

  /// `pairs` is checked unless it is empty.
  void gives(const Values& out, const Values& pairs = {}) const {
    gives_bits(make_array(settings_.double_out ? DType::f64 : x_.type, {}, out).words, pairs);
  }

  void gives_bits(const std::vector<Word>& out, const Values& pairs = {}) const {
    const Statistics medians = reference_selection(x_, settings_);
    INFO(describe(to_case(Layout::row_major)));
    CHECK(medians.out.words == out);
    if (!pairs.empty()) {
      CHECK(medians.index.words == make_array(DType::i64, {}, pairs).words);
    }
    for (const Layout layout : layouts()) {
      Case c = to_case(layout);
      check_forward(c);
      c.with_index = true;
      check_forward(c);
    }
  }

  void sends(const Values& out_grad, const Values& x_grad) const {
    const Statistics medians = reference_selection(x_, settings_);
    const Array incoming = make_array(x_.type, medians.out.shape, out_grad);
    const Array expected = make_array(x_.type, x_.shape, x_grad);
    INFO(describe(to_case(Layout::row_major)));
    CHECK(reference_gradient(x_, medians.index, incoming, settings_).words == expected.words);
    for (const Layout layout : layouts()) {
      const StoredArray result(poisoned_array(x_.type, x_.shape), layout);
      const StoredArray x(x_, layout);
      const StoredArray index(medians.index, layout);
      const StoredArray stored_incoming(incoming, layout);
      run_gradient(gradient_arguments(settings_, x.tensor(), index.tensor(),
                                      stored_incoming.tensor(), result.tensor()));
      CHECK(result.difference_from(expected, /*any_nan=*/true) == std::string());
    }
  }

 private:
  template <class Change>
  Example with(const Change& change) const {
    Example changed = *this;
    change(changed);
    return changed;
  }

  /// None if the library was built without the type.
  std::vector<Layout> layouts() const {
    if (!is_compiled(x_.type)) {
      return {};
    }
    return {Layout::row_major, Layout::column_major, Layout::reversed};
  }

  Case to_case(const Layout layout) const {
    Case c;
    static_cast<Settings&>(c) = settings_;
    c.type = x_.type;
    c.shape = x_.shape;
    c.words = x_.words;
    c.layout = layout;
    return c;
  }

  Array x_;
  Settings settings_;
};

constexpr DType floating_types[] = {DType::f16, DType::bf16, DType::f32, DType::f64};

TEST_CASE("the automatic tie rule follows the mode and how the axes are listed",
          "[median][quick]") {
  const Example odd = Example(DType::f32, {2, 1, 2, 2, 3}).lower_middle();
  odd.gives({2}, {2, 2});
  odd.along({0}).sends({6}, {0, 0, 6, 0, 0});
  odd.sends({6}, {2, 0, 2, 2, 0});
  Example(DType::f64, {2, 3}, {4, 9, 4, 1, 4, 7}).lower_middle().sends({6}, {2, 0, 2, 0, 2, 0});
}

TEST_CASE("equal middles share with their copies only under the even rule", "[median][quick]") {
  const Example even(DType::f32, {1, 2, 2, 2, 2, 3});
  even.gives({2}, {2, 3});
  even.sharing(Ties::evenly).sends({12}, {0, 3, 3, 3, 3, 0});
  even.along({0}).sends({12}, {0, 3, 3, 3, 3, 0});
  even.sharing(Ties::indexed).sends({12}, {0, 0, 6, 6, 0, 0});
}

TEST_CASE("copies of two different middles take no gradient", "[median][quick]") {
  const Example apart(DType::f64, {3, 1, 1, 3});
  apart.gives({2}, {2, 0});
  apart.sharing(Ties::evenly).sends({6}, {3, 0, 3, 0});
  apart.sharing(Ties::indexed).sends({6}, {3, 0, 3, 0});
}

TEST_CASE("a mean that is rounded or truncated to a middle has no ties", "[median][quick]") {
  for (const DType type : compiled_types()) {
    const Word greatest = highest(type);
    for (const Word low : {Word{1}, from_double(type, 2), greatest - 2, greatest - 1}) {
      const Example neighbours(Array{type, {4}, {low, low, low + 1, low + 1}});
      neighbours.sends({12}, {0, 6, 6, 0});
      neighbours.skipping_nan().sends({12}, {0, 6, 6, 0});
      Example(Array{type, {4}, {low, low, low, low + 1}}).sends({12}, {4, 4, 4, 0});
    }
  }
}

TEST_CASE("integer means and shares are truncated toward zero", "[median][quick]") {
  const Example negative(DType::i32, {-2, -2, -1, -1});
  negative.gives({-1}, {1, 2});
  negative.sharing(Ties::evenly).sends({-7}, {0, -3, -3, 0});
  negative.sharing(Ties::indexed).sends({-7}, {0, -3, -3, 0});
  Example(DType::i8, {-3, 0}).gives({-1});
  Example(DType::i8, {-3, 0}).into_double().gives({-1.5});
  Example(DType::u8, {255, 254}).gives({254});
  Example(DType::u8, {255, 254}).sends({255}, {127, 127});
  Example(DType::u16, {65535, 65534}).into_double().gives({65534.5});
  Example(DType::i16, {-32768, -32767}).gives({-32767});
}

TEST_CASE("64-bit integers keep every digit", "[median][quick]") {
  const Word big = Word{1} << 60;
  const Word least = lowest(DType::i64);
  const Word most = highest(DType::i64);
  const Example rows =
      Example(Array{DType::i64,
                    {2, 4},
                    {big + 7, big + 1, big + 5, big + 3, least, most, least + 1, 0}})
          .along({1});
  rows.lower_middle().gives_bits({big + 3, least + 1}, {3, 3, 2, 2});
  Example(Array{DType::i64, {2}, {most, most - 2}}).gives_bits({most - 1});
  Example(Array{DType::i64, {2}, {least, most}}).gives({0});
  Example(Array{DType::i64, {2}, {least, most}}).into_double().gives({-0.5});
  // The mean is 2^60 + 128.5. Rounding each middle to double first would give 2^60.
  Example(Array{DType::i64, {2}, {big + 128, big + 129}}).into_double().gives({0x1p60 + 256});
}

TEST_CASE("median stops at a NaN and nanmedian skips it", "[median][quick]") {
  for (const DType type : floating_types) {
    const Example rows = Example(type, {2, 3}, {4, nan, 1, nan, nan, nan}).along({1});
    rows.skipping_nan().gives({2.5, nan}, {2, 0, -1, -1});
    rows.skipping_nan().sends({6, 6}, {3, 0, 3, 0, 0, 0});
    rows.gives({nan, nan}, {1, 1, 0, 0});
    rows.sends({6, 6}, {0, 6, 0, 2, 2, 2});
  }
  Example(DType::f64, {4, 5},
          {nan, 8, 2, 6, 4, 7, 1, nan, 3, 9, 5, -1, 0, 2, nan, inf, 4, -inf, 10, 6})
      .along({1})
      .gives({nan, nan, nan, 6}, {0, 0, 2, 2, 4, 4, 4, 4});
  Example(DType::f64, {3, 6},
          {nan, 7, 1, nan, 4, 9, 6, nan, 2, 6, 8, 0, nan, nan, 5, nan, nan, nan})
      .along({1})
      .skipping_nan()
      .sends({2, 5, -3}, {0, 1, 0, 0, 1, 0, 2.5, 0, 0, 2.5, 0, 0, 0, 0, -3, 0, 0, 0});
}

TEST_CASE("infinities are ordinary values", "[median][quick]") {
  for (const DType type : floating_types) {
    Example(type, {6, 5},
            {nan, inf, 6,   nan, nan,  inf, nan, inf, -2,  inf, nan, -inf, nan, 8,   nan,
             inf, nan, nan, nan, -inf, nan, nan, nan, nan, nan, nan, nan,  nan, nan, 3})
        .along({-1})
        .skipping_nan()
        .gives({inf, inf, -inf, nan, nan, 3});
    // The median is the upper middle, whose copy joins in.
    Example(type, {1, inf, 0, inf}).sends({6}, {2, 2, 0, 2});
    // The median is NaN, but the NaN in the row is not why.
    Example(type, {inf, nan, -inf}).skipping_nan().sends({6}, {3, 0, 3});
    Example(type, {1, 2, 3}).sends({inf}, {0, inf, 0});
    Example(type, {1, 2, 3}).sends({nan}, {0, nan, 0});
  }
}

TEST_CASE("the two zeros are one value, and a zero median is positive", "[median][quick]") {
  for (const DType type : floating_types) {
    const Example zeros(type, {0.0, -0.0, -0.0});
    zeros.gives({0.0}, {1, 1});
    zeros.sends({6}, {2, 2, 2});
    // Half of the least negative number rounds to zero.
    Example(Array{type, {2}, {0, sign_bit(type) | 1U}}).gives({0.0}, {1, 0});
  }
}

TEST_CASE("negative subnormal medians survive, in enough rows to fill vectors", "[median][quick]") {
  constexpr std::int64_t rows = 64;
  for (const DType type : floating_types) {
    const Word sign = sign_bit(type);
    Array x{type, {rows, 2}, {}};
    for (std::int64_t row = 0; row < rows; ++row) {
      x.words.insert(x.words.end(), {sign | 1U, sign | 3U});
    }
    const Example pairs = Example(x).along({1});
    pairs.gives_bits(std::vector<Word>(rows, sign | 2U));
    pairs.lower_middle().gives_bits(std::vector<Word>(rows, sign | 3U));
  }
}

TEST_CASE("the mean of the middles is exact, then rounded once", "[median][quick]") {
  for (const DType type : floating_types) {
    const Word most = highest(type);
    const Word one = from_double(type, 1);
    const Array pairs{
        type,
        {6, 2},
        {most, most - 2, most, lowest(type), 1, 1, 1, 2, one, one + 1, one + 1, one + 2}};
    Example(pairs).along({1}).gives_bits({most - 1, 0, 1, 2, one, one + 2});
  }
  Example(DType::f64, {4, 4},
          {1.7e308, 1, 1.5e308, 1.75e308, -1e308, 1.6e308, -1.7e308, 1.7e308, 5e-324, 1, -1, 5e-324,
           -1.2e308, -1.6e308, 0, -1.7e308})
      .along({1})
      .gives({1.6e308, 3e307, 5e-324, -1.3999999999999999e308});
}

TEST_CASE("unsorted rows are left in their order", "[median][quick]") {
  Example(DType::f64, {-1.5, 6, -4.5, 3, 10.5, 0, 7.5, -3, 4.5, -6, 1.5, 9}).gives({2.25}, {10, 3});
  Example(DType::f32, {2, 6}, {9, nan, 1, 4, nan, 7, nan, 3, 8, -2, 6, 0})
      .along({1})
      .skipping_nan()
      .gives({5.5, 3}, {3, 5, 1, 1});
}

TEST_CASE("several axes are reduced together, in whatever order they are listed",
          "[median][quick]") {
  Example(DType::f64, {2, 3, 4}, {-5, 2,  9,   -8, nan, 6,  13, -4,  3,  nan, -7, 0,
                                  7,  14, nan, 4,  11,  -6, 1,  nan, 15, -2,  5,  12})
      .along({0, 2})
      .skipping_nan()
      .gives({4, 3.5, 3}, {7, 7, 6, 1, 0, 0});
  Example(DType::f32, {3, 2, 2, 3},
          {-9, 2,  13, -12, -1, 10, 21, -4, 7,   18, -7, 4,  15, -10, 1,  12, 23, -2,
           9,  20, -5, 6,   17, -8, 3,  14, -11, 0,  11, 22, -3, 8,   19, -6, 5,  16})
      .along({-1, 1})
      .keeping_axes()
      .gives({4.5, 1.5, 5, 9, 5.5, 8});
  CHECK(Rows({3, 2, 2, 3}, Extents{-1, 1}, true).result_shape == Extents{3, 1, 2, 1});
  CHECK(Rows({3, 2, 2, 3}, Extents{-1, 1}, false).result_shape == Extents{3, 2});
}

TEST_CASE("a scalar is its own median, and an empty row has none", "[median][quick]") {
  const Example scalar(DType::f32, {}, {7});
  for (const Example& example : {scalar, scalar.along({0}), scalar.along({-1})}) {
    example.gives({7}, {0, 0});
    example.sends({3}, {3});
  }
  const Example empty = Example(DType::f32, {2, 0}, {}).along({1});
  empty.gives({nan, nan}, {-1, -1, -1, -1});
  empty.skipping_nan().gives({nan, nan}, {-1, -1, -1, -1});
  empty.sends({1, 1}, {});
}

}  // namespace
}  // namespace kograd::test
