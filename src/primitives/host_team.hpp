/// \file
/// The threads and the workspace of a call, for code that includes no Kokkos.
#pragma once

#include "core/rehearsal.hpp"
#include "primitives/scalar.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::cpu {

/// What the regimes need from a Call on a host execution space.
class Host {
 public:
  using Task = void (*)(const void* closure, int worker);

  virtual int concurrency() const = 0;

  /// Runs `task` for workers 0 to `workers` - 1, and returns when all are done.
  virtual void launch(const char* label, int workers, Task task, const void* closure) const = 0;

  virtual std::byte* workspace(std::size_t bytes) = 0;

 protected:
  ~Host() = default;
};

/// Some threads of a Host, or just the calling thread.
class Team {
 public:
  Team() = default;

  /// As many threads as `elements` keep busy.
  Team(const Host& host, const std::int64_t elements, const std::int64_t elements_per_thread)
      : size_(static_cast<int>(
            clamp<std::int64_t>(elements / elements_per_thread, 1, host.concurrency()))),
        host_(&host) {}

  int size() const { return size_; }

  Team at_most(const std::int64_t workers) const {
    Team fewer = *this;
    fewer.size_ = static_cast<int>(clamp<std::int64_t>(workers, 1, size_));
    return fewer;
  }

  /// Whether `items` of equal cost keep at least 80% of the team busy.
  bool is_filled_by(const std::int64_t items) const {
    return 5 * items >= 4 * ceil_div(items, size_) * size_;
  }

  /// Calls `visit(item, worker)` for items 0 to `items` - 1. Workers take stretches of items as
  /// they become free, so a slow core delays nobody.
  template <class Visit>
  void for_each(const char* label, const std::int64_t items, const Visit& visit) const {
    if (is_rehearsing) {
      return;
    }
    constexpr std::int64_t stretches_per_worker = 16;
    const std::int64_t stretch = ceil_div(items, stretches_per_worker * size_);
    std::atomic<std::int64_t> next{0};
    const auto work = [&](const int worker) {
      for (std::int64_t item = next.fetch_add(stretch); item < items;
           item = next.fetch_add(stretch)) {
        for (const std::int64_t end = min(item + stretch, items); item < end; ++item) {
          visit(item, worker);
        }
      }
    };
    if (host_ == nullptr || (items == 1 && size_ > 1)) {
      for (std::int64_t item = 0; item < items; ++item) {
        visit(item, 0);
      }
      return;
    }
    host_->launch(
        label, at_most(items).size_,
        [](const void* closure, const int worker) {
          (*static_cast<decltype(&work)>(closure))(worker);
        },
        &work);
  }

 private:
  int size_ = 1;
  const Host* host_ = nullptr;
};

/// Rows, or steps along a row, from `first` to `first + count - 1`.
struct Range {
  std::int64_t first;
  std::int64_t count;

  std::int64_t end() const { return first + count; }
  std::int64_t parts(const std::int64_t length) const { return ceil_div(count, length); }

  /// Part `number` of those of `length`; the last may be shorter.
  Range part(const std::int64_t number, const std::int64_t length) const {
    return {first + number * length, min(length, count - number * length)};
  }
};

/// Calls `visit(part)` for the parts of `range`, in order.
template <class Visit>
void for_each_part(const Range range, const std::int64_t length, const Visit& visit) {
  for (std::int64_t first = range.first; first < range.end(); first += length) {
    visit(Range{first, min(length, range.end() - first)});
  }
}

constexpr std::int64_t round_up(const std::int64_t count, const std::int64_t unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace kograd::impl::cpu
