#include "core/overlap.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

namespace kograd::impl {
namespace {

/// The most steps of the search for an overlap. Strides that nest leave at most two choices an
/// axis, so 2^(max_axes + 1) steps decide them. Others get a step for each element too, so that the
/// search costs no more than the call.
std::int64_t search_budget(const Tensor& tensor) {
  return std::max(std::int64_t{1} << 14, element_count(tensor.shape));
}

/// The set of sums of `stride * k`, one term per stride, each with its own k in 0 to `steps`.
class StridedSums {
 public:
  void add(const std::int64_t stride, const std::int64_t steps) {
    if (stride == 0 || steps == 0) {
      return;
    }
    Term* const end = terms_ + size_;
    Term* const place = std::find_if(terms_, end, [&](Term t) { return t.stride <= stride; });
    if (place != end && place->stride == stride) {
      place->steps += steps;
    } else {
      terms_[size_++] = {stride, steps};
      std::rotate(place, end, end + 1);
    }
  }

  /// True also if the budget runs out.
  bool contains(const std::int64_t sum, std::int64_t budget) {
    for (int i = size_ - 1; i >= 0; --i) {
      reach_[i] = reach_[i + 1] + terms_[i].stride * terms_[i].steps;
      divisor_[i] = std::gcd(divisor_[i + 1], terms_[i].stride);
    }
    return search(0, sum, budget);
  }

 private:
  struct Term {
    std::int64_t stride;
    std::int64_t steps;
  };
  static constexpr int max_terms = 2 * max_axes;

  bool search(const int i, const std::int64_t sum, std::int64_t& budget) const {
    if (sum == 0 || sum < 0 || sum > reach_[i] || sum % divisor_[i] != 0) {
      return sum == 0;
    }
    const Term term = terms_[i];
    for (std::int64_t k = std::min(term.steps, sum / term.stride);
         k >= 0 && sum - k * term.stride <= reach_[i + 1]; --k) {
      if (--budget < 0 || search(i + 1, sum - k * term.stride, budget)) {
        return true;
      }
    }
    return false;
  }

  int size_ = 0;
  Term terms_[max_terms] = {};              // by falling stride
  std::int64_t reach_[max_terms + 1] = {};  // the greatest sum of the terms from here on
  std::int64_t divisor_[max_terms + 1] = {};
};

/// The addresses of the first and last byte of a tensor that is not empty.
struct ByteRange {
  std::uintptr_t first;
  std::uintptr_t last;
};

ByteRange byte_range(const Tensor& tensor) {
  const int size = size_of(tensor.type);
  const auto origin = reinterpret_cast<std::uintptr_t>(tensor.data);
  ByteRange range{origin, origin + size - 1};
  for (int axis = 0; axis < tensor.shape.rank; ++axis) {
    const std::int64_t reach = (tensor.shape.extents[axis] - 1) * tensor.strides[axis] * size;
    (reach < 0 ? range.first : range.last) += reach;
  }
  return range;
}

}  // namespace

bool overlap(const Tensor& a, const Tensor& b) {
  if (element_count(a.shape) == 0 || element_count(b.shape) == 0) {
    return false;
  }
  const ByteRange of_a = byte_range(a);
  const ByteRange of_b = byte_range(b);
  if (of_a.last < of_b.first || of_b.last < of_a.first) {
    return false;
  }
  // A common byte is some steps up from a's first and some steps down from b's last.
  StridedSums steps;
  for (const Tensor* tensor : {&a, &b}) {
    const int size = size_of(tensor->type);
    for (int axis = 0; axis < tensor->shape.rank; ++axis) {
      if (tensor->shape.extents[axis] > 1) {
        steps.add(std::abs(tensor->strides[axis]) * size, tensor->shape.extents[axis] - 1);
      }
    }
  }
  // As a term of stride 1, the bytes within the two elements would hide the strides' divisor.
  const auto distance = static_cast<std::int64_t>(of_b.last - of_a.first);
  for (int bytes = 0; bytes < size_of(a.type) + size_of(b.type) - 1; ++bytes) {
    if (steps.contains(distance - bytes, std::max(search_budget(a), search_budget(b)))) {
      return true;
    }
  }
  return false;
}

bool overlaps_itself(const Tensor& tensor) {
  const Shape& shape = tensor.shape;
  if (element_count(shape) == 0) {
    return false;
  }
  // Two coordinates differ first, by falling stride, on some axis `lead`: there by 1 or more,
  // and on the axes after it by anything from 1 - extent to extent - 1.
  for (int lead = 0; lead < shape.rank; ++lead) {
    if (shape.extents[lead] == 1) {
      continue;
    }
    const std::int64_t lead_stride = std::abs(tensor.strides[lead]);
    StridedSums differences;
    differences.add(lead_stride, shape.extents[lead] - 2);
    std::int64_t least = lead_stride;
    for (int axis = 0; axis < shape.rank; ++axis) {
      const std::int64_t steps = shape.extents[axis] - 1;
      const std::int64_t stride = steps == 0 ? 0 : std::abs(tensor.strides[axis]);
      if (stride < lead_stride || (stride == lead_stride && axis > lead)) {
        differences.add(stride, 2 * steps);
        least -= stride * steps;
      }
    }
    if (least <= 0 && differences.contains(-least, search_budget(tensor))) {
      return true;
    }
  }
  return false;
}

void check_no_overlap(const char* op, const NamedTensor output,
                      const std::initializer_list<NamedTensor> others) {
  if (output.tensor == nullptr) {
    return;
  }
  const auto describe = [](const NamedTensor& argument) {
    return argument.name + (" " + to_string(argument.tensor->shape));
  };
  if (overlaps_itself(*output.tensor)) {
    refuse(op, describe(output) + " overlaps itself: its strides give two elements one address");
  }
  for (const NamedTensor& other : others) {
    if (other.tensor != nullptr && overlap(*output.tensor, *other.tensor)) {
      refuse(op, describe(output) + " overlaps " + describe(other) + " in memory");
    }
  }
}

}  // namespace kograd::impl
