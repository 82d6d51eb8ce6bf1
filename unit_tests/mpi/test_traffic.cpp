/// \file
/// What travels is as docs/mpi.md says, whatever the data, its length and the number of ranks.
#include "mpi/split.hpp"
#include "mpi/traffic.hpp"
#include "support/catch.hpp"

namespace kograd::test {
namespace {

constexpr std::int64_t agreements = 80;

Traffic traffic_of(const Case& c) {
  world();
  take_traffic();
  check_split_selection(c);
  return take_traffic();
}

TEST_CASE("over ranks: for few rows, the type alone fixes the number of collectives", "[mpi]") {
  for (const DType type : compiled_types()) {
    for (const auto& [length, pattern] :
         {std::pair{1, Pattern::all_equal}, std::pair{900, Pattern::wide_range}}) {
      Case c;
      c.type = type;
      c.shape = {length, 2};
      c.axes = Extents{0};
      c.pattern = pattern;
      c.with_index = length == 1;
      CHECK(traffic_of(c).collectives == 7 + 2 * size_of(type) + (c.with_index ? 2 : 0));
    }
  }
}

TEST_CASE("over ranks: only counts and a small sample travel", "[mpi]") {
  if (!is_compiled(DType::f32)) {
    return;
  }
  Case c;
  c.shape = {12, 100};
  c.axes = Extents{0};
  CHECK(traffic_of(c).bytes == agreements + 100 * (16 + 8 + 8 * 8 + 8));

  c.shape = {140'000, 1};
  const Traffic traffic = traffic_of(c);
  const std::int64_t sample = world_size() == 1 ? 4096 : (world_size() == 2 ? 2048 : 1024);
  CHECK(traffic.collectives == 15);
  CHECK(traffic.bytes == agreements + 4 * sample + 24 + 8 * 64 + 8);
}

TEST_CASE("over ranks: many short rows send a count for each bit, whatever the data", "[mpi]") {
  constexpr std::int64_t rows = 32 << 10;
  for (const DType type : {DType::f16, DType::f32}) {
    Case c;
    c.type = type;
    c.shape = {2, rows};
    c.axes = Extents{0};
    c.pattern = type == DType::f16 ? Pattern::all_equal : Pattern::wide_range;
    if (is_compiled(type)) {
      const Traffic traffic = traffic_of(c);
      CHECK(traffic.collectives == 6 + 8 * size_of(type));
      CHECK(traffic.bytes == agreements + rows * (1 + 8 * size_of(type) + 8));
    }
  }
}

}  // namespace
}  // namespace kograd::test
