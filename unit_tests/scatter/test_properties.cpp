/// \file
/// Seeded cases against the reference, in the regimes that the library chooses.
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"

namespace kograd::test {
namespace {

void check_random_cases(const int cases_per_rank, const std::int64_t size,
                        const std::uint64_t seed) {
  Random random(seed);
  for (int rank = 0; rank <= max_rank; ++rank) {
    for (int number = 0; number < cases_per_rank; ++number) {
      const auto op = random.pick<ScatterOp>({ScatterOp::put_along_axis, ScatterOp::put_along_axis,
                                              ScatterOp::put_along_axis, ScatterOp::take_along_axis,
                                              ScatterOp::index_put, ScatterOp::index_put,
                                              ScatterOp::index_get});
      check_scatter(random_scatter_case(op, rank, size, random));
    }
  }
}

/// How many times larger the big cases are on this backend.
std::int64_t scale() { return backend_is_gpu() ? 4 : 1; }

void check_variations(const std::vector<ScatterCase>& shapes, const std::uint64_t seed) {
  Random random(seed);
  for (const ScatterCase& shape : shapes) {
    for (const ScatterCase& c : variations_of(shape, 8, random)) {
      check_scatter(c);
    }
  }
}

TEST_CASE("a few scatters and gathers of each rank match the reference", "[scatter][quick]") {
  check_random_cases(20, 200, 1);
}

TEST_CASE("scatters and gathers of any shape and key match the reference", "[scatter]") {
  check_random_cases(backend_is_gpu() ? 200 : 1000, 60, 2);
  check_random_cases(150, 1500, 3);
  check_random_cases(6, 30000, 4);
}

TEST_CASE("every reduction of every type matches the reference", "[scatter]") {
  Random random(5);
  for (const DType type : all_compiled_types()) {
    for (const Reduce reduce : reductions_of(type)) {
      for (const Hits hits : {Hits::distinct, Hits::uniform, Hits::one}) {
        for (int flags = 0; flags < 4; ++flags) {
          const ScatterCase shape = random.chance(0.5) ? along_axis_case({5, 40}, {5, 37}, 1)
                                                       : along_axis_case({12, 17}, {11, 1}, 0);
          ScatterCase c = with_random_options(shape, random, {type});
          c.options = {reduce, flags % 2 == 0};
          c.hits = hits;
          c.is_gradient = flags >= 2;
          c.in_place = c.in_place && c.x_grad == Store::overwrite;
          check_scatter(c);
        }
      }
    }
  }
}

TEST_CASE("indexed_shape is the shape of the selection", "[scatter]") {
  Random random(6);
  for (int number = 0; number < 1000; ++number) {
    const StoredScatter call(random_scatter_case(ScatterOp::index_get, number % 10, 100, random));
    const Extents& x = call.filled().shape;
    impl::Shape shape{static_cast<int>(x.size())};
    std::copy(x.begin(), x.end(), shape.extents);
    const impl::Shape found = run_indexed_shape({shape, call.key()});
    INFO(describe(call.filled()));
    CHECK(describe(Extents(found.extents, found.extents + found.rank)) ==
          describe(call.targets().shape));
  }
}

TEST_CASE("scatters over many lines match the reference", "[scatter]") {
  const std::int64_t many = 5001 * scale();
  const std::int64_t some = 17 * scale() * scale();
  check_variations(
      {along_axis_case({many, 9}, {many, 13}, 1), along_axis_case({9, many}, {13, many}, 0),
       along_axis_case({some, 4096}, {some, 4096}, 1),
       along_axis_case({4096, some}, {4096, some}, 0),
       along_axis_case({some, 300, 11}, {some, 257, 11}, 1),
       along_axis_case({many / 10, 130}, {1, 100}, 1)},
      7);
}

TEST_CASE("scatters along one long line match the reference", "[scatter]") {
  const std::int64_t entries = 100003 * scale();
  check_variations(
      {along_axis_case({1}, {entries}, 0), along_axis_case({256}, {entries}, 0),
       along_axis_case({entries / 16}, {entries}, 0), along_axis_case({entries}, {entries}, 0),
       along_axis_case({3, 20000}, {3, entries / 2}, 1),
       subscript_case({301, 299 * scale()}, {any_indices({entries}), any_indices({entries})}),
       subscript_case({500, 500}, {any_indices({300 * scale(), 1}), any_indices({300})})},
      8);
}

TEST_CASE("scatters of wide slices match the reference", "[scatter]") {
  const std::int64_t rows = 701 * scale();
  check_variations(
      {along_axis_case({rows / 8, 128}, {rows, 1}, 0),
       along_axis_case({rows * 8, 3}, {rows * 32, 1}, 0),
       subscript_case({rows / 2, 257}, {any_indices({rows / 3})}),
       subscript_case({5, rows * 16}, {any_indices({7})}),
       subscript_case({7, rows / 4, 66},
                      {Slice{{}, {}, -1}, any_indices({3, rows / 8}), Slice{1, {}, 2}})},
      9);
}

TEST_CASE("a few hits in a large x match the reference", "[scatter]") {
  const std::int64_t size = 200001 * scale();
  check_variations({along_axis_case({size}, {100}, 0), along_axis_case({size}, {size / 30}, 0),
                    along_axis_case({50, size / 100}, {50, 9}, 1),
                    subscript_case({size / 64, 32}, {any_indices({60})})},
                   10);
}

TEST_CASE("large masks and slices match the reference", "[scatter]") {
  const std::int64_t rows = 301 * scale();
  std::vector<ScatterCase> shapes = {
      subscript_case({rows, 333}, {any_mask({rows, 333})}),
      subscript_case({rows * 16, 19}, {any_mask({rows * 16})}),
      subscript_case({19, rows * 16}, {ellipsis, any_mask({rows * 16})}),
      subscript_case({rows, 333}, {Slice{1, -1}, new_axis, Slice{{}, {}, -2}})};
  shapes.push_back(shapes.front());
  shapes.back().true_count = 40;
  shapes.push_back(subscript_case({rows, 64, 3}, {any_mask({rows, 64}), any_indices({2, 9000})}));
  shapes.back().true_count = 9000;
  check_variations(shapes, 11);
}

}  // namespace
}  // namespace kograd::test
