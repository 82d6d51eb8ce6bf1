/// \file
/// Ranks past 2^31, which a float or a 32-bit integer would get wrong. This needs 4 GiB.
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/repeated_array.hpp"

namespace kograd::test {
namespace {

/// The row is -50 and 50 in turn, so a position tells its rank.
constexpr std::int64_t half = (std::int64_t{1} << 30) + 54321;
constexpr std::int64_t length = 2 * half;

Word position_of(const std::int64_t rank) { return rank < half ? 2 * rank : 2 * (rank - half) + 1; }

TEST_CASE("quantiles and k-th values have exact ranks past 2^31", "[quantile][large]") {
  const Repetition data{make_array(DType::i8, {1, 2}, {-50, 50}), 0, half};
  const RepeatedArray x(data);
  Settings settings;
  settings.statistic = Statistic::quantile;
  settings.method = Method::midpoint;
  Array pairs{DType::i64, {3, 2}, {}};
  Repetition gradient{filled_array(DType::i8, {1, 2}), 0, half};
  for (const std::int64_t numerator : {(1 << 20) - 1, 1 << 19, 333333}) {
    settings.q.push_back(static_cast<double>(numerator) * 0x1p-20);
    const std::int64_t rank = numerator * (length - 1) >> 20;
    for (const Word position : {position_of(rank), position_of(rank + 1)}) {
      pairs.words.push_back(position);
      gradient.exceptions[static_cast<std::int64_t>(position)] = 3;
    }
  }
  const StoredArray out(poisoned_array(DType::i8, {3}));
  const StoredArray index(poisoned_array(DType::i64, pairs.shape));
  run_selection(
      call_of(settings, forward_arguments(settings, x.tensor(), out.tensor(), index.tensor())));
  CHECK(out.difference_from(make_array(DType::i8, {3}, {50, 0, -50})) == std::string());
  REQUIRE(index.difference_from(pairs) == std::string());

  const StoredArray out_grad(filled_array(DType::i8, {3}, 6));
  const RepeatedArray x_grad({poisoned_array(DType::i8, {1, 2}), 0, half});
  run_differentiation(call_of(settings, gradient_arguments(settings, {}, index.tensor(),
                                                           out_grad.tensor(), x_grad.tensor())));
  CHECK(x_grad.difference_from(gradient) == std::string());

  const StoredArray value(poisoned_array(DType::i8, {}));
  const StoredArray position(poisoned_array(DType::i64, {}));
  run_selection(impl::KthValueArguments{"kograd::kth_value", x.tensor(), length - 1001,
                                        value.tensor(), position.tensor(), all_axes});
  CHECK(value.current().words == std::vector<Word>{50});
  CHECK(position.current().words == std::vector<Word>{position_of(length - 1001)});
}

}  // namespace
}  // namespace kograd::test
