/// \file
/// Long sums and large means in each regime of the Engine for CPUs.
#include "scatter/host/checker.hpp"
#include "scatter/long_sums.hpp"

#include <set>
#include <string>

namespace kograd::test {
namespace {

/// Calls `check(shapes, runner)` so that every regime gets some.
template <class Check>
void check_in_every_regime(const Check& check) {
  ScatterTuning divided;
  divided.elements_per_thread = 4;
  divided.tile_bytes = 1024;
  divided.max_tile_bytes = 4096;
  divided.piece_elements = 16;
  divided.chunk_points = 300;
  ScatterTuning serial;
  serial.is_serial = true;
  std::set<std::string> steps;
  for (const ScatterTuning& tuning : {serial, divided}) {
    for (const int threads : {1, 3}) {
      const auto run = [&](const StoredScatter& call) {
        steps.merge(run_forced(call, tuning, threads).steps);
      };
      for (ScatterCase c :
           {along_axis_case({4}, {5000}, 0), along_axis_case({1500}, {2000}, 0),
            along_axis_case({4000}, {200}, 0), along_axis_case({33, 3}, {33, 300}, 1),
            along_axis_case({3, 20}, {300, 20}, 0), along_axis_case({50, 3}, {600, 1}, 0),
            along_axis_case({60, 16}, {250, 1}, 0)}) {
        c.in_place = threads == 1 || c.shape == Extents{4000};
        check(c, SumRunner(run, host_memory()));
      }
    }
  }
  for (const char* step : {"cache_tiles", "fold", "accumulate", "buckets", "clear"}) {
    CAPTURE(step);
    CHECK(steps.count(step) == 1);
  }
}

}  // namespace

TEST_CASE("long sums stay accurate in every host regime", "[scatter_host]") {
  check_in_every_regime([](ScatterCase c, const SumRunner& runner) {
    for (const DType type : {DType::f32, DType::c64}) {
      c.type = type;
      check_crowded_sums(c, runner);
    }
  });
}

TEST_CASE("means do not overflow in any host regime", "[scatter_host]") {
  check_in_every_regime([](ScatterCase c, const SumRunner& runner) {
    c.hits = Hits::skewed;
    c.summation = c.in_place ? Summation::repeatable : Summation::portable;
    check_extreme_means(c, runner);
  });
}

TEST_CASE("a host keeps totals in float only while no target is crowded", "[scatter_host]") {
  ScatterTuning tuning;
  tuning.elements_per_thread = 4;
  // With a counter for each target, and with counters that targets share.
  for (const std::int64_t slots : {40, 9000}) {
    for (const std::int64_t crowd : {2, 128, 129, 256, 600}) {
      ScatterCase c = along_axis_case({slots, 16}, {600, 1}, 0);
      c.options.reduce = Reduce::add;
      c.in_place = true;
      for (std::int64_t entry = 0; entry < 600; ++entry) {
        c.index.words.push_back(entry * 7 % 600 < crowd ? 0 : 1 + entry % 39);
      }
      c.x = words_of(c.type, slots * 16, 1, 1);
      c.value = words_of(c.type, 600 * 16, lossy_term, lossy_term);
      for (const int threads : {1, 16}) {
        CAPTURE(slots, crowd, threads);
        const StoredScatter call(c, host_memory());
        CHECK(run_forced(call, tuning, threads).steps.count("count") == 1);
        CHECK((values_of(call.out())[0] > 1) == (crowd > 128));
      }
    }
  }
}

}  // namespace kograd::test
