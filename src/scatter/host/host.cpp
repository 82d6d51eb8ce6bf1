/// \file
/// Hands a Call to the Engine, which includes no Kokkos.
#include "core/host_of_call.hpp"
#include "scatter/host/engine.hpp"

#include <type_traits>

namespace kograd::impl {
namespace {

template <class ExecSpace>
class CallerOfCall final : public host_scatter::Caller {
 public:
  explicit CallerOfCall(Call<ExecSpace>& call) : call_(call) {}

  std::byte* staging(const std::size_t bytes) override { return call_.staging(bytes); }

  void report(const host_scatter::IndexError& error) override {
    IndexErrorSink sink = call_.index_errors(error.extent);
    sink.origin = error.origin;
    sink.report(error.position, error.value);
  }

 private:
  Call<ExecSpace>& call_;
};

}  // namespace

template <class ExecSpace>
void run_on_host_engine(Call<ExecSpace>& call, const EngineTask& task) {
  HostOfCall<ExecSpace> host(call);
  CallerOfCall<ExecSpace> caller(call);
  host_scatter::Tuning tuning;
#ifdef KOKKOS_ENABLE_SERIAL
  tuning.is_serial = std::is_same_v<ExecSpace, Kokkos::Serial> && !call.thread_limit();
#endif
  host_scatter::run_engine(host, caller, tuning, task);
}

#define KOGRAD_INSTANTIATE(Space) template void run_on_host_engine(Call<Space>&, const EngineTask&);
KOGRAD_FOR_EACH_HOST_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
