/// \file
/// The limits on the workspace.
#include "support/catch.hpp"
#include "support/stored_scatter.hpp"

namespace kograd::test {
namespace {

/// For counters, flags and partial sums, whatever the size of the call.
constexpr std::size_t allowance = 64 << 10;

std::size_t workspace_of(const ScatterCase& c) {
  const StoredScatter call(c);
  release_scatter_workspace();
  run_scatter_operator(call.arguments(), c.summation);
  return workspace_bytes();
}

/// Forward and backward under each of `reductions`.
void check_at_most(const std::size_t bytes, ScatterCase c, const std::vector<Reduce>& reductions) {
  for (const Reduce reduce : reductions) {
    for (const bool is_gradient : {false, true}) {
      c.options.reduce = reduce;
      c.is_gradient = is_gradient;
      INFO(describe(c));
      CHECK(workspace_of(c) <= bytes);
    }
  }
}

TEST_CASE("many short lines need only what is on chip", "[scatter][workspace]") {
  // A host has no scratch of its own, so each thread takes a cache's worth from the workspace.
  const std::size_t on_chip = backend_is_gpu() ? 0 : backend_concurrency() * (256 << 10);
  check_at_most(allowance + on_chip, along_axis_case({8192, 32}, {8192, 32}, 1),
                reductions_of(DType::f32));
}

TEST_CASE("the workspace is at most 64 bytes an entry, or 128 for complex",
          "[scatter][workspace]") {
  constexpr std::int64_t entries = 1 << 15;
  for (const DType type : {DType::f64, DType::c128}) {
    for (const std::int64_t slots : {entries / 64, 2 * entries}) {
      ScatterCase c = along_axis_case({slots}, {entries}, 0);
      c.type = type;
      const std::size_t limit = allowance + entries * 8 * size_of(type);
      check_at_most(limit, c, reductions_of(type));
      c.summation = Summation::portable;
      check_at_most(limit, c, {Reduce::add, Reduce::mean});
    }
  }
}

TEST_CASE("the workspace does not grow with an x far larger than the entries",
          "[scatter][workspace]") {
  constexpr std::int64_t entries = 100;
  for (const bool in_place : {false, true}) {
    ScatterCase c = along_axis_case({1 << 18}, {entries}, 0);
    c.in_place = in_place;
    check_at_most(allowance + 64 * entries, c,
                  {Reduce::assign, Reduce::mul, Reduce::mean, Reduce::amax});
  }
  ScatterCase c = subscript_case({512, 512}, {any_indices({entries}), any_indices({entries})});
  c.summation = Summation::portable;
  check_at_most(allowance + 64 * entries, c, {Reduce::assign, Reduce::add});
  c.op = ScatterOp::index_get;
  check_at_most(allowance + 64 * entries, c, {Reduce::assign});
}

TEST_CASE("a broadcast value needs no temporary of the size of the selection",
          "[scatter][workspace]") {
  constexpr std::int64_t rows = 1024;
  constexpr std::int64_t width = 512;
  for (const Extents& value : {Extents{}, Extents{width}, Extents{rows, 1}}) {
    ScatterCase c = subscript_case({rows / 2, width}, {any_indices({rows})});
    c.value_shape = value;
    CAPTURE(value);
    check_at_most(rows * width * sizeof(float) / 4, c, {Reduce::assign, Reduce::add});
  }
}

TEST_CASE("a mask with a scalar needs no list of indices", "[scatter][workspace]") {
  ScatterCase c = subscript_case({512, 512}, {any_mask({512, 512})});
  c.value_form = ValueForm::scalar;
  check_at_most(allowance, c, {Reduce::assign, Reduce::add});
}

}  // namespace
}  // namespace kograd::test
