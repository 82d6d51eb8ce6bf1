/// \file
/// The entry points of the operators over ranks, and the only file here that includes Kokkos.
#include "core/host_of_call.hpp"
#include "mpi/gradient.hpp"
#include "mpi/host/host.hpp"
#include "mpi/selection.hpp"
#include "primitives/atomic.hpp"
#include "select/dispatch.hpp"
#include "select/grad_checks.hpp"

#include <kograd/impl/entry/mpi_front_end.hpp>

namespace kograd::impl {
namespace mpi {

struct DeviceAtomics {
  KOKKOS_FUNCTION static void add(Word* const word, const Word value) { fetch_add(word, value); }
  KOKKOS_FUNCTION static void maximize(Word* const word, const Word value) {
    fetch_max(word, value);
  }
};

template <class ExecSpace>
struct DeviceLauncher {
  using Atomics = DeviceAtomics;
  static constexpr bool is_host = false;

  const ExecSpace& space;

  template <class Kernel>
  void launch(const char* label, const std::int64_t items, std::int64_t /*elements_each*/,
              const Kernel& kernel) const {
    Kokkos::parallel_for(label, RangePolicy<ExecSpace>(space, 0, items), kernel);
  }
};

template <class ExecSpace>
class BackendOfCall final : public Backend {
 public:
  BackendOfCall(const Context<ExecSpace>& context, Call<ExecSpace>& call)
      : context_(context), call_(call) {}

  bool is_host() const override { return runs_on_host<ExecSpace>; }

  /// This is the staging buffer, because the single-process regimes use the workspace meanwhile.
  std::byte* reserve(const std::size_t bytes) override { return call_.staging(bytes); }

  void download(void* to, const void* from, const std::size_t bytes) const override {
    copy<Kokkos::HostSpace, Memory>(to, from, bytes);
  }

  void upload(void* to, const void* from, const std::size_t bytes) const override {
    copy<Memory, Kokkos::HostSpace>(to, from, bytes);
  }

  void run_selection(const SelectProblem& problem) override { dispatch(call_, problem); }

  void run_gradient(const GradProblem& problem) override {
    dispatch(call_, problem, call_.index_errors(problem.row_length()));
  }

  /// An error cannot be deferred, as the other ranks must hear of it.
  void check_entries(const GradProblem& problem) override {
    check_counts(call_, problem);
    check_pairs(call_, problem, call_.index_errors(problem.row_length()));
    context_.check();
  }

 private:
  using Memory = typename ExecSpace::memory_space;

  template <class To, class From>
  void copy(void* to, const void* from, const std::size_t bytes) const {
    Kokkos::deep_copy(
        call_.space(),
        Kokkos::View<char*, To, Kokkos::MemoryUnmanaged>(static_cast<char*>(to), bytes),
        Kokkos::View<const char*, From, Kokkos::MemoryUnmanaged>(static_cast<const char*>(from),
                                                                 bytes));
    fence(call_.space(), "kograd::mpi::copy");
  }

  const Context<ExecSpace>& context_;
  Call<ExecSpace>& call_;
};

}  // namespace mpi

template <class ExecSpace, class Arguments>
void run(const OnRanks<ExecSpace>& ranks, const Arguments& arguments) {
  using namespace mpi;
  constexpr bool is_gradient = std::is_same_v<decltype(make_problem(arguments)), GradProblem>;
  Call<ExecSpace> call(ranks.context, arguments.op);
  BackendOfCall<ExecSpace> backend(ranks.context, call);
  const Tuning tuning = ranks.tuning == nullptr ? Tuning() : *ranks.tuning;
  std::conditional_t<is_gradient, GradJob, SelectJob> job(arguments, ranks.comm, backend, tuning);
  if constexpr (runs_on_host<ExecSpace>) {
    run_on_host(job, HostOfCall<ExecSpace>(call));
  } else {
    run_job(job, DeviceLauncher<ExecSpace>{call.space()});
  }
}

#define KOGRAD_INSTANTIATE(Space)                                         \
  template void run(const OnRanks<Space>&, const MedianArguments&);       \
  template void run(const OnRanks<Space>&, const QuantileArguments&);     \
  template void run(const OnRanks<Space>&, const KthValueArguments&);     \
  template void run(const OnRanks<Space>&, const MedianGradArguments&);   \
  template void run(const OnRanks<Space>&, const QuantileGradArguments&); \
  template void run(const OnRanks<Space>&, const KthValueGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
