/// \file
/// Seeded data of any element type, for sums and products.
#pragma once

#include "support/random.hpp"
#include "support/reference/array.hpp"

namespace kograd::test {

/// Integers are random bits, unless the numbers are `whole`. No sum of up to 2^24 finite elements
/// overflows in the type in which it is computed.
enum class Numbers {
  whole,    ///< From -4 to 4: many ties, and sums that are exact in every grouping.
  normal,   ///< Mean 0 and variance 1.
  mixed,    ///< Magnitudes from all over the range of the type.
  special,  ///< Whole, among infinities, NaNs of any payload, signed zeros and subnormals.
};

const char* name(Numbers numbers);

/// A bool is true in one of four elements.
Array random_array(DType type, const Extents& shape, Numbers numbers, Random& random);

/// Factors of which no `count` overflow or underflow in any grouping. Integers are odd, but for a
/// few. `whole` ones are 0, units and twos; `special` ones hold infinities and NaNs too, unless
/// they are complex, whose infinite products depend on the grouping.
Array random_factors(DType type, const Extents& shape, Numbers numbers, std::int64_t count,
                     Random& random);

}  // namespace kograd::test
