/// \file
/// From Python objects to the arguments of the C interface, and from its status to exceptions.
#pragma once

#include <kograd/kograd.h>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <unistd.h>

#include <cstdint>
#include <vector>

namespace kograd::python {

namespace nb = nanobind;

/// A DLTensor over None, over what nanobind can import (DLPack or the buffer protocol), or over a
/// tuple (owner, address, shape, strides in bytes, type code, bytes, device type, device).
class Array {
 public:
  explicit Array(nb::handle object);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  /// Null for None.
  const DLTensor* get() const { return is_given_ ? &tensor_ : nullptr; }

 private:
  void read_tuple(const nb::tuple& fields);

  bool is_given_;
  DLTensor tensor_{};
  nb::ndarray<nb::ro> imported_;
  std::vector<std::int64_t> shape_and_strides_;
};

/// A Python integer; one beyond 64 bits becomes the nearest that has a negative, and so stays out
/// of any range.
std::int64_t clamped(nb::handle integer);

std::vector<std::int64_t> clamped_all(nb::handle integers);

[[noreturn]] void raise(kograd_status status);

/// Calls `function` without the GIL, and raises what it reports.
template <class... Parameters, class... Arguments>
void call(kograd_status (*function)(Parameters...), const Arguments... arguments) {
  PyThreadState* const thread = PyEval_SaveThread();
  const kograd_status status = function(arguments...);
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // Before 3.14, Python ends a daemon thread here at exit, by an unwinding that nanobind's frames
    // would turn into an abort. The thread waits for the end of the process instead.
    while (true) {
      pause();
    }
  }
  if (status != KOGRAD_OK) {
    raise(status);
  }
}

}  // namespace kograd::python
