/// \file
/// Checks of what a selection is told besides its shapes. All throw std::invalid_argument.
#pragma once

#include "select/problem.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace kograd::impl {

/// The shortest text that tells `number` from its neighbours, with all digits of a 64-bit integer.
std::string to_text(const GivenNumber& number);

void check_options(const char* op, const MedianOptions& options);

/// Refuses an unknown method, an empty list, and a quantile outside [0, 1].
void check_quantiles(const char* op, const Quantiles& q, const QuantileOptions& options);

/// `k` as a rank from 0 in a row of `length`.
std::int64_t wrap_rank(const char* op, std::int64_t k, std::int64_t length);

/// What is missing in `x`, as the regimes need it.
struct CheckedMissing {
  CheckedMissing(const char* op, const MissingData& given, const Tensor& x);

  Missing missing;
  Tensor mask;  ///< Broadcast to x; without a mask all its strides are 0.
};

}  // namespace kograd::impl
