#include "backend.hpp"

#include <kograd/kograd.hpp>

#include <cstring>
#include <map>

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

  void* reserve(const Buffer buffer, const std::int64_t bytes) override {
    Bytes& view = buffers_[buffer];
    if (static_cast<std::int64_t>(view.size()) < bytes) {
      view = Bytes();
      view = Bytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "benchmark::buffer"), bytes);
    }
    return view.data();
  }

  void generate(const Generator& generator, const std::int64_t elements) const override {
    launch("benchmark::generate", elements, generator);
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
  void run(const impl::MedianArguments& arguments) const override {
    impl::run_median(context_, arguments);
  }
  void run(const impl::MedianGradArguments& arguments) const override {
    impl::run_median_grad(context_, arguments);
  }
  void fence() const override { context_.space().fence(); }

  std::size_t workspace_bytes() const override { return context_.workspace_bytes(); }
  void release_workspace() const override { context_.release_workspace(); }

 private:
  using Bytes = Kokkos::View<char*, typename ExecSpace::memory_space>;

  template <class Functor>
  void launch(const char* label, const std::int64_t steps, const Functor& functor) const {
    using Policy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for(label, Policy(context_.space(), 0, steps), functor);
  }

  Context<ExecSpace> context_{ExecSpace()};
  std::map<Buffer, Bytes> buffers_;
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
