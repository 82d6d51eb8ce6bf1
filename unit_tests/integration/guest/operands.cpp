#include "integration/guest/operands.hpp"

#include "core/tensor.hpp"
#include "support/backend.hpp"
#include "support/random.hpp"

#include <algorithm>
#include <limits>
#include <memory>

namespace kograd::test {
namespace {

std::size_t bytes_of(const impl::Tensor& tensor) {
  return element_count(tensor.shape) * size_of(tensor.type);
}

/// Element `i` becomes `make(i, bits)`, with 32 random bits that cost next to nothing.
template <class Element, class Make>
void store(const impl::Tensor& tensor, const std::uint64_t seed, const Make& make) {
  const std::int64_t count = element_count(tensor.shape);
  const std::unique_ptr<Element[]> buffer(new Element[count]);
  Element* const elements = buffer.get();
  std::uint64_t state = Random(seed).bits();
  for (std::int64_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005U + 1;
    elements[i] = static_cast<Element>(make(i, state >> 32));
  }
  backend_memory().copy_in(tensor.data, elements, bytes_of(tensor));
}

std::uint64_t mix(const std::uint64_t hash, const std::uint64_t word) {
  const std::uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 32);
}

std::uint64_t mix(std::uint64_t hash, const impl::Tensor& tensor) {
  std::vector<std::uint64_t> words(bytes_of(tensor) / sizeof(std::uint64_t) + 1);
  backend_memory().copy_out(words.data(), tensor.data, bytes_of(tensor));
  for (const std::uint64_t word : words) {
    hash = mix(hash, word);
  }
  return hash;
}

}  // namespace

impl::Tensor Operands::data(const Extents& shape) { return add(Kind::data, DType::f32, shape); }

impl::Tensor Operands::data_with_nans(const Extents& shape) {
  return add(Kind::data_with_nans, DType::f32, shape);
}

impl::Tensor Operands::index(const Extents& shape, const std::int64_t extent, const bool crowded) {
  return add(crowded ? Kind::crowded_index : Kind::index, DType::i64, shape, extent);
}

impl::Tensor Operands::mask(const Extents& shape) { return add(Kind::mask, DType::boolean, shape); }

impl::Tensor Operands::constant(const Array& array) {
  const impl::Tensor tensor = add(Kind::constant, array.type, array.shape);
  const auto word = [&](const std::int64_t i, std::uint64_t /*bits*/) { return array.words[i]; };
  size_of(array.type) == 8 ? store<Word>(tensor, 0, word) : store<std::uint32_t>(tensor, 0, word);
  return tensor;
}

impl::Tensor Operands::output(const Extents& shape, const DType type) {
  return add(Kind::output, type, shape);
}

impl::Tensor Operands::updated(const Extents& shape) {
  return add(Kind::updated, DType::f32, shape);
}

impl::Tensor Operands::add(const Kind kind, const DType type, const Extents& shape,
                           const std::int64_t extent) {
  Allocation allocation = backend_memory().allocate(count_elements(shape) * size_of(type) + 1);
  const impl::Tensor tensor =
      impl::make_tensor(allocation.get(), type, static_cast<int>(shape.size()), shape.data());
  operands_.push_back({kind, extent, std::move(allocation), tensor});
  fill(operands_.back(), operands_.size());
  return tensor;
}

void Operands::fill(const Operand& operand, const std::uint64_t seed) {
  const impl::Tensor& tensor = operand.tensor;
  const Kind kind = operand.kind;
  if (kind == Kind::index || kind == Kind::crowded_index) {
    store<std::int64_t>(tensor, seed, [&](const std::int64_t i, const std::uint64_t bits) {
      return kind == Kind::crowded_index && i % 2 == 0 ? 0 : bits * operand.extent >> 32;
    });
  } else if (kind == Kind::mask) {
    bool is_true = false;
    store<std::uint8_t>(tensor, seed, [&](const std::int64_t i, const std::uint64_t bits) {
      return is_true = i % 2 == 0 ? bits >> 31 != 0 : !is_true;
    });
  } else if (kind == Kind::output) {
    const std::vector<std::byte> poison(bytes_of(tensor) + 1, std::byte{0x5a});
    backend_memory().copy_in(tensor.data, poison.data(), bytes_of(tensor));
  } else if (kind != Kind::constant) {
    store<float>(tensor, seed, [&](std::int64_t /*i*/, const std::uint64_t bits) {
      return kind == Kind::data_with_nans && bits % 64 == 0
                 ? std::numeric_limits<float>::quiet_NaN()
                 : static_cast<float>(static_cast<int>(bits >> 25) - 64);
    });
  }
}

void Operands::load(const std::uint64_t seed) const {
  for (std::size_t number = 0; number < operands_.size(); ++number) {
    fill(operands_[number], 100 * seed + number + 1);
  }
}

void Operands::spoil() const {
  for (const Operand& operand : operands_) {
    if (operand.kind == Kind::index || operand.kind == Kind::crowded_index) {
      const std::int64_t bad = operand.extent + 5;
      const std::int64_t middle = element_count(operand.tensor.shape) / 2;
      backend_memory().copy_in(static_cast<std::int64_t*>(operand.tensor.data) + middle, &bad,
                               sizeof(bad));
      return;
    }
  }
  for (const Operand& operand : operands_) {
    if (operand.kind == Kind::mask) {
      const bool pair[] = {true, true};
      backend_memory().copy_in(operand.tensor.data, pair, sizeof(pair));
      return;
    }
  }
}

std::uint64_t Operands::results(const Returned& returned) const {
  std::uint64_t hash = mix(element_count(returned.shape), impl::bytes_of(returned.plan));
  for (const impl::Tensor& array : returned.arrays) {
    hash = mix(hash, array);
  }
  for (const Operand& operand : operands_) {
    hash = operand.kind == Kind::output ? mix(hash, operand.tensor) : hash;
  }
  return mix(hash, updated_contents());
}

std::uint64_t Operands::updated_contents() const {
  std::uint64_t hash = 0;
  for (const Operand& operand : operands_) {
    hash = operand.kind == Kind::updated ? mix(hash, operand.tensor) : hash;
  }
  return hash;
}

}  // namespace kograd::test
