/// \file
/// What an operator holds from its entry to its return.
#pragma once

#include "core/index_error_sink.hpp"

#include <kograd/context.hpp>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

namespace kograd::impl {

/// Opens the profiling region `op` and keeps other threads off the Context's workspace.
template <class ExecSpace>
class Call {
 public:
  /// `op` must be a literal.
  Call(const Context<ExecSpace>& context, const char* op);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const ExecSpace& space() const { return space_; }

  /// Uninitialised memory, aligned to 64 bytes, valid for the kernels queued before the next
  /// request. Waits for the device only if the workspace has to grow.
  std::byte* workspace(std::size_t bytes);

  /// A second workspace, for what outlives several requests for the first.
  std::byte* staging(std::size_t bytes);

  /// Room for `constant_bytes` in the memory of the space, aligned to 64. It never moves.
  static constexpr std::size_t constant_bytes = 64;
  std::byte* constants();

  Summation summation() const;
  bool defers_index_errors() const;

  /// See `limit_threads`.
  std::optional<int> thread_limit() const;

  /// Returns where the kernels of this call report indices that are out of range for `extent`. If
  /// several sinks get an error, that of the first one is reported.
  IndexErrorSink index_errors(std::int64_t extent);

  /// Waits, and says whether a kernel has met a bad index. If none has, the call launches no more.
  bool wait_for_index_errors();

  /// Waits, and throws if a kernel reported a bad index. It does nothing if the Context defers such
  /// errors.
  void report_index_errors();

 private:
  const ExecSpace& space_;
  Resources<ExecSpace>& resources_;
  const char* op_;
  bool is_found_sound_ = false;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace kograd::impl
