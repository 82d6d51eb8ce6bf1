/// \file
/// Hands a Call to the regimes, which include no Kokkos.
#include "select/host/host.hpp"

#include "core/host_of_call.hpp"
#include "select/host/regimes.hpp"

namespace kograd::impl {
namespace {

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
  HostOfCall<ExecSpace> host(call);
  cpu::store_gradient(host, problem, ErrorsOfCall(errors), tuning);
}

#define KOGRAD_INSTANTIATE(Space)                                                       \
  template void select_on_host(Call<Space>&, const SelectProblem&, const cpu::Tuning&); \
  template void grad_on_host(Call<Space>&, const GradProblem&, const IndexErrorSink&,   \
                             const cpu::Tuning&);
KOGRAD_FOR_EACH_HOST_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
