#include "core/error.hpp"

#include <stdexcept>

namespace kograd::impl {

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (int axis = 0; axis < shape.rank; ++axis) {
    text += (axis == 0 ? "" : ", ") + std::to_string(shape.extents[axis]);
  }
  return text + ")";
}

void refuse(const char* op, const std::string& cause) {
  throw std::invalid_argument(op + (": " + cause));
}

}  // namespace kograd::impl
