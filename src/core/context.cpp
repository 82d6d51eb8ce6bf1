/// \file
/// Context and Call: the two handles on Resources.
#include "core/arithmetic.hpp"
#include "core/call.hpp"
#include "core/error.hpp"
#include "core/instance_registry.hpp"
#include "core/resources.hpp"
#include "primitives/kokkos_compat.hpp"
#include "primitives/queue.hpp"
#include "primitives/team.hpp"

#include <kograd/context.hpp>
#include <kograd/impl/kernels/borrowed_call.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__NO_SIGNED_ZEROS__) || \
    defined(_M_FP_FAST)
#error "kograd must be compiled without relaxed floating-point arithmetic, such as -ffast-math"
#endif

namespace kograd {
namespace impl {
namespace {

void require_exact_arithmetic() {
  static const bool is_exact = is_compiled_with_exact_arithmetic();
  if (!is_exact) {
    throw std::runtime_error(
        "kograd: the library was compiled with relaxed floating-point arithmetic, which would make "
        "its results wrong; build it again with your compiler's flag for IEEE arithmetic");
  }
}

/// A workspace on a per-thread stream can change threads: with its Context, or when a new thread
/// gets the id of one that has ended. The other thread's kernels may still use it, and its stream
/// cannot be named from here, so this waits for the whole device.
template <class ExecSpace>
void take_over_from_other_thread(Resources<ExecSpace>& resources) {
  static std::atomic<std::uint64_t> threads{0};
  thread_local const std::uint64_t this_thread = ++threads;
  const std::uint64_t last = std::exchange(resources.last_thread, this_thread);
  if (last != 0 && last != this_thread) {
    Kokkos::fence();
  }
}

}  // namespace

template <class ExecSpace>
Context<ExecSpace> context_of_instance(const ExecSpace& space) {
  require_initialized();
  return {space, InstanceRegistry<ExecSpace>::get().find_or_add(space)};
}

template <class ExecSpace>
void limit_threads(const Context<ExecSpace>& context, const int threads) {
  context.resources_->thread_limit = threads;
}

template <class ExecSpace>
Call<ExecSpace>::Call(const Context<ExecSpace>& context, const char* op)
    : space_(context.space_), resources_(*context.resources_), op_(op), lock_(resources_.mutex) {
  require_initialized();
  require_exact_arithmetic();
  if constexpr (!runs_on_host<ExecSpace>) {
    if (is_per_thread(space_)) {
      take_over_from_other_thread(resources_);
    }
    if (!resources_.teams_are_prepared) {
      Teams<ExecSpace>::prepare(space_);
      resources_.teams_are_prepared = true;
    }
  }
  Kokkos::Profiling::pushRegion(op);
}

template <class ExecSpace>
Call<ExecSpace>::~Call() {
  Kokkos::Profiling::popRegion();
}

template <class ExecSpace>
std::byte* Call<ExecSpace>::workspace(const std::size_t bytes) {
  return resources_.workspace.reserve(space_, bytes);
}

template <class ExecSpace>
std::byte* Call<ExecSpace>::staging(const std::size_t bytes) {
  return resources_.staging.reserve(space_, bytes);
}

template <class ExecSpace>
std::byte* Call<ExecSpace>::constants() {
  return resources_.constants.reserve(space_, constant_bytes);
}

template <class ExecSpace>
Summation Call<ExecSpace>::summation() const {
  return resources_.summation;
}

template <class ExecSpace>
bool Call<ExecSpace>::defers_index_errors() const {
  return resources_.defer_index_errors;
}

template <class ExecSpace>
std::optional<int> Call<ExecSpace>::thread_limit() const {
  return resources_.thread_limit;
}

template <class ExecSpace>
IndexErrorSink Call<ExecSpace>::index_errors(const std::int64_t extent) {
  IndexErrorMailbox<ExecSpace>& mailbox = resources_.index_errors;
  mailbox.open(space_);
  return {mailbox.record(), mailbox.raised(), resources_.checked_calls++, op_, extent};
}

template <class ExecSpace>
bool Call<ExecSpace>::wait_for_index_errors() {
  is_found_sound_ = !resources_.index_errors.wait_for_error(space_);
  return !is_found_sound_;
}

template <class ExecSpace>
void Call<ExecSpace>::report_index_errors() {
  if (!resources_.defer_index_errors && !is_found_sound_) {
    resources_.index_errors.wait_and_report(space_);
  }
}

template <class ExecSpace>
void run_in_call(const Context<ExecSpace>& context, const char* op, const std::size_t bytes,
                 const std::function<void(std::byte*)>& work) {
  Call<ExecSpace> call(context, op);
  work(call.workspace(bytes));
}

}  // namespace impl

template <class ExecSpace>
Context<ExecSpace>::Context(const ExecSpace& space)
    : Context(space, std::make_shared<impl::Resources<ExecSpace>>()) {}

template <class ExecSpace>
Context<ExecSpace>::Context(const ExecSpace& space,
                            std::shared_ptr<impl::Resources<ExecSpace>> resources)
    : space_(space), resources_(std::move(resources)) {}

template <class ExecSpace>
void Context<ExecSpace>::defer_index_errors(const bool defer) const {
  resources_->defer_index_errors = defer;
}

template <class ExecSpace>
void Context<ExecSpace>::set_summation(const Summation summation) const {
  if (summation > Summation::fastest) {
    impl::refuse("kograd::Context::set_summation",
                 std::to_string(static_cast<int>(summation)) + " is not a Summation");
  }
  resources_->summation = summation;
}

template <class ExecSpace>
Summation Context<ExecSpace>::summation() const {
  return resources_->summation;
}

template <class ExecSpace>
void Context<ExecSpace>::check() const {
  impl::require_initialized();
  resources_->index_errors.wait_and_report(space_);
}

template <class ExecSpace>
std::size_t Context<ExecSpace>::workspace_bytes() const {
  return resources_->workspace.bytes() + resources_->staging.bytes();
}

template <class ExecSpace>
void Context<ExecSpace>::release_workspace() const {
  resources_->workspace.release(space_);
  resources_->staging.release(space_);
}

void release_workspace() {
#define KOGRAD_CLEAR(Space) impl::InstanceRegistry<Space>::get().clear();
  KOGRAD_FOR_EACH_SPACE(KOGRAD_CLEAR)
}

#define KOGRAD_INSTANTIATE(Space)                                                  \
  template class Context<Space>;                                                   \
  template class impl::Call<Space>;                                                \
  template void impl::run_in_call(const Context<Space>&, const char*, std::size_t, \
                                  const std::function<void(std::byte*)>&);         \
  template void impl::limit_threads(const Context<Space>&, int);                   \
  template Context<Space> impl::context_of_instance(const Space&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd
