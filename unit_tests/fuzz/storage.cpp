#include "fuzz/storage.hpp"

#include <kograd/half.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>

namespace kograd::fuzz {
namespace {

constexpr std::int64_t max_elements = 1 << 19;
constexpr std::int64_t max_span = 1 << 22;
constexpr std::byte filler{0x55};

bool is_floating(const DLDataType type) {
  return type.code == kDLFloat || type.code == kDLBfloat || type.code == kDLComplex;
}

std::size_t component_size(const DLDataType type) {
  return type.bits / (type.code == kDLComplex ? 16 : 8);
}

/// Calls `visit` with a component of a floating type.
template <class Visit>
void with_real(const DLDataType type, const Visit& visit) {
  if (type.code == kDLBfloat) {
    visit(bfloat16(0.0F));
  } else if (type.bits == 16) {
    visit(float16(0.0F));
  } else if (component_size(type) == sizeof(float)) {
    visit(0.0F);
  } else {
    visit(0.0);
  }
}

double load_real(const std::byte* from, const DLDataType type) {
  double real = 0;
  with_real(type, [&](auto stored) {
    std::memcpy(static_cast<void*>(&stored), from, sizeof stored);
    real = stored;
  });
  return real;
}

void store_real(std::byte* to, const DLDataType type, const float real) {
  with_real(type, [&](auto kind) {
    const decltype(kind) stored(real);
    std::memcpy(to, &stored, sizeof stored);
  });
}

bool are_alike(const double a, const double b, const DLDataType type, const Agreement agreement) {
  if (agreement == Agreement::bits) {
    return std::isnan(a) && std::isnan(b);
  }
  // Whether a long product overflows before it meets a zero depends on the order.
  const double tolerance = type.bits == 16 ? 0.02 : 1e-4;
  return agreement == Agreement::integers_only || !std::isfinite(a) || !std::isfinite(b) ||
         std::abs(a - b) <= tolerance * (1 + std::abs(a));
}

}  // namespace

std::int64_t product(const Shape& extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      count = INT64_MAX;
    }
  }
  return count;
}

Storage::Storage(const DLDataType type, Shape shape)
    : type_(type), shape_(std::move(shape)), strides_(shape_.size(), 1) {
  for (std::size_t axis = shape_.size(); axis > 1; --axis) {
    strides_[axis - 2] = product({strides_[axis - 1], shape_[axis - 1]});
  }
  allocate(0);
}

Storage::Storage(const DLDataType type, Shape shape, const Values values, Choices& choices)
    : Storage(type, std::move(shape)) {
  if (choices.flip()) {
    draw_strides(choices);
    allocate(choices.one_in(4) ? choices.below(8) : 0);
  }
  fill(values, choices);
}

void Storage::draw_strides(Choices& choices) {
  states_strides_ = true;
  std::vector<std::size_t> order(shape_.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t place = 0; place < order.size(); ++place) {
    std::swap(order[place], order[place + choices.small(static_cast<int>(order.size() - place))]);
  }
  std::int64_t covered = 1;
  for (const std::size_t axis : order) {
    std::int64_t stride = covered;
    if (places_.empty() || shape_[axis] == 1) {
      strides_[axis] = choices.one_in(4) ? choices.extreme(1) : stride;  // Never taken.
      continue;
    }
    if (choices.one_in(4)) {
      stride = choices.among<std::int64_t>({2 * stride, stride + 1, stride + 61, 0, 0, 1, 3});
    }
    covered += stride * (shape_[axis] - 1);
    strides_[axis] = choices.one_in(4) ? -stride : stride;
  }
}

