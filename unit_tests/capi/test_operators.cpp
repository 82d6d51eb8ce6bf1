/// \file
/// What only C callers can ask for. The Python tests run every function of the C interface too.
#include "capi/described.hpp"
#include "support/catch.hpp"

#include <numeric>
#include <thread>

namespace kograd::test {

TEST_CASE("C tensors may have a byte offset, and any strides or none", "[capi][quick]") {
  Doubles x({2, 3}, {-1, 5, 1, 3, 20, 60, 40});
  const Doubles out({2}, {0, 0});
  const Integers index({2, 2}, {9, 9, 9, 9});
  const std::int64_t axis = 1;
  x.tensor.byte_offset = sizeof(double);
  CHECK(error_of(kograd_median(nullptr, x, out, nullptr, &axis, 1, nullptr)).empty());
  CHECK(out.values == List{3, 40});

  std::int64_t strides[] = {-3, -1};
  x.tensor.strides = strides;
  x.tensor.byte_offset = 6 * sizeof(double);
  x.tensor.device.device_type = kDLCUDAHost;
  CHECK(error_of(kograd_median(nullptr, x, out, index, &axis, 1, nullptr)).empty());
  CHECK(out.values == List{40, 3});
  CHECK(index.values == std::vector<std::int64_t>{0, 0, 0, 0});
}

TEST_CASE("C takes type code 6 for bool, and numbers of any type", "[capi][quick]") {
  const Doubles x({3}, {1, 2, 3});
  const Described<unsigned char> mask({3}, {1, 0, 1});
  const Described<std::int16_t> number({}, {-7});
  const kograd_key_item key{KOGRAD_KEY_TENSOR, 0, 0, 0, mask};
  CHECK(error_of(kograd_index_put(nullptr, x, &key, 1, number, x, nullptr)).empty());
  CHECK(x.values == List{-7, 2, -7});

  const kograd_key_item items[] = {{KOGRAD_KEY_NEW_AXIS, 0, 0, 0, nullptr}, {}};
  std::int64_t shape[KOGRAD_MAX_RANK] = {};
  int rank = 0;
  CHECK(error_of(kograd_indexed_shape(nullptr, x, items, 2, shape, &rank)).empty());
  CHECK(std::vector(shape, shape + rank) == std::vector<std::int64_t>{1, 3});
}

TEST_CASE("C gradients are added to, or skipped", "[capi][quick]") {
  const Doubles x({2}, {3, 5});
  const Doubles pair({2}, {10, 20});
  const Doubles total({2}, {100, 200});
  const Integers index({2}, {1, 1});

  SECTION("selection") {
    auto options = defaults<kograd_select_options>();
    options.add_to_x_grad = 1;
    options.ties = KOGRAD_TIES_INDEXED;
    const Doubles out_grad({}, {6});
    CHECK(
        error_of(kograd_median_grad(nullptr, nullptr, index, out_grad, total, nullptr, 0, &options))
            .empty());
    CHECK(total.values == List{100, 206});
  }
  SECTION("scatter") {
    auto options = defaults<kograd_scatter_options>();
    options.add_to_value_grad = 1;
    CHECK(error_of(kograd_put_along_axis_grad(nullptr, nullptr, index, nullptr, pair, nullptr,
                                              total, 0, &options))
              .empty());
    CHECK(total.values == List{100, 220});
    options.add_to_x_grad = 1;
    CHECK(error_of(kograd_take_along_axis_grad(nullptr, index, pair, total, 0, &options)).empty());
    CHECK(total.values == List{100, 250});
  }
  SECTION("kron") {
    auto options = defaults<kograd_kron_options>();
    options.add_to_y_grad = 1;
    const Doubles out_grad({4}, {1, 2, 3, 4});
    CHECK(error_of(kograd_kron_grad(nullptr, x, nullptr, out_grad, nullptr, total, &options))
              .empty());
    CHECK(total.values == List{118, 226});
  }
  SECTION("kron_apply") {
    auto options = defaults<kograd_kron_apply_options>();
    options.add_to_x_grad = 1;
    options.transpose = 1;
    const Doubles matrix({2, 2}, {1, 2, 3, 4});
    const Doubles matrix_grad({2, 2}, {1, 1, 1, 1});
    const kograd_kron_factor factor{matrix, 0, 0, matrix_grad, 1};
    CHECK(error_of(kograd_kron_apply_grad(nullptr, &factor, 1, x, pair, total, &options)).empty());
    CHECK(total.values == List{150, 310});
    CHECK(matrix_grad.values == List{31, 61, 51, 101});
  }
}

TEST_CASE("C calls run at once on several threads, each with its own message", "[capi][quick]") {
  constexpr int length = 40001;
  List values(length);
  std::iota(values.begin(), values.end(), 0.0);
  const Doubles x({length}, values);
  std::vector<int> right(3);
  const auto work = [&](const int number) {
    const Doubles out({}, {0});
    const std::int64_t axis = 10 + number;
    for (int round = 0; round < 5; ++round) {
      const kograd_status status = kograd_median(nullptr, x, out, nullptr, &axis, 1, nullptr);
      kograd_kth_value(nullptr, x, number + round, out, nullptr, nullptr, 0, nullptr);
      right[number] +=
          out.values[0] == number + round &&
          is_refused(status, KOGRAD_ERROR_VALUE, ("axis " + std::to_string(axis)).c_str());
    }
  };
  std::thread first(work, 1);
  std::thread second(work, 2);
  work(0);
  first.join();
  second.join();
  CHECK(right == std::vector{5, 5, 5});
}

TEST_CASE("A C plan stands in for its index, and outlives the workspaces", "[capi][quick]") {
  const Doubles x({3}, {1, 2, 3});
  const Doubles out({2}, {0, 0});
  const Integers index({2}, {-1, 0});
  kograd_scatter_plan* plan = nullptr;
  REQUIRE(
      error_of(kograd_scatter_plan_create(nullptr, index, x.shape.data(), 1, 0, &plan)).empty());
  CHECK(kograd_scatter_plan_bytes(plan) > 0);
  CHECK(kograd_release_workspace() == KOGRAD_OK);
  auto options = defaults<kograd_scatter_options>();
  options.plan = plan;
  CHECK(error_of(kograd_take_along_axis(nullptr, x, nullptr, out, 0, &options)).empty());
  CHECK(out.values == List{3, 1});
  CHECK(is_refused(kograd_take_along_axis(nullptr, x, index, out, 0, &options), KOGRAD_ERROR_VALUE,
                   "must then be null"));

  const Doubles rows({3, 2}, {1, 2, 3, 4, 5, 6});
  const Doubles taken({2, 2}, {0, 0, 0, 0});
  kograd_key_item key{KOGRAD_KEY_PLAN, 0, 0, 0, nullptr};
  CHECK(error_of(kograd_index_get(nullptr, rows, &key, 1, taken, &options)).empty());
  CHECK(taken.values == List{5, 6, 1, 2});
  CHECK(is_refused(kograd_index_get(nullptr, rows, &key, 1, taken, nullptr), KOGRAD_ERROR_VALUE,
                   "no options give a plan"));
  key = {KOGRAD_KEY_TENSOR, 0, 0, 0, index};
  CHECK(is_refused(kograd_index_get(nullptr, rows, &key, 1, taken, &options), KOGRAD_ERROR_VALUE,
                   "the key has no KOGRAD_KEY_PLAN"));
  kograd_scatter_plan_destroy(plan);

  const std::int64_t empty = 0;
  CHECK(kograd_scatter_plan_create(nullptr, index, &empty, 1, 0, &plan) == KOGRAD_ERROR_INDEX);
  CHECK(plan == nullptr);
  kograd_scatter_plan_destroy(plan);
}

TEST_CASE("C takes any stride on an axis of extent 1", "[capi][quick]") {
  for (const std::int64_t stride : {INT64_MAX, INT64_MIN, INT64_MIN + 1}) {
    std::int64_t strides[] = {stride, stride};
    Doubles one({1, 1}, {2});
    Doubles one_grad({1, 1}, {0});
    one.tensor.strides = one_grad.tensor.strides = strides;
    const Doubles other({2, 2}, {1, 2, 3, 4});
    const Doubles x({2}, {1, 10});
    const Doubles x_grad({2}, {0, 0});
    const kograd_kron_factor factors[] = {{other, 0, 0, nullptr, 0}, {one, 0, 0, one_grad, 0}};
    REQUIRE(error_of(kograd_kron_apply_grad(nullptr, factors, 2, x, x, x_grad, nullptr)).empty());
    CHECK(x_grad.values == List{62, 84});
    CHECK(one_grad.values == List{451});
  }
}

}  // namespace kograd::test
