/// \file
/// From exceptions to the status and the message of the C interface.
#pragma once

#include <kograd/kograd.h>

#include <stdexcept>
#include <string>

namespace kograd::impl::capi {

/// An error that C++ callers meet at compile time, or never, and so has no standard exception.
class Failure : public std::runtime_error {
 public:
  Failure(const kograd_status status, const char* op, const std::string& cause)
      : std::runtime_error(op + (": " + cause)), status_(status) {}

  kograd_status status() const { return status_; }

 private:
  kograd_status status_;
};

/// The status of the exception that is being handled. Keeps its message for kograd_last_error.
kograd_status report_current_exception() noexcept;

template <class Body>
kograd_status guarded(const Body& body) noexcept {
  try {
    body();
    return KOGRAD_OK;
  } catch (...) {
    return report_current_exception();
  }
}

}  // namespace kograd::impl::capi
