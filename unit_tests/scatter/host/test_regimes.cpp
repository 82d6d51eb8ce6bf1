/// \file
/// Every regime of the Engine for CPUs against the reference, with equal bits at any thread count.
#include "primitives/number.hpp"
#include "scatter/host/checker.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace kograd::test {
namespace {

/// Threads, tiles, pieces and chunks even for small tensors.
ScatterTuning finely_divided() {
  ScatterTuning tuning;
  tuning.elements_per_thread = 4;
  tuning.min_tile_elements = 40;
  tuning.tile_bytes = 1024;
  tuning.max_tile_bytes = 4096;
  tuning.line_strip = 3;
  tuning.max_line_strip = 20;
  tuning.slice_strip_bytes = 24;
  tuning.piece_elements = 8;
  tuning.chunk_points = 50;
  tuning.segment_points = 1;
  return tuning;
}

ScatterTuning without_cache_tiles() {
  ScatterTuning tuning = finely_divided();
  tuning.max_tile_bytes = 0;
  tuning.narrow_count = 0;
  return tuning;
}

ScatterTuning always_sparse() {
  ScatterTuning tuning = finely_divided();
  tuning.sparse_targets_per_point = 0;
  return tuning;
}

TEST_CASE("host scatters in small cache tiles match the reference", "[scatter_host]") {
  Checker checker(finely_divided());
  checker.check_random_cases(500, 1);
  checker.check_variations(
      {along_axis_case({67, 5}, {67, 7}, 1), along_axis_case({6, 70}, {9, 70}, 0),
       along_axis_case({5, 4, 11}, {5, 6, 1}, 1)},
      30, 2);
  checker.expect_kernels({"cache_tiles", "gather", "transfer", "sum", "total", "list", "check"});
}

TEST_CASE("host scatters in pieces of a cache tile match the reference", "[scatter_host]") {
  Checker checker(finely_divided());
  checker.check_reductions(along_axis_case({9}, {301}, 0), Hits::runs, 3);
  checker.check_variations(
      {along_axis_case({3, 7}, {3, 150}, 1), along_axis_case({4, 5}, {130, 5}, 0),
       along_axis_case({3, 9}, {100, 1}, 0)},
      30, 4);
  checker.expect_kernels({"accumulate", "finalize", "write_value_grad"});
}

TEST_CASE("merging pieces keeps the bits of a target that is not hit", "[scatter_host]") {
  if (!impl::compiles_any_of(DType::f32)) {
    WARN("skipped: needs f32");
    return;
  }
  ScatterCase c = along_axis_case({3}, {200}, 0);
  c.index = filled_array(DType::i64, {200}, 1);
  const Word minus_zero = 0x80000000;
  const Word signalling_nan = 0x7f800001;
  c.x = {minus_zero, 0, signalling_nan};
  Checker checker(finely_divided());
  for (const Reduce reduce : reductions_of(c.type)) {
    c.options.reduce = reduce;
    checker.check(c);
  }
  checker.expect_kernels({"fold", "finalize"});
}

TEST_CASE("a backend without threads cuts only cheap or crowded sums", "[scatter_host]") {
  if (!impl::compiles_any_of(DType::f32)) {
    WARN("skipped: needs f32");
    return;
  }
  ScatterTuning tuning = finely_divided();
  tuning.is_serial = true;
  for (const auto& [slots, hits, step] : {std::tuple{100, Hits::uniform, "cache_tiles"},
                                          {100, Hits::few, "fold"},
                                          {9, Hits::uniform, "fold"}}) {
    ScatterCase c = along_axis_case({slots}, {1700}, 0);
    c.options.reduce = Reduce::add;
    c.hits = hits;
    INFO(describe(c));
    const StoredScatter call(c, host_memory());
    CHECK(run_forced(call, tuning, 1).steps == std::set<std::string>{step});
    CHECK(call.faults() == "");
  }
}

TEST_CASE("host scatters of narrow rows match the reference", "[scatter_host]") {
  Checker checker({});
  checker.check_variations(
      {along_axis_case({30, 2}, {700, 1}, 0), along_axis_case({900, 3}, {90, 1}, 0),
       along_axis_case({30, 4}, {70, 1}, 0)},
      20, 16);
}

TEST_CASE("host masks that are not sparse are compressed and expanded", "[scatter_host]") {
  constexpr std::int64_t length = 4500;
  Checker checker({});
  Random random(17);
  // Of the blocks of the second mask some are all false, and some all true.
  Array runs = filled_array(DType::boolean, {length}, 0);
  std::fill_n(runs.words.begin() + 1500, 2000, 1);
  for (const Array& mask : {any_mask({length}), runs}) {
    for (const ScatterOp op : {ScatterOp::index_put, ScatterOp::index_get}) {
      for (const bool is_gradient : {false, true}) {
        for (const DType type : all_compiled_types()) {
          ScatterCase c = subscript_case({length}, {mask});
          c.op = op;
          c.is_gradient = is_gradient;
          c.type = type;
          c.in_place = c.is_put() && random.chance(0.5);
          c.layouts.x = c.layouts.value = random.pick(output_layouts());
          c.layouts.out = c.layouts.index = random.pick(output_layouts());
          checker.check(c);
        }
      }
    }
  }
  checker.expect_kernels({"compress", "expand"});
}

TEST_CASE("host scatters through buckets match the reference", "[scatter_host]") {
  Checker checker(without_cache_tiles());
  checker.check_random_cases(500, 5);
  checker.check_reductions(along_axis_case({300}, {310}, 0), Hits::uniform, 6);
  checker.expect_kernels({"sort", "buckets", "unsort", "unordered"});
}

TEST_CASE("host scatters of skewed indices match the reference", "[scatter_host]") {
  Checker checker(without_cache_tiles());
  checker.check_reductions(along_axis_case({500}, {400}, 0), Hits::skewed, 7);
  checker.check_reductions(along_axis_case({70, 5}, {80, 1}, 0), Hits::few, 8);
  checker.expect_kernels({"sort", "accumulate", "finalize", "write_value_grad", "buckets"});
}

TEST_CASE("host scatters that visit only their hits match the reference", "[scatter_host]") {
  Checker checker(always_sparse());
  checker.check_random_cases(500, 9);
  checker.check_reductions(along_axis_case({900}, {100}, 0), Hits::skewed, 10);
  checker.expect_kernels({"clear", "sort", "buckets", "cache_tiles"});
}

TEST_CASE("host scatters of more than a block match the reference", "[scatter_host]") {
  const std::vector<ScatterCase> shapes = {
      along_axis_case({2500}, {2600}, 0), along_axis_case({3, 2100}, {4, 1}, 0),
      along_axis_case({2, 1100}, {3, 1100}, 0), along_axis_case({40, 2}, {1500, 1}, 0),
      subscript_case({20, 1030}, {any_indices({2})})};
  ScatterTuning long_chunks;
  long_chunks.elements_per_thread = 4;
  long_chunks.segment_points = 2000;
  Checker(long_chunks).check_variations(shapes, 8, 11);
  long_chunks.max_tile_bytes = 0;
  long_chunks.piece_elements = 8;
  Checker(long_chunks).check_variations(shapes, 8, 12);
}

TEST_CASE("host scatters of wide rows match the reference", "[scatter_host]") {
  ScatterTuning tuning = without_cache_tiles();
  tuning.streamed_bytes = 0;
  Checker checker(tuning);
  Random random(14);
  const ScatterCase rows = subscript_case({7, 261}, {any_indices({16})});
  for (ScatterCase c : variations_of(rows, 60, random)) {
    c.layouts = {};
    c.layouts.out = random.pick<Layout>({Layout::row_major, Layout::offset, Layout::padded});
    c.value_form = ValueForm::full;
    checker.check(c);
  }
  checker.expect_kernels({"buckets", "gather"});
}

TEST_CASE("one thread alone adds rows in the order of memory", "[scatter_host]") {
  ScatterTuning tuning;
  tuning.max_tile_bytes = 0;
  tuning.elements_per_thread = 4;
  Checker checker(tuning);
  ScatterCase c = along_axis_case({5, 70}, {40, 1}, 0);

  for (const DType type : all_compiled_types()) {
    c.type = type;
    c.options.reduce = Reduce::add;
    c.numbers = Numbers::normal;
    checker.check(c);
  }
  checker.expect_kernels({"buckets"});
  if (impl::compiles_any_of(DType::f32)) {
    checker.expect_kernels({"sequential"});
  }
}

TEST_CASE("wide rows are summed in pieces only where those are cheap", "[scatter_host]") {
  if (!impl::compiles_any_of(DType::f32)) {
    WARN("skipped: needs f32");
    return;
  }
  ScatterTuning tuning;
  tuning.piece_elements = 64;
  using Steps = std::set<std::string>;
  for (const auto& [slots, steps] :
       {std::pair{40, Steps{"count", "find_crowded", "cache_tiles"}}, {4, Steps{"fold"}}}) {
    ScatterCase c = along_axis_case({slots, 64}, {700, 1}, 0);
    c.options.reduce = Reduce::add;
    c.numbers = Numbers::normal;
    tuning.elements_per_thread = 64;
    CHECK(run_forced(StoredScatter(c, host_memory()), tuning, 1).steps == steps);
    Checker(tuning).check(c);
  }
}

TEST_CASE("host scatters of long runs of one index match the reference", "[scatter_host]") {
  Checker checker({});
  checker.check_reductions(along_axis_case({6}, {1100}, 0), Hits::sorted, 15);
}

TEST_CASE("the workspace of a host scatter is small at any number of threads", "[scatter_host]") {
  constexpr std::int64_t entries = 1 << 15;
  ScatterTuning tuning;
  tuning.elements_per_thread /= 8;
  tuning.piece_elements /= 8;
  tuning.tile_bytes /= 8;
  tuning.max_tile_bytes /= 8;
  tuning.chunk_points /= 8;
  for (const std::int64_t slots : {entries / 16, entries, 8 * entries, 9 * entries}) {
    for (const Hits hits : {Hits::uniform, Hits::skewed}) {
      for (const Reduce reduce : {Reduce::mul, Reduce::mean}) {
        ScatterCase c = along_axis_case({slots}, {entries}, 0);
        c.type = reduce == Reduce::mul ? DType::c128 : DType::f64;
        if (!impl::compiles_any_of(c.type)) {
          continue;
        }
        c.options.reduce = reduce;
        c.is_gradient = reduce == Reduce::mul;
        c.summation = Summation::portable;
        c.hits = hits;
        INFO(describe(c));
        const StoredScatter call(c, host_memory());
        for (const int threads : {1, 16}) {
          CHECK(run_forced(call, tuning, threads).workspace_bytes <=
                std::size_t{entries} * 8 * size_of(c.type));
        }
      }
    }
  }
}

TEST_CASE("many lines need no workspace on a host, or a buffer for each thread", "[scatter_host]") {
  ScatterCase c = along_axis_case({1024, 256}, {1024, 256}, 1);
  c.type = all_compiled_types().front();
  CHECK(run_forced(StoredScatter(c, host_memory()), {}, 16).workspace_bytes == 0);
  c.options = {Reduce::add, false};
  CHECK(run_forced(StoredScatter(c, host_memory()), {}, 16).workspace_bytes <= 16 << 16);
}

TEST_CASE("every host regime reports the first bad index", "[scatter_host]") {
  Random random(13);
  for (const ScatterTuning& tuning : {finely_divided(), without_cache_tiles(), always_sparse()}) {
    for (const ScatterCase& shape :
         {along_axis_case({9}, {300}, 0), along_axis_case({300}, {300}, 0),
          along_axis_case({30, 10}, {30, 10}, 0), along_axis_case({90, 6}, {300, 1}, 0)}) {
      for (ScatterCase c : variations_of(shape, 20, random)) {
        c.layouts.index = random.pick(output_layouts());
        c.index_type = DType::i64;
        const std::int64_t extent = c.shape[0];
        const std::int64_t position = random.between(0, 298);
        const auto bad = random.pick<std::int64_t>({extent, -extent - 1,
                                                    std::numeric_limits<std::int64_t>::min(),
                                                    std::numeric_limits<std::int64_t>::max()});
        StoredScatter call(c, host_memory());
        call.spoil(-1, position, bad);
        call.spoil(-1, random.between(position + 1, 299), extent + 5);
        const EngineTrace trace = run_forced(call, tuning, random.pick<int>({1, 16}));
        INFO(describe(c));
        REQUIRE(trace.error);
        CHECK(trace.error->position == position);
        CHECK(trace.error->value == bad);
        CHECK(trace.error->extent == extent);
        CHECK(call.damage() == "");
      }
    }
  }
}

}  // namespace
}  // namespace kograd::test
