/// \file
/// The life of Kokkos under the C interface, from the first call to exit or a fork.
#include "capi/runtime.hpp"

#include "capi/fork.hpp"
#include "capi/gpu_contexts.hpp"
#include "capi/host_contexts.hpp"
#include "capi/status.hpp"
#include "core/error.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

namespace kograd::impl::capi {
namespace {

/// No operator shares fewer elements among threads, so such a call need not wake the pool.
constexpr std::int64_t least_elements_for_pool = 1 << 13;

struct Runtime {
  enum class Stage : std::uint8_t { fresh, running, finished };

  std::mutex mutex;  ///< Guards the fields down to `plans`.
  std::condition_variable call_ended;
  Stage stage = Stage::fresh;
  int active_calls = 0;
  std::set<kograd_scatter_plan*> plans;

  std::atomic<int> threads{0};  ///< 0 for the whole pool
  std::atomic<Summation> summation{Summation::repeatable};
  bool is_forked = is_fork_without_exec();  ///< OpenMP's threads do not survive a fork.
  bool is_inherited = false;  ///< Kokkos started before the fork, so the GPU is lost too.

  SerialContexts<SerialSpace> serial;
  PoolContext<PoolSpace> pool;
  GpuContexts<> gpu;

  void clear_contexts() {
    serial.clear();
    if (!is_inherited) {
      pool.clear();
      gpu.clear();
    }
  }
};

/// Never destroyed, so that it can still refuse the calls of threads that outlive `main`.
Runtime& runtime() {
  static Runtime& instance = *new Runtime;
  return instance;
}

thread_local bool is_in_call = false;

void lock_for_fork() {
  runtime().mutex.lock();
  runtime().serial.mutex.lock();
}

void unlock_after_fork() {
  runtime().serial.mutex.unlock();
  runtime().mutex.unlock();
}

void continue_in_child() {
  runtime().is_forked = true;
  runtime().is_inherited = Kokkos::is_initialized();
  runtime().active_calls = 0;
  unlock_after_fork();
}

/// At load time: another library may have started OpenMP's threads before our first call.
[[maybe_unused]] const int watches_forks =
    pthread_atfork(lock_for_fork, unlock_after_fork, continue_in_child);

/// Runs within Kokkos::finalize, whoever calls that.
void finish() {
  Runtime& state = runtime();
  std::unique_lock<std::mutex> lock(state.mutex);
  state.stage = Runtime::Stage::finished;
  state.call_ended.wait(lock, [&] { return state.active_calls == 0; });
  for (kograd_scatter_plan* plan : state.plans) {
    plan->handle.reset();
  }
  state.clear_contexts();
}

void finalize_at_exit() {
  if (Kokkos::is_initialized() && !runtime().is_inherited && !is_in_call &&
      !is_in_parallel_region()) {
    Kokkos::finalize();
  }
}

/// Kokkos takes the size of its pool from OpenMP's default, which belongs to the program.
class DefaultThreads {
 public:
#ifdef KOKKOS_ENABLE_OPENMP
  explicit DefaultThreads(const int count) : previous_(omp_get_max_threads()) {
    omp_set_num_threads(count > 0 ? count : previous_);
  }
  ~DefaultThreads() { omp_set_num_threads(previous_); }

 private:
  int previous_;
#else
  explicit DefaultThreads(int /*count*/) {}
#endif
};

void initialize_kokkos(const char* op, const std::optional<int> gpu) {
  if (is_in_parallel_region()) {
    throw Failure(KOGRAD_ERROR_RUNTIME, op,
                  "Kokkos cannot start inside an OpenMP parallel region; make a call before it");
  }
  const int threads = runtime().is_forked ? 1 : runtime().threads.load();
  [[maybe_unused]] const DefaultThreads default_threads(threads);
  const CurrentGpu current(op, gpu);
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (threads > 0) {
    settings.set_num_threads(threads);
  }
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  settings.num_threads = threads > 0 ? threads : -1;
#endif
  current.choose_in(settings);
  Kokkos::initialize(settings);
  std::atexit(finalize_at_exit);
}

bool was_finalized() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return false;  // Before 3.7 Kokkos does not say, and can start again.
#endif
}

/// Starts Kokkos if need be, and keeps it from finishing until the call ends.
class ActiveCall {
 public:
  ActiveCall(const char* op, const std::optional<int> gpu) {
    Runtime& state = runtime();
    const std::lock_guard<std::mutex> lock(state.mutex);
    if (state.stage == Runtime::Stage::finished || was_finalized()) {
      throw Failure(KOGRAD_ERROR_RUNTIME, op, "Kokkos has been finalised");
    }
    if (state.stage == Runtime::Stage::fresh) {
      if (!Kokkos::is_initialized()) {
        initialize_kokkos(op, gpu);
      }
      Kokkos::push_finalize_hook(finish);
      state.stage = Runtime::Stage::running;
    }
    ++state.active_calls;
    is_in_call = true;
  }

