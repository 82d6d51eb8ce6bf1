/// \file
/// How a kernel tells the host about a bad index.
#pragma once

#include <kograd/impl/base/macros.hpp>

#include <cstdint>

namespace kograd::impl {

/// Which argument a bad number came from.
struct IndexOrigin {
  int item = -1;  ///< Its place in a key, or -1 for the argument `index`.

  /// The number is how many elements of a mask are true, and the extent how many should be.
  bool is_mask_count = false;

  /// The number is from the argument `count`, and the extent is the length of a row.
  bool is_valid_count = false;
};

/// The first bad entry of the first call that had one. Lives in the memory of the execution space.
///
/// Which entry is reported must not depend on timing, and its value must belong to its position.
/// No atomic is wide enough for both, so the value is cut into pieces, and each word takes the
/// minimum of (position, piece): all words then come from the entry with the least position.
struct IndexErrorRecord {
  static constexpr int piece_bits = 16;
  static constexpr int pieces = 64 / piece_bits;
  static constexpr std::uint64_t piece_mask = (std::uint64_t{1} << piece_bits) - 1;
  static constexpr std::uint64_t unset = ~std::uint64_t{0};

  std::uint64_t call = unset;
  std::uint64_t words[pieces] = {unset, unset, unset, unset};
  const char* op = nullptr;  ///< A literal of the host program; the device only copies the pointer.
  std::int64_t extent = 0;
  IndexOrigin origin;

  /// The last call in which a kernel noticed a bad index. A later kernel then finds its position.
  std::uint64_t suspect = unset;

  KOGRAD_FUNCTION static std::uint64_t word(const int piece, const std::int64_t position,
                                            const std::int64_t value) {
    return (static_cast<std::uint64_t>(position) << piece_bits) |
           ((static_cast<std::uint64_t>(value) >> (piece * piece_bits)) & piece_mask);
  }

  /// Throws std::out_of_range with the position, the value and the extent.
  [[noreturn]] void raise() const;
};

}  // namespace kograd::impl
