/// \file
/// The route that an H100 takes for each workload of the benchmarks. A change here outdates that
/// workload's time in the docs. The simulator only records the launches, so tensors need no memory.
#include "scatter/gpu/launch_log.hpp"
#include "support/simulator/simulated_device.hpp"
#include "support/unallocated.hpp"

namespace kograd::test {
namespace {

using namespace impl;
using scatter::gpu::Route;

constexpr std::int64_t two_to(const int exponent) { return std::int64_t{1} << exponent; }

class Workloads {
 public:
  Kernels put(const Extents& x, const Extents& index, const int axis, const Reduce reduce) {
    return run(PutAlongAxisArguments{
        floats(x), integers(index), floats(points(x, index)), floats(x), axis, {reduce}});
  }

  Kernels put_grad(const Extents& x, const Reduce reduce) {
    return run(PutAlongAxisGradArguments{
        floats(x), integers(x), floats(x), floats(x), gradient(x), gradient(x), 1, {reduce}});
  }

  Kernels take(const Extents& x, const Extents& index, const int axis) {
    return run(
        TakeAlongAxisArguments{floats(x), integers(index), floats(points(x, index)), axis, {}});
  }

  /// The key has `indices` index tensors, of as many entries as `value` has rows.
  Kernels index_put(const Extents& x, const int indices, const Extents& value,
                    const bool is_gradient) {
    KeyItems key;
    for (int index = 0; index < indices; ++index) {
      key.push_back(integers({value[0]}));
    }
    return is_gradient
               ? run(IndexPutGradArguments{key, floats(x), gradient(x), gradient(value), {}})
               : run(IndexPutArguments{floats(x), key, floats(value), floats(x), {}});
  }

 private:
  static Extents points(const Extents& x, Extents index) {
    index.back() = index.back() == 1 ? x.back() : index.back();
    return index;
  }

  static Kernels run(const ScatterArguments& arguments) {
    return kernels_of(gpu_runner({}), arguments, Summation::repeatable);
  }

  Tensor floats(const Extents& shape) { return place_(DType::f32, shape); }
  Tensor integers(const Extents& shape) { return place_(DType::i64, shape); }
  Gradient gradient(const Extents& shape) { return {Gradient::Store::overwrite, floats(shape)}; }

  Simulating simulating_{{h100, h100, /*runs_kernels=*/false}};
  Unallocated place_;
};

TEST_CASE("Lines that fit shared memory take one launch", "[scatter][gpu][quick]") {
  Workloads call;
  const Extents rows{16384, 4096};
  for (const Reduce reduce : {Reduce::assign, Reduce::add}) {
    CHECK(call.put(rows, rows, 1, reduce) == Kernels{"tiles"});
  }
  for (const Reduce reduce : {Reduce::assign, Reduce::mean, Reduce::mul, Reduce::amax}) {
    CHECK(call.put_grad(rows, reduce) == Kernels{"tiles"});
  }
  CHECK(call.put({1000}, {1000}, 0, Reduce::add) == Kernels{"tiles"});
}

TEST_CASE("A gather takes one launch", "[scatter][gpu][quick]") {
  Workloads call;
  CHECK(call.take({16384, 4096}, {16384, 4096}, 1) == Kernels{"gather"});
  CHECK(call.take({two_to(22)}, {two_to(26)}, 0) == Kernels{"gather"});
  CHECK(call.take({two_to(17), 128}, {two_to(21), 1}, 0) == Kernels{"gather_slices"});
}

TEST_CASE("Few bins are summed in pieces, and many after a partition", "[scatter][gpu][quick]") {
  Workloads call;
  CHECK(call.put({256}, {two_to(26)}, 0, Reduce::add) ==
        Kernels{"total_pieces", "merge_pieces", "tiles"});
  const Kernels bins = call.put({two_to(22)}, {two_to(26)}, 0, Reduce::add);
  CHECK(route_of(bins) == Route::partition);
  CHECK(std::count(bins.begin(), bins.end(), "scatter_by_digit") == 1);
}

TEST_CASE("Wide slices take a segmented reduce, and single points a partition",
          "[scatter][gpu][quick]") {
  Workloads call;
  CHECK(route_of(call.put({two_to(17), 128}, {two_to(21), 1}, 0, Reduce::add)) == Route::segments);
  for (const bool is_gradient : {false, true}) {
    CHECK(route_of(call.index_put({two_to(20), 256}, 1, {two_to(19), 256}, is_gradient)) ==
          Route::segments);
    CHECK(route_of(call.index_put({8192, 8192}, 2, {two_to(24)}, is_gradient)) == Route::partition);
  }
}

}  // namespace
}  // namespace kograd::test
