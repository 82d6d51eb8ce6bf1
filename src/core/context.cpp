/// \file
/// Context and Call, and the resources that they share.
#include "core/call.hpp"
#include "core/error.hpp"
#include "primitives/kokkos_compat.hpp"
#include "primitives/team.hpp"

#include <kograd/context.hpp>
#include <kograd/impl/borrowed_call.hpp>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace kograd {
namespace impl {

template <class ExecSpace>
struct Resources {
  using Memory = typename ExecSpace::memory_space;

  std::mutex mutex;
  Kokkos::View<std::byte*, Memory> workspace;
  Kokkos::View<std::byte*, Memory> staging;
  Kokkos::View<std::byte*, Memory> constants;
  Kokkos::View<IndexErrorRecord, Memory> error;
  /// The host reads this after a fence, so a call without an error copies nothing back.
  Kokkos::View<int, HostVisibleSpace<ExecSpace>> error_raised;
  std::uint64_t checked_calls = 0;
  Summation summation = Summation::repeatable;
  bool defer_index_errors = false;
  bool teams_are_prepared = false;

  static void release(const ExecSpace& space, Kokkos::View<std::byte*, Memory>& block) {
    if (block.data() != nullptr) {
      fence(space, "kograd::workspace::release");
      block = {};
    }
  }

  static std::byte* reserve(const ExecSpace& space, Kokkos::View<std::byte*, Memory>& block,
                            const char* label, const std::size_t bytes) {
    if (bytes > block.size()) {
      release(space, block);
      block = Kokkos::View<std::byte*, Memory>(
          Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string(label)), bytes);
    }
    return block.data();
  }

  void clear_error(const ExecSpace& space) {
    const IndexErrorRecord cleared;
    Kokkos::deep_copy(space, error, HostRecord<const IndexErrorRecord>(&cleared));
    fence(space, "kograd::index_error::clear");
    error_raised() = 0;
  }

  bool wait_for_error(const ExecSpace& space) const {
    fence(space, "kograd::index_error::wait");
    return error_raised.data() != nullptr && error_raised() != 0;
  }

  void wait_and_report(const ExecSpace& space) {
    if (wait_for_error(space)) {
      IndexErrorRecord record;
      Kokkos::deep_copy(space, HostRecord<IndexErrorRecord>(&record), error);
      clear_error(space);
      record.raise();
    }
  }

 private:
  template <class Record>
  using HostRecord = Kokkos::View<Record, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
};

namespace {

void require_initialized() {
  if (!Kokkos::is_initialized()) {
    throw std::logic_error("kograd: called before Kokkos::initialize or after Kokkos::finalize");
  }
}

/// The resources of the bare instances of one execution space.
template <class ExecSpace>
class InstanceRegistry {
 public:
  static InstanceRegistry& get() {
    static InstanceRegistry registry;
    return registry;
  }

  std::shared_ptr<Resources<ExecSpace>> find_or_add(const ExecSpace& space) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const Key key = queue_of(space);
    for (const auto& [known, resources] : entries_) {
      if (known == key) {
        return resources;
      }
    }
    if (!std::exchange(has_finalize_hook_, true)) {
      Kokkos::push_finalize_hook([] { get().clear(); });
    }
    return entries_.emplace_back(key, std::make_shared<Resources<ExecSpace>>()).second;
  }

  /// Needs no fence: Kokkos waits for the device before it frees device memory.
  void clear() {
    const std::lock_guard<std::mutex> lock(mutex_);
    entries_.clear();
  }

 private:
  using Key = decltype(queue_of(std::declval<ExecSpace>()));

  std::mutex mutex_;
  std::vector<std::pair<Key, std::shared_ptr<Resources<ExecSpace>>>> entries_;
  bool has_finalize_hook_ = false;
};

}  // namespace

template <class ExecSpace>
Context<ExecSpace> context_of_instance(const ExecSpace& space) {
  require_initialized();
  return {space, InstanceRegistry<ExecSpace>::get().find_or_add(space)};
}

template <class ExecSpace>
Call<ExecSpace>::Call(const Context<ExecSpace>& context, const char* op)
    : space_(context.space_), resources_(*context.resources_), op_(op), lock_(resources_.mutex) {
  require_initialized();
  if constexpr (!runs_on_host<ExecSpace>) {
    if (!std::exchange(resources_.teams_are_prepared, true)) {
      Teams<ExecSpace>::prepare(space_);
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
  return resources_.reserve(space_, resources_.workspace, "kograd::workspace", bytes);
}

template <class ExecSpace>
std::byte* Call<ExecSpace>::staging(const std::size_t bytes) {
  return resources_.reserve(space_, resources_.staging, "kograd::workspace::staging", bytes);
}

template <class ExecSpace>
std::byte* Call<ExecSpace>::constants() {
  return resources_.reserve(space_, resources_.constants, "kograd::constants", constant_bytes);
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
IndexErrorSink Call<ExecSpace>::index_errors(const std::int64_t extent) {
  if (resources_.error.data() == nullptr) {
    resources_.error_raised = decltype(resources_.error_raised)(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, "kograd::index_error::raised"));
    resources_.error = decltype(resources_.error)(
        Kokkos::view_alloc(space_, Kokkos::WithoutInitializing, "kograd::index_error::record"));
    resources_.clear_error(space_);
  }
  return {resources_.error.data(), resources_.error_raised.data(), resources_.checked_calls++, op_,
          extent};
}

template <class ExecSpace>
bool Call<ExecSpace>::wait_for_index_errors() {
  is_found_sound_ = !resources_.wait_for_error(space_);
  return !is_found_sound_;
}

template <class ExecSpace>
void Call<ExecSpace>::report_index_errors() {
  if (!resources_.defer_index_errors && !is_found_sound_) {
    resources_.wait_and_report(space_);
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
  resources_->wait_and_report(space_);
}

template <class ExecSpace>
std::size_t Context<ExecSpace>::workspace_bytes() const {
  return resources_->workspace.size() + resources_->staging.size();
}

template <class ExecSpace>
void Context<ExecSpace>::release_workspace() const {
  resources_->release(space_, resources_->workspace);
  resources_->release(space_, resources_->staging);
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
  template Context<Space> impl::context_of_instance(const Space&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd
