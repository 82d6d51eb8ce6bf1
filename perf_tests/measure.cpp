#include "measure.hpp"

#include <algorithm>
#include <chrono>

namespace kograd::perf {
namespace {

/// A call repeats for this long, so that all of some 350 workloads take a GPU a few seconds.
constexpr double gpu_seconds = 0.01;
constexpr double host_seconds = 0.06;
constexpr std::size_t least_repetitions = 3;
constexpr std::size_t most_repetitions = 1001;

/// Headline figures repeat for this many times longer. The copy comes first, and in that time
/// also brings an idle GPU up to its clock.
constexpr double headline_effort = 5;

}  // namespace

double Meter::time(const std::function<void()>& call, const double effort) const {
  using Clock = std::chrono::steady_clock;
  call();
  backend_->fence();
  std::vector<double> times;
  double left = effort * (backend_->is_gpu() ? gpu_seconds : host_seconds);
  while (times.size() < least_repetitions || (left > 0 && times.size() < most_repetitions)) {
    const Clock::time_point start = Clock::now();
    call();
    backend_->fence();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    left -= times.back();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

impl::Tensor Meter::place(const Buffer buffer, const impl::DType type, const Extents& shape,
                          const bool column_major) {
  const int rank = static_cast<int>(shape.size());
  void* const data = backend_->reserve(buffer, count_elements(shape) * size_of(type));
  impl::Tensor tensor = impl::make_tensor(data, type, rank, shape.data());
  for (int axis = 0; column_major && axis < rank; ++axis) {
    tensor.strides[axis] = axis == 0 ? 1 : tensor.strides[axis - 1] * shape[axis - 1];
  }
  return tensor;
}

impl::Tensor Meter::prepare_x(const Workload& workload) {
  const impl::Tensor x = place(Buffer::x, workload.type, workload.shape, workload.column_major);
  const std::tuple kind{workload.type, workload.data, workload.nan_share};
  const std::int64_t elements = count_elements(workload.shape);
  if (kind != x_kind_ || elements > x_elements_ || workload.data == Data::sorted) {
    unsigned reduced_axes = 0;
    for (const std::int64_t axis : workload.axes) {
      reduced_axes |= 1U << axis;
    }
    backend_->generate({x, workload.data, static_cast<float>(workload.nan_share), reduced_axes},
                       elements);
    x_kind_ = kind;
    x_elements_ = elements;
  }
  return x;
}

Measurement Meter::measure(const Workload& workload) {
  const bool left = workload.column_major;
  const impl::Tensor x = prepare_x(workload);
  Extents shape = workload.result_shape();
  const impl::Tensor out = place(Buffer::out, workload.type, shape, left);
  std::optional<impl::Tensor> index;
  if (workload.pass != Pass::forward) {
    shape.push_back(2);
    index = place(Buffer::index, impl::DType::i64, shape, left);
  }
  const MedianOptions options{
      workload.is_gradient() ? Mode::min : Mode::avg,
      workload.pass == Pass::gradient_evenly ? Ties::evenly : Ties::indexed};
  const impl::MedianArguments forward{
      "kograd::median", workload.nan_share > 0, x, out, index, workload.axes, options};
  std::function<void()> call = [&] { backend_->run(forward); };
  if (index && workload.is_gradient()) {
    call();
    const impl::Gradient x_grad{impl::Gradient::Store::overwrite,
                                place(Buffer::x_grad, workload.type, workload.shape, left)};
    // The medians serve as the incoming gradient.
    const impl::MedianGradArguments backward{"kograd::median_grad", x,      *index, out, x_grad,
                                             workload.axes,         options};
    call = [this, backward] { backend_->run(backward); };
  }
  backend_->release_workspace();
  const double seconds = time(call, workload.h100_target_ms > 0 ? headline_effort : 1);
  return {seconds, workload.compulsory_bytes(),
          static_cast<double>(backend_->workspace_bytes()) /
              static_cast<double>(workload.input_bytes())};
}

Measurement Meter::copy() {
  if (!copy_) {
    const Workload source{"copy", {typical_element_count(backend_->is_gpu())}, {0}};
    const std::int64_t bytes = source.input_bytes();
    const void* const from = prepare_x(source).data;
    void* const to = backend_->reserve(Buffer::x_grad, bytes);
    copy_ = {time([&] { backend_->copy(to, from, bytes); }, 2 * headline_effort), 2 * bytes};
  }
  return *copy_;
}

Measurement Meter::empty_launch() {
  if (!empty_launch_) {
    empty_launch_ = {time([&] { backend_->launch_nothing(); }, 1), 0};
  }
  return *empty_launch_;
}

}  // namespace kograd::perf
