/// \file
/// Workspaces on CUDA's streams whose handle is the same for several queues.
#include "primitives/queue.hpp"
#include "support/catch.hpp"

#include <kograd/kograd.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <chrono>
#include <future>
#include <thread>

namespace kograd::test {
namespace {

/// A row that is long enough to need a workspace, and its median.
struct Row {
  explicit Row(const float value) { Kokkos::deep_copy(x, value); }

  float median() const {
    float found = 0;
    Kokkos::deep_copy(found, out);
    return found;
  }

  Kokkos::View<float*, Kokkos::CudaSpace> x{"x", 1 << 20};
  Kokkos::View<float, Kokkos::CudaSpace> out{"out"};
};

TEST_CASE("the null streams of two GPUs are two queues", "[gpu][quick]") {
  const cudaStream_t null = nullptr;
  CHECK((impl::gpu_queue(0, null, false) != impl::gpu_queue(1, null, false)));
  CHECK(std::get<int>(impl::queue_of(Kokkos::Cuda())) == Kokkos::Cuda().cuda_device());
}

TEST_CASE("each thread has its own workspace on cudaStreamPerThread", "[gpu][quick]") {
  const Kokkos::Cuda space(cudaStreamPerThread);
  const Row row(3);
  median(space, row.x, row.out);
  const auto workspace_bytes = [&] { return impl::to_context(space).workspace_bytes(); };
  CHECK(workspace_bytes() > 0);
  CHECK(std::async(std::launch::async, workspace_bytes).get() == 0);
  space.fence();
  CHECK(row.median() == 3);
  release_workspace();
}

TEST_CASE("a Context on cudaStreamPerThread waits for its last thread's kernels", "[gpu][quick]") {
  const Context context{Kokkos::Cuda(cudaStreamPerThread)};
  const Row first(3);
  const Row second(5);
  median(context, first.x, first.out);
  cudaLaunchHostFunc(
      cudaStreamPerThread, [](void*) { std::this_thread::sleep_for(std::chrono::seconds(1)); },
      nullptr);
  median(context, first.x, first.out);
  std::async(std::launch::async, [&] { median(context, second.x, second.out); }).get();
  CHECK(cudaStreamQuery(cudaStreamPerThread) == cudaSuccess);
  Kokkos::fence();
  CHECK(first.median() == 3);
  CHECK(second.median() == 5);
}

}  // namespace
}  // namespace kograd::test

#endif
