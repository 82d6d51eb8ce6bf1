/// \file
/// Builds and throws the errors for bad arguments.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <string>

namespace kograd::impl {

/// "(4, 6)", or "()" for rank 0.
std::string to_string(const Shape& shape);

/// Throws std::invalid_argument with the text "op: cause".
[[noreturn]] void refuse(const char* op, const std::string& cause);

}  // namespace kograd::impl
