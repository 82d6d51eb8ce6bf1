#include "fuzz/trial.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace kograd::fuzz {
namespace {

bool is_refusal(const kograd_status status) {
  return status == KOGRAD_ERROR_VALUE || status == KOGRAD_ERROR_TYPE ||
         status == KOGRAD_ERROR_DEVICE;
}

bool error_mentions(const char* words) {
  return std::strstr(kograd_last_error(), words) != nullptr;
}

void print(const char* name, const std::int64_t* numbers, const int count) {
  std::fprintf(stderr, ", %s", name);
  for (int i = 0; numbers != nullptr && i < count; ++i) {
    std::fprintf(stderr, " %lld", static_cast<long long>(numbers[i]));
  }
}

}  // namespace

void require(const bool holds, const char* claim) {
  if (!holds) {
    std::fprintf(stderr, "It is false that %s. The last error: %s\n", claim, kograd_last_error());
    std::abort();
  }
}

Trial::Trial(const Choices choices)
    : Choices(choices),
      budget_(one_in(32) ? 1 << 17 : among({16, 64, 256, 256, 1024, 1024, 8192})),
      is_hollow_(one_in(16)),
      data_(flip() ? Values{-1000, 1000, true} : Values{-1, 1}) {}

DLDataType Trial::any_type() {
  // clang-format off
  return among<DLDataType>({{kDLFloat, 32, 1}, float64, {kDLFloat, 16, 1}, {kDLBfloat, 16, 1},
                            {kDLInt, 8, 1}, {kDLUInt, 8, 1}, {kDLInt, 16, 1}, {kDLUInt, 16, 1},
                            int32, int64, {kDLComplex, 64, 1}, {kDLComplex, 128, 1}, boolean});
  // clang-format on
}

std::int64_t Trial::extent(const std::int64_t limit) {
  if (is_hollow_) {
    constexpr std::int64_t giga = 1 << 30;
    return among<std::int64_t>({0, 0, 1, 2, 2 * giga, 4 * giga + 1, giga << 26, giga << 32});
  }
  const std::int64_t range = std::max<std::int64_t>(limit >> among({0, 0, 1, 2, 4, 6, 9, 12}), 3);
  return errs() ? 0 : std::min(1 + below(range), std::max<std::int64_t>(limit, 1));
}

Shape Trial::shape(std::int64_t limit) {
  Shape extents(one_in(8) ? small(KOGRAD_MAX_RANK + 2) : 1 + small(3));
  const bool is_even = extents.size() > 3 || flip();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const bool leaves_room = is_even && axis + 1 < extents.size();
    const std::int64_t share = extents.size() > 3 ? 4 : 40;
    extents[axis] = extent(leaves_room ? std::min(limit, share) : limit);
    limit /= std::max<std::int64_t>(extents[axis], 1);
  }
  if (flip()) {
    std::reverse(extents.begin(), extents.end());
  }
  return extents;
}

std::int64_t Trial::spell(const std::int64_t coordinate, const std::int64_t count) {
  if (errs()) {
    return extreme(count);
  }
  return flip() ? coordinate - count : coordinate;
}

int Trial::count_of(const std::size_t size) {
  return errs() ? among({0, -2, INT32_MIN}) : static_cast<int>(size);
}

const DLTensor* Trial::input(const DLDataType type, const Shape& shape) {
  return add(Role::read, type, shape, data_);
}

const DLTensor* Trial::input(const DLDataType type, const Shape& shape, const Values values) {
  return add(Role::read, type, shape, values);
}

const DLTensor* Trial::output(const DLDataType type, const Shape& shape, const bool is_added_to) {
  return add(is_added_to ? Role::updated : Role::overwritten, type, shape, data_);
}

const DLTensor* Trial::add(const Role role, DLDataType type, Shape shape, const Values values) {
  enum Mistake : std::uint8_t { null, other_type, more_axes, fewer_axes, other_extent, lie, none };
  const int mistake = one_in(32) ? std::min<int>(small(2 * lie), lie) : none;
  const auto rank = static_cast<int>(shape.size());
  if (mistake == null) {
    return nullptr;
  }
  if (mistake == other_type) {
    type = any_type();
  } else if (mistake == more_axes) {
    shape.insert(shape.begin() + small(rank + 1), among({1, 0, 2}));
  } else if (mistake == fewer_axes && rank > 0) {
    shape.erase(shape.begin() + small(rank));
  } else if (mistake == other_extent && rank > 0) {
    std::int64_t& changed = shape[small(rank)];
    changed = among<std::int64_t>({0, 1, changed / 2, (changed | 1) - 1, changed | 1});
  }

  Operand& operand = operands_.emplace_back(role, Storage(type, std::move(shape), values, *this));
  if (mistake == lie) {
    falsify(operand);
  } else if (role != Role::read && one_in(4)) {
    share_memory(operand);
  }
  return &operand.tensor;
}

void Trial::share_memory(Operand& output) {
  for (Operand& other : operands_) {
    const DLDataType type = other.own.type();
    if (type.code == output.own.type().code && type.bits == output.own.type().bits &&
        other.own.shape() == output.own.shape() && !one_in(4)) {
      output.storage = other.storage;
      output.tensor = other.storage->describe();
      return;
    }
  }
}

