/// \file
/// The threads and the workspace of a call, for code that includes no Kokkos.
#pragma once

#include "primitives/scalar.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::cpu {

/// What the CPU regimes need from a Call on a host execution space.
class Host {
 public:
  using Task = void (*)(const void* closure, int worker);

  virtual int concurrency() const = 0;

  /// Runs `task` for workers 0 to `workers` - 1, and returns when all are done.
  virtual void launch(const char* label, int workers, Task task, const void* closure) const = 0;

  virtual std::byte* workspace(std::size_t bytes) = 0;

  /// While this is set, `ThreadGroup::for_each` visits nothing. Steps that touch tensors and
  /// workspace only in there then do no more than ask for their workspace.
  bool is_dry_run = false;

 protected:
  ~Host() = default;
};

/// The numbers from `first` to `first + count - 1`.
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

/// Hands out items in batches. A worker begins with a share of its own, the same in every call,
/// which its cache or its memory controller may hold already. Then it steals from the other shares,
/// so a slow core delays nobody.
class WorkStealingQueue {
 public:
  WorkStealingQueue(const std::int64_t items, const int workers)
      : shares_(min(workers, max_shares)),
        batch_size_(ceil_div(items, batches_per_worker * workers)) {
    for (int number = 0; number < shares_; ++number) {
      const auto start = [&](const int n) {
        return items / shares_ * n + min<std::int64_t>(n, items % shares_);
      };
      of_[number].next.store(start(number), std::memory_order_relaxed);
      of_[number].end = start(number + 1);
    }
  }

  /// The next batch for `worker`, or an empty one. `emptied` starts at 0, and counts the shares
  /// that it has found empty.
  Range next_batch(const int worker, int& emptied) {
    for (; emptied < shares_; ++emptied) {
      Share& share = of_[(worker + emptied) % shares_];
      if (share.next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t first = share.next.fetch_add(batch_size_, std::memory_order_relaxed);
        if (first < share.end) {
          return {first, min(batch_size_, share.end - first)};
        }
      }
    }
    return {0, 0};
  }

 private:
  static constexpr int max_shares = 64;  ///< With more workers, several begin in one share.
  static constexpr std::int64_t batches_per_worker = 16;

  /// Processors fetch cache lines in pairs.
  struct alignas(128) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  Share of_[max_shares];
  int shares_;
  std::int64_t batch_size_;
};

/// Some threads of a Host, or just the calling thread.
class ThreadGroup {
 public:
  ThreadGroup() = default;

  /// Takes one thread for every `elements_per_thread`, up to all that the host has.
  ThreadGroup(const Host& host, const std::int64_t elements, const std::int64_t elements_per_thread)
      : size_(static_cast<int>(
            clamp<std::int64_t>(elements / elements_per_thread, 1, host.concurrency()))),
        host_(&host) {}

  int size() const { return size_; }
  bool is_dry_run() const { return host_ != nullptr && host_->is_dry_run; }

  ThreadGroup at_most(const std::int64_t workers) const {
    ThreadGroup fewer = *this;
    fewer.size_ = static_cast<int>(clamp<std::int64_t>(workers, 1, size_));
    return fewer;
  }

  /// Whether `items` of equal cost keep at least 80% of the threads busy.
  bool is_filled_by(const std::int64_t items) const {
    return 5 * items >= 4 * ceil_div(items, size_) * size_;
  }

  /// Calls `visit(item, worker)` for items 0 to `items` - 1.
  template <class Visit>
  void for_each(const char* label, const std::int64_t items, const Visit& visit) const {
    if (is_dry_run()) {
      return;
    }
    if (host_ == nullptr || (items == 1 && size_ > 1)) {
      for (std::int64_t item = 0; item < items; ++item) {
        visit(item, 0);
      }
      return;
    }
    const int workers = at_most(items).size_;
    WorkStealingQueue queue(items, workers);
    const auto work = [&](const int worker) {
      int emptied = 0;
      for (Range batch = queue.next_batch(worker, emptied); batch.count > 0;
           batch = queue.next_batch(worker, emptied)) {
        for (std::int64_t item = batch.first; item < batch.end(); ++item) {
          visit(item, worker);
        }
      }
    };
    host_->launch(
        label, workers,
        [](const void* closure, const int worker) {
          (*static_cast<decltype(&work)>(closure))(worker);
        },
        &work);
  }

 private:
  int size_ = 1;
  const Host* host_ = nullptr;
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