/// A `margin` of elements before the first changes the alignment.
void Storage::allocate(const std::int64_t margin) {
  const std::int64_t count = product(shape_);
  if (count > max_elements) {
    throw TooLarge();
  }
  if (count == 0) {
    return;
  }
  std::int64_t before = margin;
  std::int64_t after = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::int64_t reach = (shape_[axis] - 1) * strides_[axis];
    (reach < 0 ? before : after) += std::abs(reach);
  }
  if (before + after > max_span) {
    throw TooLarge();
  }
  origin_ = before * element_size();
  bytes_ = std::vector<std::byte>(origin_ + (after + 1) * element_size(), filler);

  places_.assign(count, origin_);
  std::int64_t done = 1;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    for (std::int64_t i = done; i < done * shape_[axis]; ++i) {
      places_[i] = places_[i - done] + strides_[axis] * element_size();
    }
    done *= shape_[axis];
  }
}

void Storage::fill(const Values values, Choices& choices) {
  enum Pattern : std::uint8_t { any, rising, falling, constant, three, nearly_constant, patterns };
  const int pattern = choices.small(patterns);
  std::mt19937_64 random(choices.below(256));
  const std::uint64_t wildness = values.wild ? choices.among({0, 1, 32, 250, 256}) : 0;
  const bool has_any_bits = values.wild && choices.flip();
  const std::uint64_t range = std::max<std::int64_t>(values.greatest - values.least + 1, 1);
  const std::uint64_t usual = random();

  const std::size_t size = component_size(type_);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    for (std::size_t part = 0; part < element_size(); part += size) {
      std::byte* const to = &bytes_[places_[i] + part];
      const std::uint64_t bits = random();
      const std::uint64_t numbers[] = {
          bits, i, ~i, usual, usual + bits % 3, bits % 64 == 0 ? bits >> 6 : usual};
      std::int64_t whole = values.least + static_cast<std::int64_t>(numbers[pattern] % range);
      const bool is_wild = bits >> 56 < wildness;
      if (type_.code == bool_code) {
        *to = static_cast<std::byte>(whole != 0);
      } else if (is_floating(type_) && !(is_wild && has_any_bits)) {
        constexpr float special[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 3e38F, 1e-44F, NAN};
        store_real(to, type_, is_wild ? special[bits % 8] : static_cast<float>(whole));
      } else {
        whole = is_wild ? static_cast<std::int64_t>(random()) : whole;
        std::memcpy(to, &whole, size);
      }
    }
  }
  if (type_.code == kDLInt && !places_.empty() && choices.one_in(16)) {
    const std::int64_t stray = choices.extreme(values.greatest + 1);
    std::memcpy(&bytes_[places_[choices.below(product(shape_))]], &stray, size);
  }
}

DLTensor Storage::describe() {
  // An empty tensor has a null pointer, or one to memory that may not be touched.
  constexpr std::size_t unmapped = 64;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const nowhere = states_strides_ ? reinterpret_cast<void*>(unmapped) : nullptr;
  return {places_.empty() ? nowhere : bytes_.data(),
          {kDLCPU, 0},
          static_cast<int>(shape_.size()),
          type_,
          shape_.data(),
          states_strides_ ? strides_.data() : nullptr,
          origin_};
}

bool Storage::overlaps_itself() const {
  std::vector<bool> is_taken(bytes_.size());
  for (const std::size_t place : places_) {
    if (is_taken[place]) {
      return true;
    }
    is_taken[place] = true;
  }
  return false;
}

void Storage::copy_elements(const Storage& from) {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    std::memcpy(&bytes_[places_[i]], &from.bytes_[from.places_[i]], element_size());
  }
}

bool Storage::agrees_with(const Storage& other, const Agreement agreement) const {
  const std::size_t size = component_size(type_);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    for (std::size_t part = 0; part < element_size(); part += size) {
      const std::byte* const a = &bytes_[places_[i] + part];
      const std::byte* const b = &other.bytes_[other.places_[i] + part];
      if (std::memcmp(a, b, size) != 0 &&
          !(is_floating(type_) &&
            are_alike(load_real(a, type_), load_real(b, type_), type_, agreement))) {
        return false;
      }
    }
  }
  return true;
}

bool Storage::are_gaps_as_recorded() const {
  std::vector<std::byte> undone = bytes_;
  for (const std::size_t place : places_) {
    std::memcpy(&undone[place], &recorded_[place], element_size());
  }
  return undone == recorded_;
}

}  // namespace kograd::fuzz
