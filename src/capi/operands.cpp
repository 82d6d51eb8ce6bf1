#include "capi/operands.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"

#include <kograd/config.hpp>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace kograd::impl::capi {
namespace {

/// kDLBool, which DLPack has had since 0.8.
constexpr int bool_code = 6;

/// A greater `size` of options is taken for one that was never set.
constexpr std::size_t max_options_size = 1024;

struct KnownType {
  int code;
  const char* name;
};

/// In the order of DType.
constexpr KnownType known_types[] = {
    {kDLFloat, "float16"}, {kDLBfloat, "bfloat16"},   {kDLFloat, "float32"},
    {kDLFloat, "float64"}, {kDLInt, "int8"},          {kDLUInt, "uint8"},
    {kDLInt, "int16"},     {kDLUInt, "uint16"},       {kDLInt, "int32"},
    {kDLInt, "int64"},     {kDLComplex, "complex64"}, {kDLComplex, "complex128"},
    {bool_code, "bool"}};

std::string name_of(const DType type) { return known_types[static_cast<int>(type)].name; }

DType type_of(const char* op, const char* name, const DLDataType given) {
  for (int number = 0; number < static_cast<int>(DType::unsupported); ++number) {
    const auto type = static_cast<DType>(number);
    if (given.code == known_types[number].code && given.bits == 8 * size_of(type) &&
        given.lanes == 1) {
      return type;
    }
  }
  const std::string bits = std::to_string(given.bits);
  throw Failure(KOGRAD_ERROR_TYPE, op,
                name + std::string(" has the element type ") +
                    (given.code == kDLUInt && given.lanes == 1
                         ? "uint" + bits
                         : "{code " + std::to_string(given.code) + ", bits " + bits + ", lanes " +
                               std::to_string(given.lanes) + "}") +
                    ", which kograd does not take");
}

/// A C caller's value may be none of the enumerators of this version of DLPack.
int device_type_of(const DLTensor& tensor) {
  int type = 0;
  static_assert(sizeof type == sizeof tensor.device.device_type);
  std::memcpy(&type, &tensor.device.device_type, sizeof type);
  return type;
}

bool is_number(const DLTensor& tensor) {
  return tensor.ndim == 0 && device_type_of(tensor) == kDLCPU;
}

template <class Element>
GivenNumber load(const Tensor& number, const int part) {
  return static_cast<const Element*>(number.data)[part];
}

/// Part 0 is the real one.
GivenNumber part_of(const Tensor& number, const int part) {
  switch (component_of(number.type)) {
    case DType::f16:
      return load<float16>(number, part);
    case DType::bf16:
      return load<bfloat16>(number, part);
    case DType::f32:
      return load<float>(number, part);
    case DType::f64:
      return load<double>(number, part);
    case DType::i8:
      return load<std::int8_t>(number, part);
    case DType::i16:
      return load<std::int16_t>(number, part);
    case DType::u16:
      return load<std::uint16_t>(number, part);
    case DType::i32:
      return load<std::int32_t>(number, part);
    case DType::i64:
      return load<std::int64_t>(number, part);
    default:
      return load<std::uint8_t>(number, part);
  }
}

}  // namespace

Tensor Operands::describe(const char* name, const DLTensor* given) const {
  if (given == nullptr) {
    refuse(op_, name + std::string(" is null"));
  }
  const DType type = type_of(op_, name, given->dtype);
  const int rank = given->ndim;
  if (rank < 0 || rank > max_axes) {
    refuse(op_,
           name + (" has " + std::to_string(rank)) + " axes, not 0 to " + std::to_string(max_rank));
  }
  if (rank > 0 && given->shape == nullptr) {
    refuse(op_, name + std::string(" has a null shape"));
  }
  const void* data =
      given->data == nullptr ? nullptr : static_cast<const char*>(given->data) + given->byte_offset;
  try {
    return given->strides == nullptr
               ? make_tensor(data, type, rank, given->shape)
               : make_tensor(data, type, rank, given->shape, rank, given->strides);
  } catch (const std::invalid_argument& error) {
    // The message starts with the name of the C++ constructor.
    refuse(op_, name + std::string(std::strstr(error.what(), ": ")));
  }
}

void Operands::note_device(const char* name, const int device_type, const int device_id) {
  const auto refuse_device = [&](const std::string& cause) {
    throw Failure(KOGRAD_ERROR_DEVICE, op_, cause);
  };
  const auto on_gpu = [](const char* tensor, const int gpu) {
    return tensor + (" is on GPU " + std::to_string(gpu));
  };
  if (device_type == kDLCPU) {
    on_cpu_ = on_cpu_ != nullptr ? on_cpu_ : name;
  } else if (device_type == kDLCUDAManaged) {
    has_managed_ = true;
  } else if (device_type == kDLCUDA && on_gpu_ == nullptr) {
    on_gpu_ = name;
    gpu_ = device_id;
  } else if (device_type == kDLCUDA && device_id != gpu_) {
    refuse_device(on_gpu(on_gpu_, gpu_) + ", but " + on_gpu(name, device_id));
  } else if (device_type != kDLCUDA && device_type != kDLCUDAHost) {
    refuse_device(name + (" has the device type " + std::to_string(device_type)) +
                  ", which is neither the CPU nor CUDA");
  }
  if (on_cpu_ != nullptr && on_gpu_ != nullptr) {
    refuse_device(on_gpu(on_gpu_, gpu_) + ", but " + on_cpu_ + " is on the CPU");
  }
}

