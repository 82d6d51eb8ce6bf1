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

/// Says how to read the arrays of `type` and its subclasses. The first way that works is taken:
///
/// 1. `exchange_api`, the capsule of DLPack's C exchange API, unless it is None.
/// 2. The array's own DLPack or buffer, if `is_importable`.
/// 3. What `describe(array)` returns: a DLPack capsule, or a tuple (address, shape, strides in
///    bytes, type code, bytes, device type, device).
void add_array_type(nb::handle type, nb::handle exchange_api, bool is_importable,
                    nb::handle describe);

/// A DLTensor over None, or over an array of a type that was added. The array must outlive it.
class Array {
 public:
  explicit Array(nb::handle object);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  /// Null for None.
  const DLTensor* get() const { return is_given_ ? &tensor_ : nullptr; }

 private:
  bool import_from(nb::handle object);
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
