#include "core/index_error.hpp"

#include <stdexcept>
#include <string>

namespace kograd::impl {

void IndexErrorRecord::raise() const {
  std::uint64_t value = 0;
  for (int piece = 0; piece < pieces; ++piece) {
    value |= (words[piece] & piece_mask) << (piece * piece_bits);
  }
  throw std::out_of_range(std::string(op) + ": index holds " +
                          std::to_string(static_cast<std::int64_t>(value)) +
                          " at row-major position " + std::to_string(words[0] >> piece_bits) +
                          ", which is out of range for extent " + std::to_string(extent));
}

}  // namespace kograd::impl
