/// \file
/// Checks of a selection's options: all its arguments but the shapes. They throw
/// std::invalid_argument.
#pragma once

#include "select/problem.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace kograd::impl::select {

/// The shortest text that identifies `number`. A 64-bit integer keeps all its digits.
std::string to_text(const GivenNumber& number);

void check_options(const char* op, const MedianOptions& options);

/// Refuses an unknown method, an empty list, and a quantile outside [0, 1].
void check_quantiles(const char* op, const Quantiles& q, const QuantileOptions& options);

/// Checks `k` for a row of `length`, and counts a negative one from the end.
std::int64_t wrap_rank(const char* op, std::int64_t k, std::int64_t length);

/// The fill value and the mask of `x`, checked and converted for the regimes.
struct CheckedMissing {
  CheckedMissing(const char* op, const MissingData& given, const Tensor& x);

  Missing missing;
  Tensor mask;  ///< Broadcast to x; without a mask all its strides are 0.
};

}  // namespace kograd::impl::select
