#include "array.hpp"

#include <algorithm>
#include <cstring>

namespace kograd::python {
namespace {

using ReadTensor = int (*)(void* object, DLTensor* tensor);

/// The start of DLPackExchangeAPI in major version 1, which older headers of DLPack lack.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* previous_api;
  void (*functions_of_managed_tensors[3])();
  ReadTensor read_tensor;
};

/// The handles are never released, as a call may come while Python shuts down.
struct ArrayType {
  nb::handle type;
  ReadTensor read_tensor;
  bool is_importable;
  nb::handle describe;
};

/// Only a thread that holds the GIL uses this.
std::vector<ArrayType>& array_types() {
  static auto* const types = new std::vector<ArrayType>();
  return *types;
}

ArrayType type_of(const nb::handle object) {
  for (const ArrayType& known : array_types()) {
    if (PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(known.type.ptr())) != 0) {
      return known;
    }
  }
  throw nb::type_error("kograd: an array is of no library that kograd knows");
}

}  // namespace

void add_array_type(const nb::handle type, const nb::handle exchange_api, const bool is_importable,
                    const nb::handle describe) {
  constexpr const char* name = "dlpack_exchange_api";
  ReadTensor read_tensor = nullptr;
  if (PyCapsule_IsValid(exchange_api.ptr(), name) != 0) {
    const auto* api = static_cast<ExchangeApi*>(PyCapsule_GetPointer(exchange_api.ptr(), name));
    read_tensor = api->major_version == 1 ? api->read_tensor : nullptr;
  }
  array_types().push_back({type.inc_ref(), read_tensor, is_importable, describe.inc_ref()});
}

Array::Array(const nb::handle object) : is_given_(!object.is_none()) {
  if (!is_given_) {
    return;
  }
  const ArrayType type = type_of(object);
  if (type.read_tensor != nullptr) {
    if (type.read_tensor(object.ptr(), &tensor_) != 0) {
      throw nb::python_error();
    }
    return;
  }
  if (type.is_importable && import_from(object)) {
    return;
  }
  const nb::object described = type.describe(object);
  if (nb::isinstance<nb::tuple>(described)) {
    read_tuple(nb::borrow<nb::tuple>(described));
  } else if (!import_from(described)) {
    throw nb::type_error("kograd: an array offers neither DLPack nor a buffer of numbers");
  }
}

bool Array::import_from(const nb::handle object) {
  if (!nb::try_cast(object, imported_, /*convert=*/false)) {
    return false;
  }
  const int device[] = {imported_.device_type(), imported_.device_id()};
  static_assert(sizeof device == sizeof tensor_.device);
  std::memcpy(&tensor_.device, device, sizeof device);
  tensor_.data = const_cast<void*>(imported_.data());
  tensor_.ndim = static_cast<int>(imported_.ndim());
  tensor_.dtype = {imported_.dtype().code, imported_.dtype().bits, imported_.dtype().lanes};
  tensor_.shape = const_cast<std::int64_t*>(imported_.shape_ptr());
  tensor_.strides = const_cast<std::int64_t*>(imported_.stride_ptr());
  return true;
}

void Array::read_tuple(const nb::tuple& fields) {
  const auto shape = nb::cast<nb::tuple>(fields[1]);
  const auto strides = nb::cast<nb::tuple>(fields[2]);
  const auto bytes = nb::cast<int>(fields[4]);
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
  tensor_.data = PyLong_AsVoidPtr(nb::cast<nb::int_>(fields[0]).ptr());
  tensor_.device = {static_cast<DLDeviceType>(nb::cast<int>(fields[5])), nb::cast<int>(fields[6])};
  tensor_.ndim = static_cast<int>(rank);
  tensor_.dtype = {nb::cast<std::uint8_t>(fields[3]), static_cast<std::uint8_t>(8 * bytes), 1};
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
