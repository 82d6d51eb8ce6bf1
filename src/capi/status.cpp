#include "capi/status.hpp"

#include <cstdio>
#include <cstring>
#include <new>

namespace kograd::impl::capi {
namespace {

/// A fixed buffer, so that reporting needs no memory and works during exit.
thread_local char last_error[1024];

kograd_status report(const kograd_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace

kograd_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const Failure& error) {
    return report(error.status(), error.what());
  } catch (const std::invalid_argument& error) {
    return report(KOGRAD_ERROR_VALUE, error.what());
  } catch (const std::out_of_range& error) {
    return report(KOGRAD_ERROR_INDEX, error.what());
  } catch (const std::bad_alloc&) {
    return report(KOGRAD_ERROR_MEMORY, "kograd: out of memory");
  } catch (const std::length_error&) {
    return report(KOGRAD_ERROR_MEMORY, "kograd: a list is longer than memory can hold");
  } catch (const std::exception& error) {
    // Kokkos 3.4 to 4.6 throw a plain runtime_error for an allocation that fails.
    const bool lacks_memory = std::strstr(error.what(), "failed to allocate") != nullptr;
    return report(lacks_memory ? KOGRAD_ERROR_MEMORY : KOGRAD_ERROR_RUNTIME, error.what());
  } catch (...) {
    return report(KOGRAD_ERROR_RUNTIME, "kograd: an exception of unknown type");
  }
}

}  // namespace kograd::impl::capi

const char* kograd_last_error() { return kograd::impl::capi::last_error; }
