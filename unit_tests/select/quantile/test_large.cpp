/// \file
/// Ranks and elements past `large_count()`, which a float or a 32-bit integer would get wrong.
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/random_array.hpp"
#include "support/repeated_array.hpp"

namespace kograd::test {
namespace {

TEST_CASE("quantiles and k-th values have exact ranks past 32 bits", "[quantile][large]") {
  // The row is -50 and 50 in turn, so a position tells its rank.
  const std::int64_t half = large_count() / 2 + 54321;
  const std::int64_t length = 2 * half;
  const auto position_of = [&](const std::int64_t rank) -> Word {
    return rank < half ? 2 * rank : 2 * (rank - half) + 1;
  };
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

  run_differentiation(
      impl::KthValueGradArguments{"kograd::kth_value_grad",
                                  position.tensor(),
                                  value.tensor(),
                                  {impl::Gradient::Store::overwrite, x_grad.tensor()},
                                  all_axes});
  gradient.exceptions = {{static_cast<std::int64_t>(position_of(length - 1001)), 50}};
  CHECK(x_grad.difference_from(gradient) == std::string());
}

/// A tile of a prime number of rows, repeated, with a fill value and a mask.
void check_many_rows(const bool strided, const std::int64_t length) {
  CAPTURE(strided, length);
  constexpr std::int64_t tile_rows = 131;
  const std::int64_t repeats = large_count() / length / tile_rows + 2;
  const Extents shape = strided ? Extents{length, 1, tile_rows} : Extents{1, tile_rows, length};
  const int axis = strided ? 1 : 0;
  Random random(length);
  Settings settings{Extents{strided ? 0 : 2}};
  settings.statistic = Statistic::quantile;
  settings.skip_nan = true;
  settings.q = {0.1, 0.5, 0.75};
  settings.method = Method::midpoint;
  settings.fill = 7;
  settings.mask = random_array(DType::boolean, shape, Numbers::whole, random);
  const Repetition data{random_array(DType::i8, shape, Numbers::normal, random), axis, repeats};
  const Statistics tile = reference_selection(data.tile, settings);
  const Repetition values{tile.out, 1, repeats};
  const Repetition pairs{tile.index, 1, repeats};
  const Repetition counts{tile.count, 0, repeats};

  const RepeatedArray x(data);
  const RepeatedArray mask({*settings.mask, axis, repeats});
  const RepeatedArray out(poisoned_like(values));
  const RepeatedArray index(poisoned_like(pairs));
  const RepeatedArray count(poisoned_like(counts));
  const Axes axes = strided ? 0 : 2;
  run_selection(impl::QuantileArguments{"kograd::nanquantile_with_index",
                                        true,
                                        x.tensor(),
                                        settings.q,
                                        out.tensor(),
                                        index.tensor(),
                                        axes,
                                        {settings.method},
                                        {7, mask.tensor()},
                                        count.tensor()});
  CHECK(out.difference_from(values) == std::string());
  CHECK(count.difference_from(counts) == std::string());
  REQUIRE(index.difference_from(pairs) == std::string());

  run_differentiation(impl::QuantileGradArguments{"kograd::nanquantile_grad",
                                                  true,
                                                  settings.q,
                                                  index.tensor(),
                                                  count.tensor(),
                                                  out.tensor(),
                                                  {impl::Gradient::Store::overwrite, x.tensor()},
                                                  axes,
                                                  {settings.method}});
  CHECK(x.difference_from({reference_gradient(data.tile, tile.index, tile.out, settings), axis,
                           repeats}) == std::string());
}

TEST_CASE("rows with missing data have more elements than 32 bits count", "[quantile][large]") {
  check_many_rows(false, 200);
  check_many_rows(false, 9000);
  check_many_rows(true, 365);
}

}  // namespace
}  // namespace kograd::test
