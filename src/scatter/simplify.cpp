#include "scatter/simplify.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl::scatter {
namespace {

constexpr int widest_element = 8;

DType integer_of_size(const int size) {
  return size == 1 ? DType::i8 : (size == 2 ? DType::i16 : (size == 4 ? DType::i32 : DType::i64));
}

class Simplifier {
 public:
  Simplifier(ScatterProblem& problem, const void* zeros)
      : problem_(problem), shape_(problem.shape) {
    for (Operand* operand :
         {&problem.x, &problem.out_grad, &problem.out, &problem.value, &problem.result}) {
      if (*operand && operand->data == zeros) {
        blanks_.add(operand);
      } else if (*operand) {
        data_.add(operand);
        strides_.add(operand->strides);
      }
    }
    if (problem.mask) {
      strides_.add(problem.mask.strides);
    }
    for (int index = 0; index < problem.index_count; ++index) {
      strides_.add(problem.indices[index].strides);
    }
  }

  void drop_unit_axes() {
    for (int axis = shape_.rank - 1; axis >= 0; --axis) {
      if (shape_.extents[axis] == 1) {
        remove(axis);
      }
    }
  }

  void split_complex() {
    const int axis = shape_.rank++;
    shape_.extents[axis] = 2;
    problem_.roles[axis] = Role::slice;
    for (Operand* operand : data_) {
      for_each_stride(*operand, [](std::int64_t& stride) { stride *= 2; });
      operand->strides[axis] = 1;
    }
    retype(component_of(problem_.type));
  }

  void merge_axes() {
    while (merge_one_pair()) {
    }
  }

  void use_wide_integers() {
    int size = size_of(problem_.type);
    for (int axis = 0; axis < shape_.rank; ++axis) {
      for (; size < widest_element && can_pair_elements(axis, size); size *= 2) {
        shape_.extents[axis] /= 2;
        for (Operand* operand : data_) {
          for_each_stride(*operand, [](std::int64_t& stride) { stride /= 2; });
          operand->strides[axis] = 1;
        }
      }
    }
    retype(integer_of_size(size));
    drop_unit_axes();
  }

 private:
  static constexpr int max_operands = 6;

  template <class T>
  class List {
   public:
    void add(const T item) { items_[size_++] = item; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }

   private:
    T items_[max_operands + max_rank] = {};
    int size_ = 0;
  };

  template <class Visit>
  void for_each_stride(Operand& operand, const Visit& visit) const {
    std::for_each_n(operand.strides, shape_.rank, visit);
    std::for_each_n(operand.slot_strides, problem_.index_count, visit);
  }

  void retype(const DType type) {
    problem_.type = type;
    for (const auto* operands : {&data_, &blanks_}) {
      for (Operand* operand : *operands) {
        operand->type = type;
      }
    }
  }

  void remove(const int removed) {
    --shape_.rank;
    for (int axis = removed; axis < shape_.rank; ++axis) {
      shape_.extents[axis] = shape_.extents[axis + 1];
      problem_.roles[axis] = problem_.roles[axis + 1];
    }
    for (std::int64_t* strides : strides_) {
      std::copy(strides + removed + 1, strides + shape_.rank + 1, strides + removed);
      strides[shape_.rank] = 0;
    }
  }

  /// Entries have an order, so an entry axis merges only with the next one. Others merge with any.
  bool can_merge(const int outer, const int inner) const {
    const Role* roles = problem_.roles;
    if (outer == inner || roles[outer] != roles[inner]) {
      return false;
    }
    if (roles[outer] == Role::entry &&
        std::find(roles + outer + 1, roles + shape_.rank, Role::entry) != roles + inner) {
      return false;
    }
    return std::all_of(strides_.begin(), strides_.end(), [&](const std::int64_t* strides) {
      return strides[outer] == strides[inner] * shape_.extents[inner];
    });
  }

  bool merge_one_pair() {
    for (int outer = shape_.rank - 1; outer >= 0; --outer) {
      for (int inner = 0; inner < shape_.rank; ++inner) {
        if (can_merge(outer, inner)) {
          shape_.extents[inner] *= shape_.extents[outer];
          remove(outer);
          return true;
        }
      }
    }
    return false;
  }

  /// Whether neighbours along `axis`, of `size` bytes each, form aligned elements of twice that.
  bool can_pair_elements(const int axis, const int size) const {
    if (problem_.roles[axis] != Role::slice || shape_.extents[axis] % 2 != 0 ||
        problem_.mask.strides[axis] != 0) {
      return false;
    }
    return std::all_of(data_.begin(), data_.end(), [&](Operand* operand) {
      int odd_strides = 0;
      for_each_stride(*operand, [&](const std::int64_t stride) { odd_strides += stride & 1; });
      return operand->strides[axis] == 1 && odd_strides == 1 &&
             reinterpret_cast<std::uintptr_t>(operand->data) % (2 * size) == 0;
    });
  }

  ScatterProblem& problem_;
  Shape& shape_;
  List<Operand*> data_;
  List<Operand*> blanks_;
  List<std::int64_t*> strides_;
};

}  // namespace

void simplify(ScatterProblem& problem, const bool only_moves, const void* zeros) {
  Simplifier simplifier(problem, zeros);
  simplifier.drop_unit_axes();
  if (is_complex(problem.type) && problem.reduce != Reduce::mul) {
    simplifier.split_complex();
  }
  simplifier.merge_axes();
  if (only_moves) {
    simplifier.use_wide_integers();
  }
}

}  // namespace kograd::impl::scatter
