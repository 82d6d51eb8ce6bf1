/// \file
/// The Contexts of the C interface on the CPU.
#pragma once

#include "capi/dispatch.hpp"

#include <kograd/context.hpp>

#include <list>
#include <mutex>
#include <optional>
#include <variant>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace kograd::impl::capi {

/// Stands for a space that Kokkos lacks.
struct NoSpace {};

#ifdef KOKKOS_ENABLE_SERIAL
using SerialSpace = Kokkos::Serial;
#else
using SerialSpace = NoSpace;
#endif

#ifdef KOKKOS_ENABLE_OPENMP
using PoolSpace = Kokkos::OpenMP;
/// A region of one thread counts, as it does for Kokkos, which aborts over a launch inside it.
inline bool is_in_parallel_region() { return omp_get_level() > 0; }
#else
using PoolSpace = NoSpace;
inline bool is_in_parallel_region() { return false; }
#endif

/// A space that is not in this build.
template <class Space, bool = is_compiled_space<Space>>
struct SerialContexts {
  void run(const Request& /*request*/) {}
  void clear() {}
  std::mutex mutex;
};

/// Calls on one thread each, any number at a time. Each borrows a Context.
template <class Space>
struct SerialContexts<Space, true> {
  void run(const Request& request) {
    Loan loan(*this);
    std::visit(Dispatch<Space>{loan.context.front()}, request);
  }

  void clear() {
    const std::lock_guard<std::mutex> lock(mutex);
    spare_.clear();
  }

  std::mutex mutex;

 private:
  struct Loan {
    explicit Loan(SerialContexts& from) : lender(from) {
      const std::lock_guard<std::mutex> lock(lender.mutex);
      if (lender.spare_.empty()) {
        limit_threads(context.emplace_back(new_instance()), 1);
      } else {
        context.splice(context.end(), lender.spare_, lender.spare_.begin());
      }
    }

    ~Loan() {
      const std::lock_guard<std::mutex> lock(lender.mutex);
      lender.spare_.splice(lender.spare_.begin(), context);
    }

    SerialContexts& lender;
    std::list<Context<Space>> context;
  };

  /// Kokkos 4 runs the kernels of one instance one after another.
  static Space new_instance() {
#if KOKKOS_VERSION >= 40000
    return Kokkos::Experimental::partition_space(Space(), 1).front();
#else
    return {};
#endif
  }

  std::list<Context<Space>> spare_;
};

template <class Space, bool = is_compiled_space<Space>>
struct PoolContext {
  static int size() { return 1; }
  static bool is_open_to_this_thread() { return false; }
  void run(const Request& /*request*/, int /*threads*/) {}
  void clear() {}
};

/// Calls on the pool of threads, one at a time.
template <class Space>
struct PoolContext<Space, true> {
  static int size() { return Space().concurrency(); }

  static bool is_open_to_this_thread() {
#if KOKKOS_VERSION >= 40000
    return !is_in_parallel_region();
#else
    // Kokkos 3 says `in_parallel` of all threads but the one that started it.
    return !is_in_parallel_region() && !Space::in_parallel();
#endif
  }

  void run(const Request& request, const int threads) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!context_) {
      context_.emplace(Space());
    }
    limit_threads(*context_, threads);
    std::visit(Dispatch<Space>{*context_}, request);
  }

  void clear() {
    const std::lock_guard<std::mutex> lock(mutex_);
    context_.reset();
  }

 private:
  std::mutex mutex_;
  std::optional<Context<Space>> context_;
};

}  // namespace kograd::impl::capi
