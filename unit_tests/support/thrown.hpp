#pragma once

#include <string>

namespace kograd::test {

/// The message of the `Error` that `call` throws. Any other exception passes through.
template <class Error, class Call>
std::string thrown(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace kograd::test
