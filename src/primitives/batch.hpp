/// \file
/// Loads and stores of a *batch*, which is several elements for each GPU thread. The element type
/// is known only at run time, and is tested once outside the loop. Offsets count bytes. Bit `k` of
/// `valid` says whether element `k` exists.
#pragma once

#include "primitives/kept_address.hpp"
#include "primitives/number.hpp"
#include "primitives/scalar.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// A thread loads this many elements of a tensor before it uses one. That keeps enough bytes in
/// flight without wide loads, so that no stride or alignment is a special case.
inline constexpr int batch_length = 8;

/// A pointer with its element type, and whether stores through it should add.
struct TypedData {
  std::byte* bytes = nullptr;
  DType type = DType::unsupported;
  int size = 0;
  bool add = false;

  static TypedData of(void* const data, const DType type, const bool add = false) {
    return {static_cast<std::byte*>(data), type, size_of(type), add};
  }

  KOGRAD_FUNCTION explicit operator bool() const { return bytes != nullptr; }
};

inline constexpr unsigned all_valid = (1U << batch_length) - 1;

KOGRAD_FUNCTION bool has(const unsigned valid, const int k) { return (valid & (1U << k)) != 0; }

template <class T>
KOGRAD_FUNCTION T& element_at(std::byte* const bytes, const std::int64_t offset = 0) {
  return reinterpret_cast<Stored<T>*>(bytes + offset)->number;
}

KOGRAD_FUNCTION std::int64_t number_in(std::byte* const address, const int size) {
  return size == 8 ? element_at<std::int64_t>(address) : element_at<std::int32_t>(address);
}

/// Element `i` of an array of i32 or i64.
KOGRAD_FUNCTION std::int64_t number_at(const TypedData& numbers, const std::int64_t i) {
  return number_in(numbers.bytes + i * numbers.size, numbers.size);
}

// `Addresses` are an array of offsets, or one of the structs below. `for_each_place` calls
// `visit(k, address, whether k is valid)` for the first `N`, in as few instructions as it can.

template <int N, class Visit>
KOGRAD_FUNCTION void for_each_place(std::byte* const bytes, const std::int64_t (&offsets)[N],
                                    const unsigned valid, const Visit& visit) {
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    visit(k, kept_address(bytes, offsets[k]), has(valid, k));
  }
}

/// Evenly spaced offsets.
struct Spaced {
  std::int64_t first;
  std::int64_t step;

  KOGRAD_FUNCTION std::int64_t operator[](const int k) const { return first + k * step; }
};

template <int N, class Visit>
KOGRAD_FUNCTION void for_each_place(std::byte* const bytes, const Spaced& places,
                                    const unsigned valid, const Visit& visit) {
  std::byte* address = kept_address(bytes, places.first);
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    visit(k, address, has(valid, k));
    address = kept_address(address, places.step);
  }
}

/// Offsets at distances that are the same for all threads. Most threads have all of them.
struct Stepped {
  std::int64_t first;
  const std::int64_t (&steps)[batch_length];
};

template <int N, class Visit>
KOGRAD_FUNCTION void for_each_place(std::byte* const bytes, const Stepped& places,
                                    const unsigned valid, const Visit& visit) {
  std::byte* const first = kept_address(bytes, places.first);
  if (valid == all_valid) {
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      visit(k, first + (k == 0 ? 0 : places.steps[k]), true);
    }
  } else {
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      visit(k, kept_address(first, k == 0 ? 0 : places.steps[k]), has(valid, k));
    }
  }
}

/// The offsets of numbered elements.
template <class Count>
struct Scaled {
  const Count (&numbers)[batch_length];
  std::int64_t stride;
};

template <int N, class Count, class Visit>
KOGRAD_FUNCTION void for_each_place(std::byte* const bytes, const Scaled<Count>& places,
                                    const unsigned valid, const Visit& visit) {
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    visit(k, kept_address(bytes, static_cast<std::int64_t>(places.numbers[k]) * places.stride),
          has(valid, k));
  }
}

/// Elements that do not exist become 0.
template <class Element, class Number, int N, class Addresses>
KOGRAD_FUNCTION void load_as(Number (&numbers)[N], std::byte* const bytes, const Addresses& places,
                             const unsigned valid) {
  for_each_place<N>(bytes, places, valid, [&](const int k, std::byte* address, const bool exists) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend
    numbers[k] = exists ? element_at<Element>(address) : Element();
  });
}

template <class Element, class Number, int N, class Addresses>
KOGRAD_FUNCTION void store_as(const Number (&numbers)[N], std::byte* const bytes,
                              const Addresses& places, const unsigned valid) {
  for_each_place<N>(bytes, places, valid, [&](const int k, std::byte* address, const bool exists) {
    if (exists) {
      element_at<Element>(address) = static_cast<Element>(numbers[k]);
    }
  });
}

/// Calls `visit(Element())` with a signed integer of `size` bytes, which is less than Number's.
template <class Number, class Visit>
KOGRAD_FUNCTION void with_narrow_bits(const int size, const Visit& visit) {
  if (sizeof(Number) == 8 && size == 4) {
    visit(std::int32_t{0});
  } else if (std::is_integral_v<Number> && size == 1) {
    visit(std::int8_t{0});
  } else {
    visit(std::int16_t{0});
  }
}

template <class Number, int N, class Addresses>
KOGRAD_FUNCTION void load(Number (&numbers)[N], const TypedData& data, const Addresses& places,
                          const unsigned valid) {
  if (is_complex_number<Number> || data.size == static_cast<int>(sizeof(Number))) {
    load_as<Number>(numbers, data.bytes, places, valid);
  } else if constexpr (!is_complex_number<Number>) {
    std::int32_t words[N];
    with_narrow_bits<Number>(data.size, [&](auto element) {
      load_as<decltype(element)>(words, data.bytes, places, valid);
    });
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      numbers[k] = widen<Number>(words[k], data.type);
    }
  }
}

template <class Number, int N, class Addresses>
KOGRAD_FUNCTION void store(const Number (&numbers)[N], const TypedData& data,
                           const Addresses& places, const unsigned valid) {
  if (is_complex_number<Number> || data.size == static_cast<int>(sizeof(Number))) {
    store_as<Number>(numbers, data.bytes, places, valid);
  } else if constexpr (!is_complex_number<Number>) {
    std::int32_t words[N];
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      words[k] = narrow(numbers[k], data.type);
    }
    with_narrow_bits<Number>(data.size, [&](auto element) {
      store_as<decltype(element)>(words, data.bytes, places, valid);
    });
  }
}

/// Stores, or with `data.add` adds what is not zero. Changes `numbers`.
template <class Number, int N, class Addresses>
KOGRAD_FUNCTION void store_or_add(Number (&numbers)[N], const TypedData& data,
                                  const Addresses& places, unsigned valid) {
  if (data.add) {
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      valid &= is_zero(numbers[k]) ? ~(1U << k) : ~0U;
    }
    Number old[N];
    load(old, data, places, valid);
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      numbers[k] = plus(old[k], numbers[k]);
    }
  }
  store(numbers, data, places, valid);
}

/// Returns those bits of `valid` whose byte in the mask is not 0.
template <int N, class Addresses>
KOGRAD_FUNCTION unsigned load_mask(const TypedData& mask, const Addresses& places,
                                   const unsigned valid) {
  std::uint32_t bytes[N];
  load_as<std::uint8_t>(bytes, mask.bytes, places, valid);
  unsigned set = 0;
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    set |= bytes[k] != 0 ? 1U << k : 0;
  }
  return set;
}

}  // namespace kograd::impl
