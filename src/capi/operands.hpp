/// \file
/// Reads the arguments of one C call, with the checks that C++ makes at compile time.
#pragma once

#include "capi/runtime.hpp"
#include "capi/status.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace kograd::impl::capi {

/// The element types that an operator takes.
enum class Takes : std::uint8_t { ordered, numbers, linear_algebra, anything };

/// Each method refuses a wrong argument by its `name`. Those that return an optional, or a
/// Gradient, take a null pointer.
class Operands {
 public:
  Operands(const char* op, void* stream) : op_(op), stream_(stream) {}

  const char* op() const { return op_; }

  /// The tensor that sets the element type of the call. It is read first.
  Tensor lead(const char* name, const DLTensor* given, Takes takes);

  /// Tensors of that type.
  Tensor data(const char* name, const DLTensor* given);
  std::optional<Tensor> data_if_given(const char* name, const DLTensor* given);
  Gradient gradient(const char* name, const DLTensor* given, std::int32_t add);

  Tensor of_type(const char* name, const DLTensor* given, DType type);
  std::optional<Tensor> of_type_if_given(const char* name, const DLTensor* given, DType type);

  /// A tensor whose type the caller checks, with `refuse_type`.
  Tensor of_any_type(const char* name, const DLTensor* given);
  [[noreturn]] void refuse_type(const char* name, DType type, const std::string& wanted) const;

  /// A tensor of the call's type, or a number converted to it.
  Value value(const DLTensor* given);
  GivenNumber real_number(const char* name, const DLTensor* given) const;

  Shape shape(const char* name, const std::int64_t* extents, int rank) const;

  /// A plan lies on a device as a tensor does.
  void place_plan(const kograd_scatter_plan& plan);

  /// Refuses a negative `count`, and a null `list` unless it is empty.
  void check_list(const char* name, const void* list, std::int64_t count) const;

  /// The options of a caller whose version of the struct may be newer.
  template <class Options>
  Options options(const Options* given) const {
    Options read{};
    read_options(given, &read, sizeof read);
    return read;
  }

  void execute(const Request& request) const;

 private:
  Tensor describe(const char* name, const DLTensor* given) const;
  void note_device(const char* name, int device_type, int device_id);
  void read_options(const void* given, void* read, std::size_t size) const;

  const char* op_;
  void* stream_;
  const char* lead_name_ = nullptr;
  DType type_ = DType::unsupported;
  std::int64_t elements_ = 0;

  /// The names of tensors that only the CPU, or only GPU `gpu_`, can read.
  const char* on_cpu_ = nullptr;
  const char* on_gpu_ = nullptr;
  int gpu_ = 0;
  bool has_managed_ = false;
};

/// Runs `body(operands)` as the C function for `op`.
template <class Body>
kograd_status enter(const char* op, void* stream, const Body& body) noexcept {
  return guarded([&] {
    Operands operands(op, stream);
    body(operands);
  });
}

}  // namespace kograd::impl::capi
