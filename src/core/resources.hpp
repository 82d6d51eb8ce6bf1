/// \file
/// What the copies of a Context share, and what the library keeps for a bare instance.
#pragma once

#include "core/index_error.hpp"
#include "core/space_memory.hpp"
#include "primitives/kokkos_compat.hpp"

#include <kograd/summation.hpp>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

namespace kograd::impl {

/// Memory that grows to the largest request.
template <class ExecSpace>
class GrowingBlock {
 public:
  explicit GrowingBlock(const char* label) : label_(label) {}

  std::size_t bytes() const { return bytes_; }

  /// Growing loses the contents. If it throws, the block is empty.
  std::byte* reserve(const ExecSpace& space, const std::size_t bytes) {
    if (bytes > bytes_) {
      release(space);
      allocation_ = allocate_for(space, label_, bytes);
      bytes_ = bytes;
    }
    return allocation_.get();
  }

  void release(const ExecSpace& space) {
    if (allocation_) {
      fence(space, "kograd::workspace::release");
      allocation_.reset();
      bytes_ = 0;
    }
  }

 private:
  const char* label_;
  Allocation allocation_;
  std::size_t bytes_ = 0;
};

/// The record in which kernels leave a bad index, and the host's side of it.
template <class ExecSpace>
class IndexErrorMailbox {
 public:
  /// Allocates, the first time.
  void open(const ExecSpace& space) {
    if (!record_) {
      raised_ = allocate_for<ExecSpace, HostVisibleSpace<ExecSpace>>(
          space, "kograd::index_error::raised", sizeof(int));
      *raised() = 0;
      record_ = allocate_for(space, "kograd::index_error::record", sizeof(IndexErrorRecord));
      clear(space);
    }
  }

  IndexErrorRecord* record() const { return reinterpret_cast<IndexErrorRecord*>(record_.get()); }

  /// The host reads this after a fence, so a call without an error copies nothing back.
  int* raised() const { return reinterpret_cast<int*>(raised_.get()); }

  bool wait_for_error(const ExecSpace& space) const {
    fence(space, "kograd::index_error::wait");
    return raised_ && *raised() != 0;
  }

  void wait_and_report(const ExecSpace& space) {
    if (wait_for_error(space)) {
      IndexErrorRecord error;
      copy_and_wait<Kokkos::HostSpace, Memory>(space, "kograd::index_error::read", &error, record(),
                                               sizeof(error));
      clear(space);
      error.raise();
    }
  }

 private:
  using Memory = typename ExecSpace::memory_space;

  void clear(const ExecSpace& space) {
    const IndexErrorRecord cleared;
    copy_and_wait<Memory, Kokkos::HostSpace>(space, "kograd::index_error::clear", record(),
                                             &cleared, sizeof(cleared));
    *raised() = 0;
  }

  Allocation record_;
  Allocation raised_;
};

template <class ExecSpace>
struct Resources {
  std::mutex mutex;  ///< Held by a Call.
  GrowingBlock<ExecSpace> workspace{"kograd::workspace"};
  GrowingBlock<ExecSpace> staging{"kograd::workspace::staging"};
  GrowingBlock<ExecSpace> constants{"kograd::constants"};
  IndexErrorMailbox<ExecSpace> index_errors;
  std::uint64_t checked_calls = 0;
  std::uint64_t last_thread = 0;  ///< The thread that made the last call on a per-thread stream.
  std::optional<int> thread_limit;
  Summation summation = Summation::repeatable;
  bool defer_index_errors = false;
  bool teams_are_prepared = false;
};

}  // namespace kograd::impl
