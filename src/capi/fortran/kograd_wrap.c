/// \file
/// kograd_wrap of the Fortran module: from Fortran's array descriptor to DLPack's.
/// ISO_Fortran_binding.h must be that of the Fortran compiler.
#include <kograd/kograd.h>

#include <ISO_Fortran_binding.h>

enum { max_axes = KOGRAD_MAX_RANK + 1, bool_code = 6 };

/// type(kograd_tensor)
typedef struct {
  DLTensor tensor;
  int64_t extents[max_axes];
  int64_t strides[max_axes];
} described_array;

/// The operators refuse the opaque code, which stands for any other type.
static int code_of(const CFI_type_t type) {
  if (type == CFI_type_float || type == CFI_type_double) {
    return kDLFloat;
  }
  if (type == CFI_type_float_Complex || type == CFI_type_double_Complex) {
    return kDLComplex;
  }
  if (type == CFI_type_int8_t || type == CFI_type_int16_t || type == CFI_type_int32_t ||
      type == CFI_type_int64_t) {
    return kDLInt;
  }
  return type == CFI_type_Bool ? bool_code : kDLOpaqueHandle;
}

void kograd_wrap(described_array* described, const CFI_cdesc_t* array) {
  const int64_t bytes = array->elem_len > 0 ? (int64_t)array->elem_len : 1;
  const DLTensor tensor = {.data = array->base_addr,
                           .device = {kDLCPU, 0},
                           .ndim = array->rank,
                           .dtype = {(uint8_t)code_of(array->type), (uint8_t)(8 * bytes), 1},
                           .shape = described->extents,
                           .strides = described->strides};
  described->tensor = tensor;
  for (int axis = 0; axis < array->rank && axis < max_axes; ++axis) {
    described->extents[axis] = array->dim[axis].extent;
    described->strides[axis] = array->dim[axis].sm / bytes;
    // As for a complex component of a derived type. The operators refuse a null address.
    if (array->dim[axis].sm % bytes != 0) {
      described->tensor.data = NULL;
    }
  }
}
