#include "core/index_error.hpp"

#include <stdexcept>
#include <string>

namespace kograd::impl {

void IndexErrorRecord::raise() const {
  std::uint64_t value = 0;
  for (int piece = 0; piece < pieces; ++piece) {
    value |= (words[piece] & piece_mask) << (piece * piece_bits);
  }
  const std::string number = std::to_string(static_cast<std::int64_t>(value));
  const std::string entry =
      " holds " + number + " at row-major position " + std::to_string(words[0] >> piece_bits);
  if (origin.is_valid_count) {
    throw std::out_of_range(op + (": count" + entry) + ", but a row has 0 to " +
                            std::to_string(extent) + " valid elements");
  }
  const std::string holder =
      std::string(op) + ": " +
      (origin.item < 0 ? "index" : "item " + std::to_string(origin.item) + " of the key");
  if (origin.is_mask_count) {
    throw std::out_of_range(holder + " is a mask with " + number +
                            " true elements, but the other shapes need " + std::to_string(extent));
  }
  throw std::out_of_range(holder + entry + ", which is out of range for extent " +
                          std::to_string(extent));
}

}  // namespace kograd::impl
