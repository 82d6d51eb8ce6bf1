/// \file
/// The status and the message of each mistake that only a C caller can make.
#include "capi/described.hpp"
#include "support/catch.hpp"

namespace kograd::test {

TEST_CASE("C refuses a malformed tensor, and writes nothing", "[capi][quick]") {
  const Doubles x({3}, {1, 2, 3});
  const Doubles out({}, {-1});
  const auto refuses = [&](const auto& change, const kograd_status status, const char* cause) {
    DLTensor changed = x.tensor;
    change(changed);
    return is_refused(kograd_median(nullptr, &changed, out, nullptr, nullptr, 0, nullptr), status,
                      cause);
  };
  std::int64_t negative = -1;
  std::int64_t huge = INT64_MAX;
  CHECK(refuses([](DLTensor& t) { t.data = nullptr; }, KOGRAD_ERROR_VALUE, "null pointer"));
  CHECK(refuses([](DLTensor& t) { t.shape = nullptr; }, KOGRAD_ERROR_VALUE, "x has a null shape"));
  CHECK(refuses([](DLTensor& t) { t.ndim = -1; }, KOGRAD_ERROR_VALUE, "x has -1 axes"));
  CHECK(refuses([](DLTensor& t) { t.ndim = 11; }, KOGRAD_ERROR_VALUE, "x has 11 axes"));
  CHECK(refuses([](DLTensor& t) { t.byte_offset = 1; }, KOGRAD_ERROR_VALUE, "not aligned"));
  CHECK(refuses([&](DLTensor& t) { t.shape = &negative; }, KOGRAD_ERROR_VALUE,
                "kograd::median: x: the shape (-1)"));
  CHECK(refuses([&](DLTensor& t) { t.strides = &huge; }, KOGRAD_ERROR_VALUE, "spans"));
  CHECK(refuses([](DLTensor& t) { t.dtype.lanes = 2; }, KOGRAD_ERROR_TYPE, "lanes 2"));
  CHECK(refuses([](DLTensor& t) { t.dtype.code = kDLUInt; }, KOGRAD_ERROR_TYPE, "uint64"));
  CHECK(refuses([](DLTensor& t) { t.dtype.code = kDLComplex; }, KOGRAD_ERROR_TYPE, "real numbers"));
  CHECK(refuses([](DLTensor& t) { t.dtype.bits = 32; }, KOGRAD_ERROR_TYPE,
                "out has the element type float64"));
  CHECK(refuses([](DLTensor& t) { t.device.device_type = kDLOpenCL; }, KOGRAD_ERROR_DEVICE,
                "device type 4"));
  CHECK(refuses(
      [](DLTensor& t) {
        t.device = {kDLCUDA, 1};
      },
      KOGRAD_ERROR_DEVICE, "x is on GPU 1, but out is on the CPU"));
  CHECK(is_refused(kograd_median(nullptr, nullptr, out, nullptr, nullptr, 0, nullptr),
                   KOGRAD_ERROR_VALUE, "x is null"));
  CHECK(out.values == List{-1});
}

TEST_CASE("C refuses a GPU that it cannot use", "[capi][quick]") {
  Doubles x({3}, {1, 2, 3});
  Doubles out({}, {0});
  x.tensor.device = {kDLCUDA, 1000};
  out.tensor.device = {kDLCUDA, 1001};
  CHECK(is_refused(kograd_median(nullptr, x, out, nullptr, nullptr, 0, nullptr),
                   KOGRAD_ERROR_DEVICE, "out is on GPU 1001"));
  out.tensor.device = x.tensor.device;
  CHECK(kograd_median(nullptr, x, out, nullptr, nullptr, 0, nullptr) == KOGRAD_ERROR_DEVICE);
}

TEST_CASE("C options may come from a later version, but must state their size", "[capi][quick]") {
  const Doubles x({2}, {1, 2});
  const Doubles out({}, {0});
  struct {
    kograd_select_options known = defaults<kograd_select_options>();
    std::int64_t later = 0;
  } options;
  const auto median = [&] {
    return kograd_median(nullptr, x, out, nullptr, nullptr, 0, &options.known);
  };
  options.known.size = sizeof options;
  options.known.mode = KOGRAD_MODE_MIN;
  CHECK(median() == KOGRAD_OK);
  CHECK(out.values == List{1});
  options.later = 1;
  CHECK(is_refused(median(), KOGRAD_ERROR_VALUE, "newer than this library"));
  options.known.size = 0;
  CHECK(is_refused(median(), KOGRAD_ERROR_VALUE, "options->size is 0"));
  options.known.size = sizeof options.known;
  options.known.mode = 2;
  CHECK(is_refused(median(), KOGRAD_ERROR_VALUE, "mode 2"));
  options.known.mask = x;
  CHECK(is_refused(median(), KOGRAD_ERROR_VALUE, "no mask"));
}

TEST_CASE("C refuses wrong lists, keys and settings", "[capi][quick]") {
  const Doubles x({2}, {1, 2});
  const Doubles out({}, {0});
  const Integers index({2}, {0, 2});
  const std::int64_t axis = 0;
  constexpr kograd_status value = KOGRAD_ERROR_VALUE;
  CHECK(is_refused(kograd_median(nullptr, x, out, nullptr, &axis, 0, nullptr), value, "empty"));
  CHECK(is_refused(kograd_median(nullptr, x, out, nullptr, nullptr, 1, nullptr), value,
                   "axes is null"));
  CHECK(is_refused(kograd_median(nullptr, x, out, x, nullptr, 0, nullptr), KOGRAD_ERROR_TYPE,
                   "must be int64"));
  CHECK(is_refused(
      kograd_quantile(nullptr, x, nullptr, KOGRAD_SINGLE_Q, out, nullptr, nullptr, 0, nullptr),
      value, "q is null"));
  CHECK(is_refused(kograd_kron_apply(nullptr, nullptr, -1, x, x, nullptr), value, "count of -1"));

  const kograd_key_item unknown{99, 0, 0, 0, nullptr};
  CHECK(
      is_refused(kograd_index_get(nullptr, x, &unknown, 1, out, nullptr), value, "99 is no kind"));
  auto options = defaults<kograd_scatter_options>();
  options.reduce = 256;
  CHECK(is_refused(kograd_put_along_axis(nullptr, x, index, out, x, 0, &options), value,
                   "reduce 256"));
  options.reduce = KOGRAD_REDUCE_MUL;
  CHECK(is_refused(kograd_index_put(nullptr, x, nullptr, 0, out, x, &options), value,
                   "assign or add"));
  CHECK(kograd_put_along_axis(nullptr, x, index, out, x, 0, &options) == KOGRAD_ERROR_INDEX);
  CHECK(x.values == List{1, 2});

  CHECK(kograd_set_summation(3) == value);
  CHECK(kograd_get_summation() == KOGRAD_SUMMATION_REPEATABLE);
  CHECK(kograd_set_num_threads(0) == value);
  CHECK(is_refused(kograd_set_num_threads(4096), value, "Kokkos has started"));
  CHECK(kograd_get_num_threads(nullptr) == value);
}

}  // namespace kograd::test
