/// \file
/// The functions of the C interface that are no operators.
#include "capi/runtime.hpp"
#include "capi/status.hpp"
#include "core/error.hpp"

#include <kograd/config.hpp>

#include <string>

namespace capi = kograd::impl::capi;
using kograd::impl::refuse;

namespace {

/// OpenMP ends the process if it cannot start a thread, so a count that no machine has is refused.
constexpr int max_threads = 4096;

}  // namespace

int kograd_version() { return KOGRAD_VERSION; }

kograd_status kograd_set_summation(const int summation) {
  return capi::guarded([&] {
    if (summation < KOGRAD_SUMMATION_REPEATABLE || summation > KOGRAD_SUMMATION_FASTEST) {
      refuse("kograd::set_summation",
             std::to_string(summation) + " is not repeatable, portable or fastest");
    }
    capi::set_summation(static_cast<kograd::Summation>(summation));
  });
}

int kograd_get_summation() { return static_cast<int>(capi::summation()); }

kograd_status kograd_set_num_threads(const int count) {
  constexpr const char* op = "kograd::set_num_threads";
  return capi::guarded([&] {
    if (count < 1 || count > max_threads) {
      refuse(op, "count is " + std::to_string(count) + ", not 1 to " + std::to_string(max_threads));
    }
    capi::set_thread_count(op, count);
  });
}

kograd_status kograd_get_num_threads(int* count) {
  constexpr const char* op = "kograd::get_num_threads";
  return capi::guarded([&] {
    if (count == nullptr) {
      refuse(op, "count is null");
    }
    *count = capi::thread_count(op);
  });
}

kograd_status kograd_release_workspace() {
  return capi::guarded([] { capi::release_contexts("kograd::release_workspace"); });
}
