#include "scatter/argument_check.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/steps.hpp"

#include <string>

namespace kograd::impl::scatter {
namespace {

constexpr const char* key_tensor = "a tensor of the key";

void check_data(const char* op, const NamedTensor& data, const NamedTensor& first) {
  if (data.tensor == nullptr) {
    return;
  }
  if (data.tensor->type != first.tensor->type) {
    refuse(op, data.name + (" must have the element type of " + std::string(first.name)));
  }
  check_tensor(op, data.name, *data.tensor);
}

void check_apart(const char* op, const NamedTensor& output, const NamedTensor& other) {
  // The first test spares check_no_overlap its search of `output` for every pair.
  if (other.tensor != nullptr && overlap(*output.tensor, *other.tensor)) {
    check_no_overlap(op, output, {other});
  }
}

void check_output(const char* op, const CallTensors& tensors, const NamedTensor& output) {
  check_no_overlap(op, output, {{"index", tensors.index}});
  const bool in_place = tensors.may_be_in_place && &output == tensors.outputs.begin() &&
                        is_same_tensor(*output.tensor, *tensors.inputs.begin()->tensor);
  for (const auto* input = tensors.inputs.begin() + (in_place ? 1 : 0);
       input != tensors.inputs.end(); ++input) {
    check_apart(op, output, *input);
  }
  for (const auto* earlier = tensors.outputs.begin(); earlier != &output; ++earlier) {
    check_apart(op, output, *earlier);
  }
  if (tensors.key != nullptr) {
    for (const KeyItem& item : *tensors.key) {
      check_apart(op, output, {key_tensor, std::get_if<Tensor>(&item)});
    }
  }
}

}  // namespace

const Tensor* tensor_of(const Value& value) { return std::get_if<Tensor>(&value); }

const Tensor* tensor_of(const Gradient& gradient) {
  return gradient.store == Gradient::Store::skip ? nullptr : &gradient.tensor;
}

void check_key(const char* op, const KeyItems& key) {
  for (const KeyItem& item : key) {
    if (const auto* tensor = std::get_if<Tensor>(&item)) {
      if (!is_coordinate(tensor->type) && tensor->type != DType::boolean) {
        refuse(op, "a tensor of the key must hold bool, or signed integers of 32 or 64 bits");
      }
      check_tensor(op, key_tensor, *tensor);
    }
  }
}

void check_reduce(const char* op, const Reduce reduce, const DType type) {
  if (reduce > Reduce::amax) {
    refuse(op, std::to_string(static_cast<int>(reduce)) + " is not a Reduce");
  }
  constexpr const char* names[] = {"assign", "add", "mul", "mean", "amin", "amax"};
  const Reduce last =
      is_ordered(type) ? Reduce::amax : (is_complex(type) ? Reduce::mean : Reduce::add);
  if (reduce > last) {
    refuse(op, "Reduce::" + std::string(names[static_cast<int>(reduce)]) + " is not defined for " +
                   (is_complex(type) ? "complex" : "bool") + " elements");
  }
}

void check_same_shape(const char* op, const NamedTensor tensor, const char* model_name,
                      const Shape& model) {
  if (tensor.tensor != nullptr && tensor.tensor->shape != model) {
    refuse(op, tensor.name + (" has shape " + to_string(tensor.tensor->shape)) + ", but " +
                   model_name + " has shape " + to_string(model));
  }
}

void check_tensors(const char* op, const CallTensors& tensors) {
  const NamedTensor& first = *tensors.inputs.begin();
  if (first.tensor->type >= DType::unsupported) {
    refuse(op, first.name + std::string(" has an element type that is not supported"));
  }
  for (const auto& list : {tensors.inputs, tensors.outputs}) {
    for (const NamedTensor& data : list) {
      check_data(op, data, first);
    }
  }
  if (tensors.key != nullptr) {
    check_key(op, *tensors.key);
  } else if (is_coordinate(tensors.index->type)) {
    check_tensor(op, "index", *tensors.index);
  } else {
    refuse(op, "index must hold signed integers of 32 or 64 bits");
  }
  for (const NamedTensor& output : tensors.outputs) {
    if (output.tensor != nullptr) {
      check_output(op, tensors, output);
    }
  }
}

}  // namespace kograd::impl::scatter
