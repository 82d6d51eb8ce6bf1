/// \file
/// Wrong quantiles, k-th values and missing data: what is thrown, and that nothing is written.
#include "support/catch.hpp"
#include "support/sweep.hpp"
#include "support/thrown.hpp"

#include <cmath>
#include <stdexcept>

namespace kograd::test {
namespace {

using Text = std::string;

/// Valid calls for two quantiles along axis 1 of a (2, 3, 4) tensor, for a test to spoil.
class Calls {
 public:
  explicit Calls(const DType type = DType::f32)
      : x_(filled_array(type, {2, 3, 4})),
        mask_(filled_array(DType::boolean, {3, 4})),
        out_(poisoned_array(type, {2, 2, 4})),
        index_(filled_array(DType::i64, {2, 2, 4, 2}, 1)),
        count_(filled_array(DType::i64, {2, 4}, 2)),
        x_grad_(poisoned_array(type, {2, 3, 4})) {}

  /// The cause that the forward pass gives after `spoil`.
  template <class Spoil>
  Text forward(const Spoil& spoil) const {
    impl::QuantileArguments call{"op",
                                 true,
                                 x_.tensor(),
                                 {0.25, 1},
                                 out_.tensor(),
                                 index_.tensor(),
                                 1,
                                 {Method::lower},
                                 {{}, mask_.tensor()},
                                 count_.tensor()};
    spoil(call);
    return cause([&] { run_selection(call); });
  }

  template <class Spoil>
  Text backward(const Spoil& spoil) const {
    impl::QuantileGradArguments call{"op",
                                     true,
                                     {0.25, 1},
                                     index_.tensor(),
                                     count_.tensor(),
                                     out_.tensor(),
                                     {impl::Gradient::Store::overwrite, x_grad_.tensor()},
                                     1,
                                     {Method::lower}};
    spoil(call);
    return cause([&] { run_differentiation(call); });
  }

  /// Likewise, if both passes give the same.
  template <class Spoil>
  Text both(const Spoil& spoil) const {
    const Text text = forward(spoil);
    return text == backward(spoil) ? text : text + ", but " + backward(spoil);
  }

  Text with_q(const Quantiles& q) const {
    return both([&](auto& call) { call.q = q; });
  }

  Text with_fill(const impl::GivenNumber& fill) const {
    return forward([&](auto& call) { call.missing.fill = fill; });
  }

 private:
  template <class Call>
  Text cause(const Call& call) const {
    const Text text = thrown<std::invalid_argument>(call);
    return (text.rfind("op: ", 0) == 0 ? text.substr(4) : "no operator in " + text) + x_.change() +
           mask_.change() + out_.change() + index_.change() + count_.change() + x_grad_.change();
  }

