/// \file
/// Walks against nested loops, and the division that they rest on.
#include "core/strided_indexer.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/reference/array.hpp"

#include <algorithm>
#include <utility>

namespace kograd::test {
namespace {

using Steps = std::vector<std::pair<std::int64_t, std::int64_t>>;

impl::IndexerBuilder<2> build(const Extents& shape, const Extents& first, const Extents& second) {
  impl::IndexerBuilder<2> builder;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    builder.add(shape[axis], {first[axis], second[axis]});
  }
  return builder;
}

Steps steps_of(const impl::StridedIndexer<2>& indexer) {
  Steps steps;
  for (std::int64_t step = 0; step < indexer.size; ++step) {
    steps.emplace_back(indexer(step)[0], indexer(step)[1]);
  }
  return steps;
}

/// Strides of which many, but not all, let neighbouring axes merge.
Extents draw_strides(const Extents& shape, Random& random) {
  Extents strides(shape.size());
  std::int64_t packed = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = random.chance(0.7) ? packed : random.between(-20, 20);
    packed = strides[axis] * shape[axis];
  }
  return strides;
}

TEST_CASE("a walk visits what nested loops visit", "[core]") {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Extents shape(trial % (max_rank + 1));
    for (std::int64_t& extent : shape) {
      extent = random.chance(0.01) ? 0 : random.between(1, 3);
    }
    const Extents first = draw_strides(shape, random);
    const Extents second = draw_strides(shape, random);
    const Extents second_offsets = list_offsets(shape, second);
    Steps expected;
    for (const std::int64_t offset : list_offsets(shape, first)) {
      expected.emplace_back(offset, second_offsets[expected.size()]);
    }
    CAPTURE(shape, first, second);
    const impl::IndexerBuilder<2> builder = build(shape, first, second);
    CHECK((steps_of(builder.in_order()) == expected));
    Steps reordered = steps_of(builder.following(0));
    std::sort(reordered.begin(), reordered.end());
    std::sort(expected.begin(), expected.end());
    CHECK((reordered == expected));
  }
}

TEST_CASE("a walk merges axes, and follows the unit stride", "[core]") {
  const impl::IndexerBuilder<2> left = build({2, 1, 3, 4}, {1, 99, -2, 6}, {2, 7, -4, 12});
  CHECK(left.in_order().rank == 3);
  const impl::StridedIndexer<2> merged = left.following(0);
  CHECK(Extents{merged.rank, merged.run_length(), merged.run_stride(0), merged.run_stride(1),
                merged(0)[0]} == Extents{1, 24, 1, 2, -4});

  const impl::StridedIndexer<2> broadcast = build({5, 3}, {1, 0}, {3, 1}).following(0);
  CHECK(Extents{broadcast.rank, broadcast.run_length(), broadcast.run_stride(0),
                broadcast.place_in_run(13)} == Extents{2, 5, 1, 3});
}

TEST_CASE("a walk counts past 2^32", "[core]") {
  constexpr std::int64_t many = 5'000'000'001;
  const impl::StridedIndexer<2> indexer = build({7, many}, {1, 7}, {many, 1}).in_order();
  CHECK(Extents{indexer.size, indexer(6 * many + 3)[0], indexer(7 * many - 1)[1]} ==
        Extents{7 * many, 27, 7 * many - 1});
}

TEST_CASE("a Divisor gives the exact quotient", "[core]") {
  Random random(2);
  const auto any_magnitude = [&] {
    const std::uint64_t bits = random.bits();
    return static_cast<std::int64_t>(bits >> random.between(1, 63));
  };
  Extents divisors = {INT64_MAX};
  for (int power = 0; power < 63; ++power) {
    const std::int64_t value = std::int64_t{1} << power;
    divisors.insert(divisors.end(),
                    {value, value + 1, value - 1 + value, power + 1, any_magnitude() | 1});
  }
  std::vector<Extents> faults;
  for (const std::int64_t value : divisors) {
    const impl::Divisor divisor(value);
    for (int trial = 0; trial < 200; ++trial) {
      // An error shows first just below and at a multiple, and at the greatest dividend.
      const std::int64_t any = trial == 0 ? INT64_MAX : any_magnitude();
      const std::int64_t multiple = any / value * value;
      for (const std::int64_t dividend : {any, multiple, std::max<std::int64_t>(multiple - 1, 0)}) {
        if (divisor.quotient(dividend) != dividend / value) {
          faults.push_back({dividend, value});
        }
      }
    }
  }
  CHECK(faults == std::vector<Extents>());
}

}  // namespace
}  // namespace kograd::test
