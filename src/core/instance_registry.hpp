/// \file
/// The Resources that the library keeps for bare execution space instances.
#pragma once

#include "core/resources.hpp"
#include "primitives/queue.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace kograd::impl {

/// Kokkos does not say when an instance is gone, so the one that was used longest ago is dropped. A
/// program that takes turns with more instances than this allocates at every call, unless it uses
/// Contexts.
inline constexpr std::size_t max_kept_instances = 64;

/// One for all spaces, as `Kokkos::push_finalize_hook` has no lock of its own.
inline std::mutex registry_mutex;

template <class ExecSpace>
class InstanceRegistry {
 public:
  /// It is never destroyed, since `Kokkos::finalize` may run in an exit handler.
  static InstanceRegistry& get() {
    static auto* const registry = new InstanceRegistry;
    return *registry;
  }

  std::shared_ptr<Resources<ExecSpace>> find_or_add(const ExecSpace& space) {
    const std::lock_guard<std::mutex> lock(registry_mutex);
    const Queue queue = queue_of(space);
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [&](const Entry& entry) { return entry.first == queue; });
    if (found != entries_.rend()) {
      std::rotate(found.base() - 1, found.base(), entries_.end());
      return entries_.back().second;
    }
    auto resources = std::make_shared<Resources<ExecSpace>>();
    // A call from a later finalize hook keeps nothing, as nobody would free it.
    if (!is_closed_) {
      keep({queue, resources});
    }
    return resources;
  }

  void clear() {
    const std::lock_guard<std::mutex> lock(registry_mutex);
    entries_ = std::vector<Entry>();
  }

 private:
  using Queue = decltype(queue_of(std::declval<ExecSpace>()));
  using Entry = std::pair<Queue, std::shared_ptr<Resources<ExecSpace>>>;

  void keep(Entry entry) {
    if (!has_finalize_hook_) {
      Kokkos::push_finalize_hook([this] {
        is_closed_ = true;
        clear();
      });
      has_finalize_hook_ = true;
    }
    if (entries_.size() == max_kept_instances) {
      entries_.erase(entries_.begin());
    }
    entries_.push_back(std::move(entry));
  }

  std::vector<Entry> entries_;  ///< The one used last comes last.
  bool has_finalize_hook_ = false;
  bool is_closed_ = false;
};

}  // namespace kograd::impl
