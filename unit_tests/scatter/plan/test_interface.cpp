/// \file
/// ScatterPlan as a user meets it.
#include "integration/interface/view_values.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"

#include <kograd/along_axis.hpp>
#include <kograd/indexing.hpp>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

namespace kograd::test {
namespace {

constexpr PutOptions add{Reduce::add};

TEST_CASE("A plan stands in for an index that is gone", "[scatter][plan][quick]") {
  const TestSpace space;
  const auto x = assign(View<double**>("x", 3, 2), {1, 2, 3, 4, 5, 6});
  const auto value = assign(View<double**>("value", 3, 2), {10, 20, 30, 40, 50, 60});
  const View<double**> out("out", 3, 2);
  const View<double**> other("other", 3, 2);

  ScatterPlan<TestSpace> plan;
  {
    const auto index = assign(View<int**>("index", 3, 1), {2, 0, -1});
    const ScatterPlan built(space, index, {x.extent(0), 2}, 0);
    plan = built;
    CHECK(ScatterPlan(Context(space), index, x, -2).bytes() == plan.bytes());
    CHECK(ScatterPlan(space, index, std::vector<int>{3, 2}, 0).bytes() == plan.bytes());
    CHECK(ScatterPlan(space, index, std::array<std::size_t, 2>{3, 2}, 0).bytes() == plan.bytes());
    assign(index, {7, 7, 7});
  }

  put_along_axis(space, x, plan, value, out, 0, add);
  CHECK(read(out) == Values{31, 42, 3, 4, 65, 86});
  put_along_axis(space, x, plan, 9.0, out, -2, {Reduce::assign, true, false});
  CHECK(read(out) == Values{9, 2, 3, 4, 9, 6});
  put_along_axis_grad(space, none, plan, none, x, out, other, 0);
  CHECK(read(out) == Values{0, 0, 3, 4, 0, 0});
  CHECK(read(other) == Values{0, 0, 1, 2, 5, 6});
  take_along_axis(space, x, plan, out, 0);
  CHECK(read(out) == Values{5, 6, 1, 2, 5, 6});
  take_along_axis_grad(space, plan, value, add_to(out), 0);
  CHECK(read(out) == Values{35, 46, 1, 2, 65, 86});
}

TEST_CASE("A plan refuses what it was not built for", "[scatter][plan][quick]") {
  const Context<TestSpace> context{TestSpace()};
  const auto index = assign(View<std::int64_t**>("index", 2, 2), {0, 1, 1, 1});
  const ScatterPlan plan(context, index, {2, 2}, 0);
  const View<float**> x("x", 2, 2);
  const View<float**> out("out", 2, 2);
  const View<float**> tall("tall", 3, 2);
  const auto refusal = [](const auto& call) { return thrown<std::invalid_argument>(call); };

  CHECK(refusal([&] { put_along_axis(context, tall, plan, 1, tall, 0); }) ==
        "kograd::put_along_axis: x has shape (3, 2), but the x of the plan has shape (2, 2)");
  CHECK_THROWS_AS(take_along_axis(context, tall, plan, out, 0), std::invalid_argument);
  CHECK_THROWS_AS(take_along_axis(context, x, plan, tall, 0), std::invalid_argument);
  CHECK_THROWS_AS(take_along_axis_grad(context, plan, out, tall, 0), std::invalid_argument);
  CHECK_THROWS_AS(put_along_axis_grad(context, none, plan, none, tall, none, out, 0),
                  std::invalid_argument);
  CHECK(refusal([&] { take_along_axis(context, x, plan, out, 1); }) ==
        "kograd::take_along_axis: axis is 1, but the plan is for axis 0");
  CHECK(refusal([&] { take_along_axis(context, x, ScatterPlan<TestSpace>(), out, 0); }) ==
        "kograd::take_along_axis: the plan was not built from an index, or was moved from");

  CHECK(refusal([&] { return ScatterPlan(context, index, {4}, 0); }) ==
        "kograd::ScatterPlan: index has shape (2, 2) and x (4), but they must have the same rank");
  CHECK_THROWS_AS(ScatterPlan(context, index, {2, 2}, 2), std::invalid_argument);
  CHECK_THROWS_AS(ScatterPlan(context, index, {2, -2}, 0), std::invalid_argument);
  CHECK_THROWS_AS(ScatterPlan(context, index, {2, 0}, 0), std::invalid_argument);

  context.defer_index_errors();
  CHECK(thrown<std::out_of_range>([&] {
          return ScatterPlan(context, index, {1, 2}, 0);
        }) ==
        "kograd::ScatterPlan: index holds 1 at row-major position 1, which is out of range for "
        "extent 1");
  CHECK_THROWS_AS(ScatterPlan(context, index, {0, 2}, 0), std::out_of_range);
  CHECK_NOTHROW(context.check());
}

TEST_CASE("A plan of a connectivity serves any number of components", "[scatter][plan][quick]") {
  const TestSpace space;
  const ScatterPlan plan(space, assign(View<int**>("nodes", 2, 2), {0, 1, 1, -1}), 3);
  const View<double*> mass("mass", 3);
  index_put(space, mass, key(plan), assign(View<double**>("of_ends", 2, 2), {1, 2, 4, 8}), mass,
            {true});
  CHECK(read(mass) == Values{1, 6, 8});

  const auto places = assign(View<float**>("places", 3, 2), {1, 2, 3, 4, 5, 6});
  const View<float***> of_ends("of_ends", 2, 2, 2);
  CHECK(indexed_shape(space, places, key(plan)) == std::vector<std::int64_t>{2, 2, 2});
  index_get(space, places, key(plan), of_ends);
  CHECK(read(of_ends) == Values{1, 2, 3, 4, 3, 4, 5, 6});
  index_get_grad(space, key(plan), of_ends, places);
  CHECK(read(places) == Values{1, 2, 6, 8, 5, 6});
}

TEST_CASE("A key refuses a plan that does not fit", "[scatter][plan][quick]") {
  const TestSpace space;
  const auto index = assign(View<int*>("index", 2), {0, 2});
  const ScatterPlan plan(space, index, 3);
  const auto x = assign(View<float**>("x", 3, 2), {1, 2, 3, 4, 5, 6});
  const auto refusal = [&](const auto& subscript) {
    return thrown<std::invalid_argument>([&] { index_put(space, x, subscript, 0, x); });
  };
  CHECK(refusal(key(ALL, plan)) ==
        "kograd::index_put: item 1 of the key is a plan for 3 targets, but axis 1 of x (3, 2) has "
        "another extent");
  const std::string alone =
      "kograd::index_put: a key with a plan may have no index tensor, mask or second plan";
  CHECK(refusal(key(plan, View<int*>("columns", 2))) == alone);
  CHECK(refusal(key(plan, View<bool*>("mask", 2))) == alone);
  CHECK(refusal(key(ScatterPlan(space, View<int**>("lines", 1, 2), x, 0))) ==
        "kograd::index_put: item 0 of the key is a plan for an x of shape (3, 2), but a key needs "
        "one that was built from a connectivity and a count");
  CHECK(refusal(key(ScatterPlan<TestSpace>())) ==
        "kograd::index_put: the plan was not built from an index, or was moved from");
  CHECK(read(x) == Values{1, 2, 3, 4, 5, 6});

  CHECK(thrown<std::invalid_argument>([&] { return ScatterPlan(space, index, -1); }) ==
        "kograd::ScatterPlan: target_count is -1, which is negative");
  CHECK(thrown<std::invalid_argument>([&] { return ScatterPlan(space, View<int>("one"), 3); }) ==
        "kograd::ScatterPlan: connectivity has rank 0, but it needs at least one axis");
  CHECK_THROWS_AS(ScatterPlan(space, index, 2), std::out_of_range);
}

TEST_CASE("A plan's size follows its entries, and no column or idle target", "[scatter][plan]") {
  const TestSpace space;
  const View<int**> index("index", 1000, 1);
  const TensorRef<const int, TestMemorySpace> expanded(index.data(), {1000, 4096}, {1, 0});
  const std::size_t bytes = ScatterPlan(space, index, {50, 1}, 0).bytes();
  CHECK(bytes > 8000);
  CHECK(bytes < 9000);
  CHECK(ScatterPlan(space, index, {50, 4096}, 0).bytes() == bytes);
  CHECK(ScatterPlan(space, expanded, {50, 4096}, 0).bytes() == bytes);
  CHECK(ScatterPlan(space, index, {std::int64_t{1} << 50, 1}, 0).bytes() < 33000);
}

// (1 + e)(1 - e) rounds to 1, so a fused multiply-add would leave e^2 where these have 0.
TEST_CASE("A plan rounds every product", "[scatter][plan][quick]") {
  const TestSpace space;
  const double e = 0x1p-30;
  const ScatterPlan plan(space, View<int*>("index", 1), {1}, 0);

  using Complexes = View<Kokkos::complex<double>*>;
  const auto z = assign(Complexes("z", 1), {1 + e, 1 + e});
  put_along_axis(space, z, plan, assign(Complexes("w", 1), {1 - e, 1 - e}), z, 0, {Reduce::mul});
  CHECK(read(z) == Values{0, 2});

  const auto x = assign(View<double*>("x", 1), {1 + e});
  const auto out_grad = assign(View<double*>("out_grad", 1), {1 - e});
  const auto value_grad = assign(View<double*>("value_grad", 1), {-1});
  put_along_axis_grad(space, x, plan, x, out_grad, none, add_to(value_grad), 0, {Reduce::mul});
  CHECK(read(value_grad) == Values{0});
}

}  // namespace
}  // namespace kograd::test
