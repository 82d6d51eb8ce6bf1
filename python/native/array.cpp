#include "array.hpp"

#include <algorithm>
#include <cstring>

namespace kograd::python {

Array::Array(const nb::handle object) : is_given_(!object.is_none()) {
  if (!is_given_) {
    return;
  }
  if (nb::isinstance<nb::tuple>(object)) {
    read_tuple(nb::borrow<nb::tuple>(object));
    return;
  }
  if (!nb::try_cast(object, imported_, /*convert=*/false)) {
    throw nb::type_error("kograd: an array offers neither DLPack nor a buffer of numbers");
  }
  const int device[] = {imported_.device_type(), imported_.device_id()};
  static_assert(sizeof device == sizeof tensor_.device);
  std::memcpy(&tensor_.device, device, sizeof device);
  tensor_.data = const_cast<void*>(imported_.data());
  tensor_.ndim = static_cast<int>(imported_.ndim());
  tensor_.dtype = {imported_.dtype().code, imported_.dtype().bits, imported_.dtype().lanes};
  tensor_.shape = const_cast<std::int64_t*>(imported_.shape_ptr());
  tensor_.strides = const_cast<std::int64_t*>(imported_.stride_ptr());
}

void Array::read_tuple(const nb::tuple& fields) {
  const auto shape = nb::cast<nb::tuple>(fields[2]);
  const auto strides = nb::cast<nb::tuple>(fields[3]);
  const auto bytes = nb::cast<int>(fields[5]);
  const std::size_t rank = shape.size();
  shape_and_strides_.resize(2 * rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto extent = nb::cast<std::int64_t>(shape[axis]);
    const auto stride = nb::cast<std::int64_t>(strides[axis]);
    if (extent > 1 && stride % bytes != 0) {
      throw nb::value_error("kograd: a stride is no multiple of the size of an element");
    }
    shape_and_strides_[axis] = extent;
    shape_and_strides_[rank + axis] = stride / bytes;
  }
  tensor_.data = PyLong_AsVoidPtr(nb::cast<nb::int_>(fields[1]).ptr());
  tensor_.device = {static_cast<DLDeviceType>(nb::cast<int>(fields[6])), nb::cast<int>(fields[7])};
  tensor_.ndim = static_cast<int>(rank);
  tensor_.dtype = {nb::cast<std::uint8_t>(fields[4]), static_cast<std::uint8_t>(8 * bytes), 1};
  tensor_.shape = shape_and_strides_.data();
  tensor_.strides = shape_and_strides_.data() + rank;
}

std::int64_t clamped(const nb::handle integer) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
  return overflow != 0 ? overflow * INT64_MAX : std::max(value, -INT64_MAX);
}

std::vector<std::int64_t> clamped_all(const nb::handle integers) {
  std::vector<std::int64_t> values;
  for (const nb::handle integer : integers) {
    values.push_back(clamped(integer));
  }
  return values;
}

void raise(const kograd_status status) {
  PyObject* type = PyExc_RuntimeError;
  if (status == KOGRAD_ERROR_VALUE || status == KOGRAD_ERROR_DEVICE) {
    type = PyExc_ValueError;
  } else if (status == KOGRAD_ERROR_TYPE) {
    type = PyExc_TypeError;
  } else if (status == KOGRAD_ERROR_INDEX) {
    type = PyExc_IndexError;
  } else if (status == KOGRAD_ERROR_MEMORY) {
    type = PyExc_MemoryError;
  }
  PyErr_SetString(type, kograd_last_error());
  throw nb::python_error();
}

}  // namespace kograd::python
