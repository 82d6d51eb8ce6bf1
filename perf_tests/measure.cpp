#include "measure.hpp"

#include <algorithm>
#include <chrono>

namespace kograd::perf {
namespace {

/// A call repeats for this long, so that the 300 or so workloads of a family take a GPU a few
/// seconds. One that takes longer is timed once.
constexpr double gpu_seconds = 0.01;
constexpr double host_seconds = 0.025;
constexpr std::size_t most_repetitions = 1001;

/// Headline figures repeat for this many times longer. The copy comes first, and in that time
/// also brings an idle GPU up to its clock.
constexpr double headline_effort = 8;

}  // namespace

double Meter::time(const Call& call, const double effort) const {
  using Clock = std::chrono::steady_clock;
  call();
  backend().fence();
  std::vector<double> times;
  double left = effort * (backend().is_gpu() ? gpu_seconds : host_seconds);
  while (left > 0 && times.size() < most_repetitions) {
    const Clock::time_point start = Clock::now();
    call();
    backend().fence();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    left -= times.back();
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Measurement Meter::measure(const Workload& workload) {
  const Work& work = workload.work;
  const Call call = work.prepare(operands_);
  backend().release_workspace();
  const double seconds = time(call, workload.is_headline ? headline_effort : 1);
  const auto workspace = static_cast<double>(backend().workspace_bytes());
  return {seconds, work.compulsory_bytes, workspace,
          workspace / static_cast<double>(work.workspace_basis)};
}

Measurement Meter::copy() {
  if (!copy_) {
    const Form form{impl::DType::f32, {Scale{backend().is_gpu()}(two_to(28))}};
    const std::int64_t bytes = form.bytes();
    const void* const from = operands_.input(0, form).data;
    void* const to = operands_.output(0, form).data;
    copy_ = {time([&] { backend().copy(to, from, bytes); }, 2 * headline_effort), 2 * bytes};
  }
  return *copy_;
}

Measurement Meter::empty_launch() {
  if (!empty_launch_) {
    empty_launch_ = {time([&] { backend().launch_nothing(); }, 1), 0};
  }
  return *empty_launch_;
}

}  // namespace kograd::perf
