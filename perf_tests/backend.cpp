#include "backend.hpp"

#include <kograd/impl/entry/kron_apply_front_end.hpp>
#include <kograd/impl/entry/kron_front_end.hpp>
#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>
#include <kograd/impl/entry/scatter_front_end.hpp>

#include <cstring>

namespace kograd::perf {

/// A GPU copies fastest with one of these for each thread.
struct alignas(16) Packet {
  std::uint32_t words[4];
};

struct CopyPackets {
  Packet* to;
  const Packet* from;

  KOKKOS_FUNCTION void operator()(const std::int64_t packet) const { to[packet] = from[packet]; }
};

/// A CPU copies fastest with one memcpy for each thread.
struct CopySlices {
  char* to;
  const char* from;
  std::int64_t bytes;
  std::int64_t slices;

  KOKKOS_FUNCTION void operator()(const std::int64_t slice) const {
    const std::int64_t begin = bytes * slice / slices;
    memcpy(to + begin, from + begin, bytes * (slice + 1) / slices - begin);
  }
};

struct DoNothing {
  KOKKOS_FUNCTION void operator()(std::int64_t /*step*/) const {}
};

template <class ExecSpace>
class SpaceBackend final : public Backend {
 public:
  std::string name() const override { return ExecSpace::name(); }
  bool is_gpu() const override {
    return !Kokkos::SpaceAccessibility<ExecSpace, Kokkos::HostSpace>::accessible;
  }
  int concurrency() const override { return context_.space().concurrency(); }

  std::shared_ptr<void> allocate(const std::int64_t bytes) const override {
    using Bytes = Kokkos::View<char*, typename ExecSpace::memory_space>;
    const auto view = std::make_shared<Bytes>(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, "benchmark::buffer"), bytes);
    return {view, view->data()};
  }

  void generate(const Generator& generator) const override {
    launch("benchmark::generate", generator.elements, generator);
  }

  void copy(void* to, const void* from, const std::int64_t bytes) const override {
    if (is_gpu()) {
      launch("benchmark::copy", bytes / static_cast<std::int64_t>(sizeof(Packet)),
             CopyPackets{static_cast<Packet*>(to), static_cast<const Packet*>(from)});
    } else {
      launch(
          "benchmark::copy", concurrency(),
          CopySlices{static_cast<char*>(to), static_cast<const char*>(from), bytes, concurrency()});
    }
  }

  void launch_nothing() const override { launch("benchmark::nothing", 1, DoNothing{}); }
  void run(const impl::AnyArguments& any) const override {
    std::visit([this](const auto* arguments) { impl::run(context_, *arguments); }, any);
  }
  impl::PlanHandle make_plan(const impl::ScatterPlanArguments& arguments) const override {
    return impl::make_scatter_plan(context_, arguments);
  }
  void run(const impl::ScatterArguments& arguments, const impl::PlanHandle& plan) const override {
    impl::run(context_, arguments, plan);
  }
  void fence() const override { context_.space().fence(); }

  void set_summation(const Summation summation) const override {
    context_.set_summation(summation);
  }
  std::size_t workspace_bytes() const override { return context_.workspace_bytes(); }
  void release_workspace() const override { context_.release_workspace(); }

 private:
  template <class Functor>
  void launch(const char* label, const std::int64_t steps, const Functor& functor) const {
    using Policy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for(label, Policy(context_.space(), 0, steps), functor);
  }

  Context<ExecSpace> context_{ExecSpace()};
};

void with_backends(int& argc, char** argv, const std::function<void(const Backends&)>& body) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Backends backends;
#define KOGRAD_ADD_BACKEND(Space) backends.push_back(std::make_unique<SpaceBackend<Space>>());
  KOGRAD_FOR_EACH_SPACE(KOGRAD_ADD_BACKEND)
  body(backends);
}

std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

}  // namespace kograd::perf
