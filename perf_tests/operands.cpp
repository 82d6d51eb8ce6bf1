#include "operands.hpp"

#include <functional>
#include <numeric>

namespace kograd::perf {

std::int64_t count_elements(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

impl::Tensor Operands::place(Buffer& buffer, const Form& form) const {
  if (buffer.bytes < form.bytes()) {
    backend_->fence();
    buffer = {};
    buffer.bytes = form.bytes() + form.bytes() / 16;  // Room for the odd extents just above.
    buffer.memory = backend_->allocate(buffer.bytes);
  }
  const int rank = static_cast<int>(form.shape.size());
  impl::Tensor tensor = impl::make_tensor(buffer.memory.get(), form.type, rank, form.shape.data());
  for (int axis = 0; form.column_major && axis < rank; ++axis) {
    tensor.strides[axis] = axis == 0 ? 1 : tensor.strides[axis - 1] * form.shape[axis - 1];
  }
  return tensor;
}

void Operands::fill(const int stream, impl::Tensor tensor, const std::int64_t bytes,
                    const Contents& contents) const {
  if (contents.data != Data::unset) {
    tensor.type = component_of(tensor.type);
    backend_->generate(
        {tensor, contents, bytes / size_of(tensor.type), static_cast<std::uint64_t>(stream)});
  }
}

impl::Tensor Operands::input(const int slot, const Form& form, const Contents& contents) {
  Buffer& buffer = inputs_[{slot, component_of(form.type)}];
  const impl::Tensor tensor = place(buffer, form);
  const Recipe recipe{contents.data, contents.missing_share, contents.index_range,
                      contents.has_fill_value,
                      form.type == impl::DType::boolean ? form.shape : Extents()};
  if (recipe != buffer.recipe || form.bytes() > buffer.filled_bytes ||
      contents.data == Data::sorted) {
    fill(slot, tensor, form.bytes(), contents);
    buffer.recipe = recipe;
    buffer.filled_bytes = form.bytes();
  }
  return tensor;
}

impl::Tensor Operands::output(const int slot, const Form& form, const Data data) {
  const impl::Tensor tensor = place(outputs_[slot], form);
  fill(-1 - slot, tensor, form.bytes(), {data});
  return tensor;
}

}  // namespace kograd::perf
