#include "select/reduction.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"

#include <algorithm>
#include <string>

namespace kograd::impl::select {
namespace {

bool is_list(const Quantiles* q) { return q != nullptr && q->is_list(); }

Shape with_axis_of(const Quantiles* q, const Shape& shape) {
  if (!is_list(q)) {
    return shape;
  }
  Shape longer{shape.rank + 1, {static_cast<std::int64_t>(q->values().size())}};
  std::copy_n(shape.extents, shape.rank, longer.extents + 1);
  return longer;
}

std::string describe(const Quantiles* q) {
  if (q == nullptr) {
    return "";
  }
  return q->is_list() ? "a list of " + std::to_string(q->values().size()) + " for q, "
                      : "one number for q, ";
}

}  // namespace

Reduction::Reduction(const char* op, const NamedTensor x, const Axes& axes,
                     const NamedTensor result, const Quantiles* q)
    : shape_(x.tensor->shape) {
  check_tensor(op, x.name, *x.tensor);
  check_visited_elements(op, x.name, shape_);
  check_tensor(op, result.name, *result.tensor);
  reduced_ = resolve_axes(op, axes, shape_);
  keepdim_ = result.tensor->shape.rank == shape_.rank + (is_list(q) ? 1 : 0);
  const auto wanted = [&](const bool keepdim) {
    return with_axis_of(q, reduce_shape(shape_, reduced_, keepdim));
  };
  if (result.tensor->shape != wanted(keepdim_)) {
    refuse(op, result.name + (" has shape " + to_string(result.tensor->shape)) + ", but " +
                   describe(q) + x.name + " " + to_string(shape_) + " and these axes give " +
                   to_string(wanted(false)) + ", or " + to_string(wanted(true)) + " with keepdim");
  }
}

std::int64_t Reduction::row_length() const {
  return element_count(reduce_shape(shape_, ~reduced_, false));
}

void Reduction::check_count(const char* op, const Tensor& count) const {
  check_tensor(op, "count", count);
  const Shape wanted = reduce_shape(shape_, reduced_, keepdim_);
  if (count.shape != wanted) {
    refuse(op, "count has shape " + to_string(count.shape) + ", but the rows have shape " +
                   to_string(wanted));
  }
}

ByQuery::ByQuery(const Tensor& tensor, const Quantiles* q) : first(tensor) {
  if (is_list(q) && tensor.shape.rank > 0) {
    stride = tensor.strides[0];
    first = {tensor.data, tensor.type, {tensor.shape.rank - 1}};
    std::copy_n(tensor.shape.extents + 1, first.shape.rank, first.shape.extents);
    std::copy_n(tensor.strides + 1, first.shape.rank, first.strides);
  }
}

void check_index(const char* op, const Tensor& index, const NamedTensor result,
                 const bool has_pairs) {
  check_tensor(op, "index", index, max_axes);
  Shape wanted = result.tensor->shape;
  if (has_pairs) {
    wanted.extents[wanted.rank++] = 2;
  }
  if (index.shape != wanted) {
    refuse(op, "index has shape " + to_string(index.shape) + ", but " + result.name + " " +
                   to_string(result.tensor->shape) + " needs " + to_string(wanted));
  }
}

}  // namespace kograd::impl::select
