/// \file
/// Loads and stores of several elements a thread. Offsets count bytes. Bit `k` of `valid` says
/// whether element `k` exists; the test of the type stays outside the loop over them.
#pragma once

#include "primitives/kept_address.hpp"
#include "primitives/number.hpp"
#include "primitives/scalar.hpp"
#include "scatter/gpu/tuning.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::gpu {

/// An operand without its strides.
struct Data {
  std::byte* bytes = nullptr;
  DType type = DType::unsupported;
  int size = 0;
  bool add = false;

  static Data of(void* const data, const DType type, const bool add = false) {
    return {static_cast<std::byte*>(data), type, size_of(type), add};
  }

  KOGRAD_FUNCTION explicit operator bool() const { return bytes != nullptr; }
};

/// How kernels tell each other that an index is bad. Which one is found out afterwards.
struct Guard {
  std::uint64_t* suspect = nullptr;
  int* raised = nullptr;  ///< For the host.
  std::uint64_t call = 0;
  bool protects = false;

  KOGRAD_FUNCTION void notice() const {
    *suspect = call;
    *raised = 1;
  }
  KOGRAD_FUNCTION bool has_noticed() const { return *suspect == call; }

  /// The same for all threads: under protection, an earlier kernel has seen every index.
  KOGRAD_FUNCTION bool halts() const { return protects && has_noticed(); }
};

inline constexpr unsigned all_valid = (1U << batch_length) - 1;

KOGRAD_FUNCTION bool has(const unsigned valid, const int k) { return (valid & (1U << k)) != 0; }

template <class T>
KOGRAD_FUNCTION T& element_at(std::byte* const bytes, const std::int64_t offset = 0) {
  return reinterpret_cast<Stored<T>*>(bytes + offset)->number;
}

// Places are an array of offsets, or one of the following. `for_each_place` calls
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
template <class Element, class Number, int N, class Places>
KOGRAD_FUNCTION void load_as(Number (&numbers)[N], std::byte* const bytes, const Places& places,
                             const unsigned valid) {
  for_each_place<N>(bytes, places, valid, [&](const int k, std::byte* address, const bool exists) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend
    numbers[k] = exists ? element_at<Element>(address) : Element();
  });
}

template <class Element, class Number, int N, class Places>
KOGRAD_FUNCTION void store_as(const Number (&numbers)[N], std::byte* const bytes,
                              const Places& places, const unsigned valid) {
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

template <class Number, int N, class Places>
KOGRAD_FUNCTION void load(Number (&numbers)[N], const Data& data, const Places& places,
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

template <class Number, int N, class Places>
KOGRAD_FUNCTION void store(const Number (&numbers)[N], const Data& data, const Places& places,
                           const unsigned valid) {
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
template <class Number, int N, class Places>
KOGRAD_FUNCTION void store_or_add(Number (&numbers)[N], const Data& data, const Places& places,
                                  unsigned valid) {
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

/// Those of `valid` whose byte is not 0.
template <int N, class Places>
KOGRAD_FUNCTION unsigned load_mask(const Data& mask, const Places& places, const unsigned valid) {
  std::uint32_t bytes[N];
  load_as<std::uint8_t>(bytes, mask.bytes, places, valid);
  unsigned set = 0;
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    set |= bytes[k] != 0 ? 1U << k : 0;
  }
  return set;
}

template <int N, class Places>
KOGRAD_FUNCTION void load_indices(std::int64_t (&indices)[N], const Data& index,
                                  const Places& places, const unsigned valid) {
  if (index.type == DType::i64) {
    load_as<std::int64_t>(indices, index.bytes, places, valid);
  } else {
    load_as<std::int32_t>(indices, index.bytes, places, valid);
  }
}

/// In 0 to `extent` - 1 if and only if the index is valid.
KOGRAD_FUNCTION std::uint64_t wrap_index(const std::int64_t index, const std::int64_t extent) {
  return static_cast<std::uint64_t>(index < 0 ? index + extent : index);
}

/// Loads indices and wraps them. Bad ones are noticed, and become 0.
template <int N, class Places>
KOGRAD_FUNCTION void load_slots(std::int64_t (&slots)[N], const Data& index, const Places& places,
                                const unsigned valid, const std::int64_t extent,
                                const Guard& guard) {
  load_indices(slots, index, places, valid);
  bool are_plain = true;
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    are_plain &= static_cast<std::uint64_t>(slots[k]) < static_cast<std::uint64_t>(extent);
  }
  if (!are_plain) {
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      const std::uint64_t slot = wrap_index(slots[k], extent);
      const bool is_bad = slot >= static_cast<std::uint64_t>(extent);
      slots[k] = is_bad ? 0 : static_cast<std::int64_t>(slot);
      if (is_bad) {
        guard.notice();
      }
    }
  }
}

/// Calls `visit(Number())` with an integer that moves the elements of `type`.
template <class Visit>
void with_word(const DType type, const Visit& visit) {
  if (size_of(type) == 8) {
    visit(std::int64_t{0});
  } else {
    visit(std::int32_t{0});
  }
}

/// As `with_number`, for a type that is not complex.
template <class Visit>
void with_real_number(const DType type, const Visit& visit) {
  with_number(type, [&](auto number) {
    if constexpr (!is_complex_number<decltype(number)>) {
      visit(number);
    }
  });
}

/// A number that moves the elements of `type` and adds two of them.
template <class Visit>
void with_word_or_real(const DType type, const Visit& visit) {
  if (is_floating(type)) {
    with_real_number(type, visit);
  } else {
    with_word(type, visit);
  }
}

}  // namespace kograd::impl::gpu