  StoredArray x_;
  StoredArray mask_;
  StoredArray out_;
  StoredArray index_;
  StoredArray count_;
  StoredArray x_grad_;
};

TEST_CASE("a quantile outside [0, 1] is refused", "[quantile][errors][quick]") {
  const Calls calls;
  const Text range = ", but a quantile must be in [0, 1]";
  CHECK(calls.with_q(95) == "q is 95" + range);
  CHECK(calls.with_q({0, 1 + 0x1p-52}) == "q[1] is 1.0000000000000002" + range);
  CHECK(calls.with_q({-1e-300, 1}) == "q[0] is -1e-300" + range);
  CHECK(calls.with_q({0, NAN}) == "q[1] is nan" + range);
  CHECK(calls.with_q({0, HUGE_VAL}) == "q[1] is inf" + range);
  CHECK(calls.with_q({}) == "q is an empty list");
}

TEST_CASE("a method must exist and suit the type", "[quantile][errors][quick]") {
  CHECK(Calls().both([](auto& call) { call.options.method = static_cast<Method>(5); }) ==
        "method 5 is not linear, lower, higher, nearest or midpoint");
  const auto use_linear = [](auto& call) { call.options.method = Method::linear; };
  CHECK(
      Calls(DType::i16).forward(use_linear) ==
      "method linear gives fractions, but out holds integers; use a double out or another method");
  CHECK(Calls(DType::i16).backward(use_linear) ==
        "method linear gives fractions, so integers have no gradient under it");
  CHECK(Calls().backward([&](auto& call) {
    use_linear(call);
    call.count.reset();
  }) == "count is none, but the weights of method linear depend on it");
}

TEST_CASE("shapes must follow q, x and the axes", "[quantile][errors][quick]") {
  const Calls calls;
  CHECK(calls.forward([](auto& call) {
    call.q = {0, 0.5, 1};
  }) == "out has shape (2, 2, 4), but a list of 3 for q, x (2, 3, 4) and these axes give "
        "(3, 2, 4), or (3, 2, 1, 4) with keepdim");
  CHECK(calls.backward([](auto& call) { call.q = 0.5; }) ==
        "out_grad has shape (2, 2, 4), but one number for q, x_grad (2, 3, 4) and these axes give "
        "(2, 4), or (2, 1, 4) with keepdim");
  CHECK(calls.forward([](auto& call) { call.index.value().shape.extents[0] = 1; }) ==
        "index has shape (1, 2, 4, 2), but out (2, 2, 4) needs (2, 2, 4, 2)");
  CHECK(calls.both([](auto& call) { call.count.value().shape.rank = 1; }) ==
        "count has shape (2), but the rows have shape (2, 4)");
  CHECK(calls.forward([](auto& call) { call.missing.mask.value().shape.extents[0] = 2; }) ==
        "mask has shape (2, 4), which does not broadcast to (2, 3, 4)");
  CHECK(calls.forward([](auto& call) { call.missing.mask.value().data = nullptr; }) ==
        "mask of shape (3, 4) has a null pointer; a View must be allocated");
  CHECK(calls.forward([](auto& call) {
    call.out.shape = {10, {2, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
  }) == "out of shape (2, 1, 1, 1, 1, 1, 1, 1, 1, 1) has more than 9 axes");
  CHECK(calls.forward([](auto& call) { call.skip_nan = false; }) ==
        "a fill value, a mask and a count are for the operators that skip NaNs");
  CHECK(Calls(DType::u8).forward([](auto& call) {
    call.x.shape.extents[1] = 0;
    call.missing = {};
    call.count.reset();
  }) == "the rows of x (2, 0, 4) are empty, and integers have no NaN");
}

TEST_CASE("no output may overlap the mask or the count", "[quantile][errors][quick]") {
  const Calls calls;
  CHECK(calls.forward([](auto& call) { call.missing.mask.value().data = call.out.data; }) ==
        "out (2, 2, 4) overlaps mask (3, 4) in memory");
  CHECK(calls.forward([](auto& call) { call.count.value().data = call.index.value().data; }) ==
        "count (2, 4) overlaps index (2, 2, 4, 2) in memory");
  CHECK(calls.forward([](auto& call) { call.count.value().data = call.x.data; }) ==
        "count (2, 4) overlaps x (2, 3, 4) in memory");
  CHECK(calls.backward([](auto& call) { call.count.value().data = call.x_grad.tensor.data; }) ==
        "x_grad (2, 3, 4) overlaps count (2, 4) in memory");
  CHECK(calls.forward([](auto& call) { call.out.strides[0] = 0; }) ==
        "out (2, 2, 4) overlaps itself: its strides give two elements one address");
}

TEST_CASE("the type of x must hold the fill value", "[quantile][errors][quick]") {
  const Text bytes = ", but x holds integers from 0 to 255";
  CHECK(Calls(DType::u8).with_fill(-1) == "the fill value is -1" + bytes);
  CHECK(Calls(DType::u8).with_fill(256) == "the fill value is 256" + bytes);
  CHECK(Calls(DType::u8).with_fill(2.5) == "the fill value is 2.5" + bytes);
  CHECK(Calls(DType::u8).with_fill(NAN) == "the fill value is nan" + bytes);
  CHECK(Calls(DType::i64).with_fill(0x1p63) ==
        "the fill value is 9223372036854775808, but x holds integers from -9223372036854775808 to "
        "9223372036854775807");
  CHECK(Calls(DType::i32).with_fill(INT64_MAX - 1) ==
        "the fill value is 9223372036854775806, but x holds integers from -2147483648 to "
        "2147483647");
  CHECK(Calls(DType::i64).with_fill(std::uint64_t{1} << 63) == Calls(DType::i64).with_fill(0x1p63));
  CHECK(Calls(DType::f16).with_fill(-1e34) ==
        "the fill value is -1e+34, which overflows the element type of x");
  CHECK(Calls().with_fill(1e-60) ==
        "the fill value is 1e-60, which underflows to 0 in the element type of x");
}

TEST_CASE("k must be a rank of the rows", "[quantile][errors][quick]") {
  const StoredArray out(poisoned_array(DType::f32, {2}));
  const auto cause = [&](const std::int64_t length, const std::int64_t k) {
    const StoredArray x(filled_array(DType::f32, {2, length}));
    const impl::KthValueArguments call{"op", x.tensor(), k, out.tensor(), {}, 1};
    return thrown<std::invalid_argument>([&] { run_selection(call); }) + out.change();
  };
  CHECK(cause(3, 3) == "op: k is 3, but rows of 3 elements allow -3 to 2");
  CHECK(cause(3, -4) == "op: k is -4, but rows of 3 elements allow -3 to 2");
  CHECK(cause(3, INT64_MIN) ==
        "op: k is -9223372036854775808, but rows of 3 elements allow -3 to 2");
  CHECK(cause(0, 0) == "op: k is 0, but the rows are empty");
}

/// Spoils one entry of the index or the count, and all after it: the first must be reported.
void check_bad_entry(const Case& c, const bool spoils_count, Random& random) {
  const auto length = static_cast<std::int64_t>(Rows(c.shape, c.axes).offsets.size());
  Statistics results = reference_selection(filled_array(c.type, c.shape), c);
  Array& spoilt = spoils_count ? results.count : results.index;
  const std::int64_t entry = random.between(0, count_elements(spoilt.shape) - 1);
  const auto value = random.pick<std::int64_t>({length + (spoils_count ? 1 : 0), -2, INT64_MAX});
  std::fill(spoilt.words.begin() + entry, spoilt.words.end(), length + 5);
  spoilt.words[entry] = static_cast<Word>(value);

  const StoredArray index(results.index, c.result_layout, c.seed);
  const StoredArray count(results.count, c.result_layout, c.seed);
  const StoredArray out_grad(filled_array(c.type, results.out.shape, highest(c.type)));
  const StoredArray x_grad(poisoned_array(c.type, c.shape), c.gradient_layout, c.seed);
  const GradCall call = call_of(
      c, gradient_arguments(c, {}, index.tensor(), out_grad.tensor(), x_grad.tensor(), c.add_to),
      count.tensor());
  const Text text = thrown<std::out_of_range>([&] { run_differentiation(call); });
  const Text place =
      " holds " + std::to_string(value) + " at row-major position " + std::to_string(entry);
  INFO(describe(c));
  CHECK(
      text.substr(text.find(' ') + 1) ==
      (spoils_count
           ? "count" + place + ", but a row has 0 to " + std::to_string(length) + " valid elements"
           : "index" + place + ", which is out of range for extent " + std::to_string(length)));
  CHECK((c.add_to ? x_grad.change() : x_grad.difference_from(x_grad.current())) == Text());
}

TEST_CASE("the first bad position or count is reported", "[quantile][errors][quick]") {
  Random random(1);
  for (const Case& c : differentiation_cases({{1, 2, 9, 365, 70000}, 8, {1, 3, 33}})) {
    if (c.statistic != Statistic::median) {
      check_bad_entry(c, c.skip_nan && random.chance(0.5), random);
    }
  }
}

}  // namespace
}  // namespace kograd::test