  ~ActiveCall() {
    Runtime& state = runtime();
    const std::lock_guard<std::mutex> lock(state.mutex);
    is_in_call = false;
    if (--state.active_calls == 0 && state.stage == Runtime::Stage::finished) {
      state.call_ended.notify_all();
    }
  }

  ActiveCall(const ActiveCall&) = delete;
  ActiveCall& operator=(const ActiveCall&) = delete;
};

int usable_threads() {
  Runtime& state = runtime();
  if (state.is_forked || !state.pool.is_open_to_this_thread()) {
    return 1;
  }
  const int wanted = state.threads;
  return wanted > 0 ? std::min(wanted, state.pool.size()) : state.pool.size();
}

void run_on_host(const char* op, const Place& place, const Request& request) {
  Runtime& state = runtime();
  const int threads = place.elements < least_elements_for_pool ? 1 : usable_threads();
  if (threads == 1 && is_compiled_space<SerialSpace>) {
    state.serial.run(request);
  } else if (!is_compiled_space<PoolSpace>) {
    throw Failure(KOGRAD_ERROR_DEVICE, op,
                  "the tensors are on the CPU, but KOGRAD_SPACES has neither Serial nor OpenMP");
  } else if (state.is_forked && state.pool.size() > 1) {
    throw Failure(KOGRAD_ERROR_RUNTIME, op, "a forked process needs Serial in KOGRAD_SPACES");
  } else {
    state.pool.run(request, threads);
  }
}

}  // namespace

bool has_gpu_space() { return has_gpu; }

void execute(const char* op, const Place& place, const Request& request) {
  if (place.is_on_gpu && !has_gpu) {
    throw Failure(KOGRAD_ERROR_DEVICE, op, "the tensors are on a GPU, but this build has no CUDA");
  }
  const ActiveCall active(op, place.gpu);
  Runtime& state = runtime();
  if (!place.is_on_gpu) {
    run_on_host(op, place, request);
  } else if (state.is_inherited) {
    throw Failure(KOGRAD_ERROR_DEVICE, op, "a process that forked after using CUDA has no GPU");
  } else {
    state.gpu.run(op, place, request);
  }
  if (const auto* made = std::get_if<PlanRequest>(&request)) {
    made->plan->gpu = place.is_on_gpu ? std::optional(state.gpu.gpu()) : std::nullopt;
    const std::lock_guard<std::mutex> lock(state.mutex);
    state.plans.insert(made->plan);
  }
}

void destroy_plan(kograd_scatter_plan* plan) {
  Runtime& state = runtime();
  const std::lock_guard<std::mutex> lock(state.mutex);
  if (state.plans.erase(plan) != 0 && !(plan->gpu && state.is_inherited)) {
    delete plan;
  }
}

void release_contexts(const char* op) {
  Runtime& state = runtime();
  {
    const std::lock_guard<std::mutex> lock(state.mutex);
    if (state.stage != Runtime::Stage::running) {
      return;
    }
  }
  const ActiveCall active(op, {});
  state.clear_contexts();
}

Summation summation() { return runtime().summation; }

void set_summation(const Summation summation) { runtime().summation = summation; }

int thread_count(const char* op) {
  const ActiveCall active(op, {});
  return usable_threads();
}

void set_thread_count(const char* op, const int count) {
  Runtime& state = runtime();
  const std::lock_guard<std::mutex> lock(state.mutex);
  if (Kokkos::is_initialized() && count > state.pool.size()) {
    refuse(op, "count is " + std::to_string(count) + ", but Kokkos has started with " +
                   std::to_string(state.pool.size()) + " threads; set it before the first call");
  }
  state.threads = count;
}

}  // namespace kograd::impl::capi
