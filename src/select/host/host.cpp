/// \file
/// Lends the regimes the threads of an execution space.
#include "select/host/host.hpp"

#include "primitives/kokkos_compat.hpp"
#include "select/host/regimes.hpp"

namespace kograd::impl {

struct RunWorker {
  cpu::Host::Task task;
  const void* closure;

  void operator()(const std::int64_t worker) const { task(closure, static_cast<int>(worker)); }
};

namespace {

template <class ExecSpace>
class HostOfCall final : public cpu::Host {
 public:
  explicit HostOfCall(Call<ExecSpace>& call) : call_(call) {}

  int concurrency() const override { return call_.space().concurrency(); }

  /// Serial, OpenMP and Threads finish a kernel before `parallel_for` returns.
  void launch(const char* label, const int workers, const Task task,
              const void* closure) const override {
    Kokkos::parallel_for(label, RangePolicy<ExecSpace>(call_.space(), 0, workers),
                         RunWorker{task, closure});
  }

  std::byte* workspace(const std::size_t bytes) override { return call_.workspace(bytes); }

 private:
  Call<ExecSpace>& call_;
};

class ErrorsOfCall final : public cpu::PairErrors {
 public:
  explicit ErrorsOfCall(const IndexErrorSink& sink) : sink_(sink) {}

  void report(const std::int64_t position, const std::int64_t value) const override {
    sink_.report(position, value);
  }

 private:
  const IndexErrorSink& sink_;
};

}  // namespace

template <class ExecSpace>
void select_on_host(Call<ExecSpace>& call, const SelectProblem& problem,
                    const cpu::Tuning& tuning) {
  HostOfCall<ExecSpace> host(call);
  cpu::select(host, problem, tuning);
}

template <class ExecSpace>
void grad_on_host(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors,
                  const cpu::Tuning& tuning) {
  const HostOfCall<ExecSpace> host(call);
  cpu::store_gradient(host, problem, ErrorsOfCall(errors), tuning);
}

#define KOGRAD_INSTANTIATE(Space)                                                       \
  template void select_on_host(Call<Space>&, const SelectProblem&, const cpu::Tuning&); \
  template void grad_on_host(Call<Space>&, const GradProblem&, const IndexErrorSink&,   \
                             const cpu::Tuning&);
KOGRAD_FOR_EACH_HOST_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
