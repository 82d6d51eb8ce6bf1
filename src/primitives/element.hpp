/// \file
/// Elements as bits. Kernels move data by element size and carry it in a `Word`: int32 for types
/// of up to 4 bytes, sign-extended, and int64 for the others. Only the few operations that need
/// the type, once per row or per gradient, branch on it.
#pragma once

#include <kograd/impl/base/dtype.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "kograd's own files need NaNs and infinities: compile them without -ffast-math"
#endif

namespace kograd::impl {

/// A signed integer of `Size` bytes, through which an element of any type may be accessed.
template <int Size>
struct __attribute__((may_alias)) Bits {
  std::conditional_t<Size == 1, std::int8_t,
                     std::conditional_t<Size == 2, std::int16_t,
                                        std::conditional_t<Size == 4, std::int32_t, std::int64_t>>>
      value;
};

/// Calls `visit(Bits<size>())`, for a size that `Word` carries.
template <class Word, class Visit>
KOGRAD_FUNCTION void with_bits([[maybe_unused]] const int size, const Visit& visit) {
  if constexpr (sizeof(Word) == 8) {
    visit(Bits<8>());
  } else if (size == 4) {
    visit(Bits<4>());
  } else if (size == 2) {
    visit(Bits<2>());
  } else {
    visit(Bits<1>());
  }
}

template <class Word>
KOGRAD_FUNCTION Word load_word(const void* data, const std::int64_t offset, const int size) {
  Word word = 0;
  with_bits<Word>(size, [&](auto bits) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend
    word = static_cast<const decltype(bits)*>(data)[offset].value;
  });
  return word;
}

template <class Word>
KOGRAD_FUNCTION void store_word(void* data, const std::int64_t offset, const int size,
                                const Word word) {
  with_bits<Word>(size, [&](auto bits) {
    static_cast<decltype(bits)*>(data)[offset].value = static_cast<decltype(bits.value)>(word);
  });
}

/// The type in which a floating element computes.
template <class Word>
using Real = std::conditional_t<sizeof(Word) == 8, double, float>;

/// \pre is_floating(type)
template <class Word>
KOGRAD_FUNCTION Real<Word> to_real(const Word word, const DType type) {
  if (sizeof(Word) == 8 || type == DType::f32) {
    return bit_cast<Real<Word>>(word);
  }
  const auto bits = static_cast<std::uint16_t>(word);
  return type == DType::f16 ? static_cast<float>(float16::from_bits(bits))
                            : static_cast<float>(bfloat16::from_bits(bits));
}

/// Rounds to nearest-even. \pre is_floating(type)
template <class Word>
KOGRAD_FUNCTION Word from_real(const Real<Word> real, const DType type) {
  if (sizeof(Word) == 8 || type == DType::f32) {
    return bit_cast<Word>(real);
  }
  const auto value = static_cast<float>(real);
  return static_cast<std::int16_t>(type == DType::f16 ? float16(value).bits()
                                                      : bfloat16(value).bits());
}

/// `word / count`: rounded for floating types, truncated toward zero for integers.
/// \pre count >= 1
template <class Word>
KOGRAD_FUNCTION Word divide_word(const Word word, const std::int64_t count, const DType type) {
  if (count == 1) {
    return word;
  }
  if (is_floating(type)) {
    const Real<Word> real = to_real(word, type);
    // In double a count above 2^24 is still exact, and a smaller one gives the float quotient.
    const auto share =
        count == 2
            ? real / 2
            : static_cast<Real<Word>>(static_cast<double>(real) / static_cast<double>(count));
    return from_real<Word>(share, type);
  }
  const Word mask = type == DType::u8 ? 0xff : (type == DType::u16 ? 0xffff : -1);
  return static_cast<Word>((word & mask) / count);
}

/// `a + b`: rounded for floating types, wrapped for integers.
template <class Word>
KOGRAD_FUNCTION Word add_words(const Word a, const Word b, const DType type) {
  using Unsigned = std::make_unsigned_t<Word>;
  return is_floating(type) ? from_real<Word>(to_real(a, type) + to_real(b, type), type)
                           : static_cast<Word>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
}

/// The store primitive of every gradient: overwrites an element, or adds to it for `add_to`.
struct GradientStore {
  void* data;
  DType type;
  int size;
  bool add;

  template <class Word>
  KOGRAD_FUNCTION void operator()(const std::int64_t offset, const Word word) const {
    store_word(data, offset, size,
               add ? add_words(load_word<Word>(data, offset, size), word, type) : word);
  }
};

}  // namespace kograd::impl