/// Only in ways that the library can see: it must trust a descriptor that is well formed.
void Trial::falsify(Operand& operand) {
  is_false_ = true;
  DLTensor& tensor = operand.tensor;
  const int lie = small(9);
  if (lie == 0) {
    tensor.data = nullptr;
  } else if (lie == 1) {
    tensor.byte_offset += tensor.dtype.bits > 8 ? 1 : 0;
  } else if (lie == 2) {
    const int device = among<int>({kDLCUDAHost, kDLCUDAManaged, kDLCUDA, kDLOpenCL, 0, -1, 99});
    std::memcpy(&tensor.device.device_type, &device, sizeof device);
  } else {
    is_malformed_ = true;
    const std::int64_t huge = among({INT64_MAX, INT64_MIN, std::int64_t{1} << 61});
    operand.false_shape = {lie == 3 ? -1 : 2, lie == 4 ? huge : 2, 4};
    operand.false_strides = {lie == 5 ? huge : 0, 0, 0};
    tensor.ndim = lie == 6 ? among({-1, KOGRAD_MAX_RANK + 2, INT32_MAX}) : 3;
    tensor.shape = lie == 7 ? nullptr : operand.false_shape.data();
    tensor.strides = operand.false_strides.data();
    if (lie == 8) {
      tensor.dtype = among<DLDataType>({{kDLUInt, 32, 1}, {kDLFloat, 32, 2}, {}, {255, 8, 1}});
    }
  }
}

bool Trial::is_written(const Storage& storage) const {
  return std::any_of(operands_.begin(), operands_.end(), [&](const Operand& operand) {
    return operand.storage == &storage && operand.role != Role::read;
  });
}

void Trial::check_memory(const kograd_status status) const {
  for (const Operand& operand : operands_) {
    const Storage& storage = *operand.storage;
    if (is_refusal(status)) {
      require(storage.is_as_recorded(), "a refused call writes nothing");
    } else if (!is_written(storage)) {
      require(storage.is_as_recorded(), "inputs stay as they are");
    } else if (status == KOGRAD_ERROR_INDEX && operand.role != Role::overwritten) {
      require(storage.is_as_recorded(), "a bad index leaves what is updated as it was");
    } else {
      require(storage.are_gaps_as_recorded(), "only the elements of an output are written");
    }
  }
}

void Trial::run(const bool has_arithmetic, const std::function<kograd_status()>& call) {
  const bool is_verbose = std::getenv("KOGRAD_FUZZ_VERBOSE") != nullptr;
  std::list<Storage> copies;
  bool has_overlap = false;
  for (const Operand& operand : operands_) {
    Storage& storage = *operand.storage;
    storage.record();
    Storage& copy = copies.emplace_back(storage.type(), storage.shape());
    if (operand.role != Role::overwritten) {
      copy.copy_elements(storage);
    }
    has_overlap = has_overlap || (operand.role != Role::read && storage.overlaps_itself());
    if (is_verbose) {
      const DLTensor& tensor = operand.tensor;
      std::fprintf(stderr, "%s %p: code %d, bits %d", operand.role == Role::read ? "in" : "out",
                   tensor.data, tensor.dtype.code, tensor.dtype.bits);
      print("shape", tensor.shape, is_false_ ? 0 : tensor.ndim);
      print("strides", tensor.strides, is_false_ ? 0 : tensor.ndim);
      std::fputc('\n', stderr);
    }
  }

  require(kograd_set_num_threads(1 + small(pool_size)) == KOGRAD_OK, "threads can be chosen");
  const kograd_status status = call();
  require(status == KOGRAD_OK || status == KOGRAD_ERROR_INDEX || is_refusal(status),
          "a small call has memory enough, and no internal error");
  require(status == KOGRAD_OK || error_mentions("kograd::"), "a message names the operator");
  require(!is_malformed_ || status != KOGRAD_OK, "a malformed tensor is refused");
  require(!has_overlap || status != KOGRAD_OK, "an output that overlaps itself is refused");
  check_memory(status);
  // With huge extents it is the packed copy, even an empty one, that may span too much.
  const bool are_strides_refused =
      status != KOGRAD_OK && (error_mentions("overlap") || error_mentions("spans"));
  if (is_false_ || is_hollow_ || are_strides_refused) {
    return;
  }

  auto copy = copies.begin();
  for (Operand& operand : operands_) {
    operand.tensor = (copy++)->describe();
  }
  kograd_set_num_threads(1);
  require(call() == status, "strides and threads do not change the status");

  const Agreement rough = data_.wild ? Agreement::integers_only : Agreement::rounding;
  copy = copies.begin();
  for (const Operand& operand : operands_) {
    require(status != KOGRAD_OK || operand.role == Role::read ||
                operand.storage->agrees_with(*copy, has_arithmetic ? rough : Agreement::bits),
            "strides, threads and what an output held do not change the result");
    ++copy;
  }
}

}  // namespace kograd::fuzz