Tensor Operands::of_any_type(const char* name, const DLTensor* given) {
  const Tensor tensor = describe(name, given);
  note_device(name, device_type_of(*given), given->device.device_id);
  elements_ = std::max(elements_, element_count(tensor.shape));
  return tensor;
}

void Operands::refuse_type(const char* name, const DType type, const std::string& wanted) const {
  throw Failure(KOGRAD_ERROR_TYPE, op_,
                name + (" has the element type " + name_of(type)) + ", but " + wanted);
}

Tensor Operands::lead(const char* name, const DLTensor* given, const Takes takes) {
  const Tensor tensor = of_any_type(name, given);
  lead_name_ = name;
  type_ = tensor.type;
  const DType component = component_of(type_);
  if (takes == Takes::ordered && !is_ordered(type_)) {
    refuse_type(name, type_, "this operator needs real numbers");
  }
  if (takes == Takes::numbers && type_ == DType::boolean) {
    refuse_type(name, type_, "this operator needs numbers");
  }
  if (takes == Takes::linear_algebra && component != DType::f32 && component != DType::f64) {
    refuse_type(name, type_, "this operator needs float32, float64, complex64 or complex128");
  }
  if (((KOGRAD_TYPE_MASK >> static_cast<int>(type_)) & 1) == 0) {
    refuse_type(name, type_, "this build lacks it; add it to KOGRAD_TYPES");
  }
  return tensor;
}

Tensor Operands::data(const char* name, const DLTensor* given) {
  const Tensor tensor = of_any_type(name, given);
  if (tensor.type != type_) {
    refuse_type(name, tensor.type, lead_name_ + (" has " + name_of(type_)));
  }
  return tensor;
}

std::optional<Tensor> Operands::data_if_given(const char* name, const DLTensor* given) {
  return given == nullptr ? std::nullopt : std::optional(data(name, given));
}

Gradient Operands::gradient(const char* name, const DLTensor* given, const std::int32_t add) {
  if (given == nullptr) {
    return {};
  }
  return {add != 0 ? Gradient::Store::add : Gradient::Store::overwrite, data(name, given)};
}

Tensor Operands::of_type(const char* name, const DLTensor* given, const DType type) {
  const Tensor tensor = of_any_type(name, given);
  if (tensor.type != type) {
    refuse_type(name, tensor.type, "it must be " + name_of(type));
  }
  return tensor;
}

std::optional<Tensor> Operands::of_type_if_given(const char* name, const DLTensor* given,
                                                 const DType type) {
  return given == nullptr ? std::nullopt : std::optional(of_type(name, given, type));
}

Value Operands::value(const DLTensor* given) {
  if (given == nullptr || !is_number(*given)) {
    return data("value", given);
  }
  const Tensor number = describe("value", given);
  check_tensor(op_, "value", number);
  if (number.type == type_) {
    HostScalar scalar;
    std::memcpy(scalar.bytes, number.data, size_of(type_));
    return scalar;
  }
  if (is_complex(number.type) && !is_complex(type_)) {
    refuse_type("value", number.type, lead_name_ + (" has " + name_of(type_)));
  }
  return convert_scalar(op_, type_, part_of(number, 0),
                        is_complex(number.type) ? part_of(number, 1) : GivenNumber());
}

GivenNumber Operands::real_number(const char* name, const DLTensor* given) const {
  const Tensor number = describe(name, given);
  if (!is_number(*given)) {
    refuse(op_, name + std::string(" must be a number: a tensor of rank 0 on the CPU"));
  }
  check_tensor(op_, name, number);
  if (is_complex(number.type)) {
    refuse_type(name, number.type, "it must be real");
  }
  return part_of(number, 0);
}

Shape Operands::shape(const char* name, const std::int64_t* extents, const int rank) const {
  const DLTensor shaped{
      nullptr, {kDLCPU, 0}, rank, {kDLUInt, 8, 1}, const_cast<std::int64_t*>(extents), nullptr, 0};
  return describe(name, &shaped).shape;
}

void Operands::place_plan(const kograd_scatter_plan& plan) {
  note_device("the plan", plan.gpu ? kDLCUDA : kDLCPU, plan.gpu.value_or(0));
}

void Operands::check_list(const char* name, const void* list, const std::int64_t count) const {
  if (count < 0 || (count > 0 && list == nullptr)) {
    refuse(op_, name + std::string(list == nullptr ? " is null, with" : " has") + " a count of " +
                    std::to_string(count));
  }
}

void Operands::read_options(const void* given, void* read, const std::size_t size) const {
  if (given == nullptr) {
    return;
  }
  std::size_t given_size = 0;
  std::memcpy(&given_size, given, sizeof given_size);
  if (given_size < size || given_size > max_options_size) {
    refuse(op_, "options->size is " + std::to_string(given_size) +
                    "; set it to the size of the struct, " + std::to_string(size));
  }
  const auto* bytes = static_cast<const unsigned char*>(given);
  if (std::any_of(bytes + size, bytes + given_size, [](const int byte) { return byte != 0; })) {
    refuse(op_, "options sets a field that is newer than this library");
  }
  std::memcpy(read, given, size);
}

void Operands::execute(const Request& request) const {
  Place place{on_gpu_ != nullptr || (has_managed_ && on_cpu_ == nullptr && has_gpu_space()),
              std::nullopt, stream_, elements_};
  if (on_gpu_ != nullptr) {
    place.gpu = gpu_;
  }
  capi::execute(op_, place, request);
}

}  // namespace kograd::impl::capi
