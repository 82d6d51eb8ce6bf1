#pragma once

#include "primitives/scalar.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// The widest store of a GPU thread.
struct __attribute__((aligned(16), may_alias)) WideWord {
  std::uint32_t words[4];
};

/// A team zeroes a range of bytes, with wide stores between its ends.
template <class Team>
KOGRAD_FUNCTION void fill_zeros(const Team& team, std::byte* const data, const int bytes) {
  constexpr int size = sizeof(WideWord);
  const int head = min(static_cast<int>(-reinterpret_cast<std::uintptr_t>(data) % size), bytes);
  const int wide = (bytes - head) / size;
  for (int i = team.rank(); i < wide; i += team.size()) {
    reinterpret_cast<WideWord*>(data + head)[i] = WideWord{};
  }
  for (int i = team.rank(); i < bytes - size * wide; i += team.size()) {
    data[i < head ? i : i + size * wide] = std::byte{0};
  }
}

}  // namespace kograd::impl
