/// \file
/// The C interface on CUDA's kinds of streams and of memory.
#ifdef KOGRAD_TEST_CUDA

#include "capi/described.hpp"
#include "support/catch.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace kograd::test {
namespace {

/// The median of {9, 1, 4}, which reaches memory of `type` only after a pause of `stream`.
double late_median(const cudaStream_t stream, const DLDeviceType type) {
  Doubles x({3}, {9, 1, 4});
  Doubles out({}, {0});
  double* pinned = nullptr;
  void* memory = nullptr;
  REQUIRE(cudaMallocHost(reinterpret_cast<void**>(&pinned), 4 * sizeof(double)) == cudaSuccess);
  REQUIRE((type == kDLCUDA ? cudaMalloc(&memory, 24) : cudaMallocManaged(&memory, 24)) ==
          cudaSuccess);
  x.tensor.data = memory;
  x.tensor.device = {type, 0};
  out.tensor.data = pinned + 3;
  out.tensor.device = {kDLCUDAHost, 0};
  cudaMemsetAsync(memory, 0, 24, stream);
  REQUIRE(error_of(kograd_median(stream, x, out, nullptr, nullptr, 0, nullptr)).empty());

  std::copy(x.values.begin(), x.values.end(), pinned);
  cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
  cudaMemcpyAsync(memory, pinned, 24, cudaMemcpyDefault, stream);
  CHECK(kograd_median(stream, x, out, nullptr, nullptr, 0, nullptr) == KOGRAD_OK);
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
  const double median = pinned[3];
  cudaFree(memory);
  cudaFreeHost(pinned);
  return median;
}

}  // namespace

TEST_CASE("C calls are queued on the stream that they are given", "[capi]") {
  for (const DLDeviceType type : {kDLCUDA, kDLCUDAManaged}) {
    cudaStream_t stream = nullptr;
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    for (const cudaStream_t each :
         {stream, cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
      CHECK(late_median(each, type) == 4);
    }
    REQUIRE(cudaStreamDestroy(stream) == cudaSuccess);
    CHECK(kograd_release_workspace() == KOGRAD_OK);
  }
}

}  // namespace kograd::test

#endif
