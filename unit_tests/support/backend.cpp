#include "support/backend.hpp"

#include "support/test_space.hpp"

#include <kograd/kograd.hpp>

#include <memory>

namespace kograd::test {
namespace {

template <class Byte, class MemorySpace>
using Bytes = Kokkos::View<Byte*, MemorySpace, Kokkos::MemoryUnmanaged>;

template <class To, class From>
void copy_bytes(void* to, const void* from, const std::size_t bytes) {
  // Without an instance, deep_copy waits for the kernels before it and for itself.
  Kokkos::deep_copy(Bytes<char, To>(static_cast<char*>(to), bytes),
                    Bytes<const char, From>(static_cast<const char*>(from), bytes));
}

class SpaceMemory final : public Memory {
 public:
  Allocation allocate(const std::size_t bytes) const override {
    return {static_cast<std::byte*>(Kokkos::kokkos_malloc<TestMemorySpace>("test", bytes)),
            [](std::byte* data) { Kokkos::kokkos_free<TestMemorySpace>(data); }};
  }
  void copy_in(void* to, const void* from, const std::size_t bytes) const override {
    copy_bytes<TestMemorySpace, Kokkos::HostSpace>(to, from, bytes);
  }
  void copy_out(void* to, const void* from, const std::size_t bytes) const override {
    copy_bytes<Kokkos::HostSpace, TestMemorySpace>(to, from, bytes);
  }
  void copy_within(void* to, const void* from, const std::size_t bytes) const override {
    copy_bytes<TestMemorySpace, TestMemorySpace>(to, from, bytes);
  }
};

/// Null outside `with_kokkos`.
std::unique_ptr<Context<TestSpace>> scatter_context;

}  // namespace

int with_kokkos(const std::function<int()>& body) {
  Kokkos::initialize();
  scatter_context = std::make_unique<Context<TestSpace>>(TestSpace());
  const int status = body();
  scatter_context.reset();
  Kokkos::finalize();
  return status;
}

bool backend_is_gpu() {
  return !Kokkos::SpaceAccessibility<TestSpace, Kokkos::HostSpace>::accessible;
}

int backend_concurrency() { return TestSpace().concurrency(); }

const Memory& backend_memory() {
  static const SpaceMemory memory;
  return backend_is_gpu() ? memory : host_memory();
}

void run_forward(const impl::MedianArguments& arguments) {
  impl::run(impl::to_context(TestSpace()), arguments);
}

void run_gradient(const impl::MedianGradArguments& arguments) {
  impl::run(impl::to_context(TestSpace()), arguments);
}

void run_selection(const SelectCall& selection) {
  std::visit([](const auto& call) { impl::run(impl::to_context(TestSpace()), call); }, selection);
}

void run_differentiation(const GradCall& differentiation) {
  std::visit([](const auto& call) { impl::run(impl::to_context(TestSpace()), call); },
             differentiation);
}

void run_scatter_operator(const impl::ScatterArguments& arguments, const Summation summation) {
  scatter_context->set_summation(summation);
  impl::run(*scatter_context, arguments);
}

impl::Shape run_indexed_shape(const impl::IndexedShapeArguments& arguments) {
  return impl::run_indexed_shape(*scatter_context, arguments);
}

void defer_index_errors(const bool defer) { scatter_context->defer_index_errors(defer); }

void check_index_errors() { scatter_context->check(); }

std::size_t workspace_bytes() { return scatter_context->workspace_bytes(); }

void release_scatter_workspace() { scatter_context->release_workspace(); }

}  // namespace kograd::test
