/// \file
/// Seeded cases for `check_scatter`.
#pragma once

#include "support/patterns.hpp"
#include "support/stored_scatter.hpp"

#include <vector>

namespace kograd::test {

/// Keeps the operator, the shapes, the axis or key, `broadcast` and `true_count` of `c`, and draws
/// all else: the direction, one of `types`, the reduction, the data, the layouts and so on.
ScatterCase with_random_options(ScatterCase c, Random& random,
                                const std::vector<DType>& types = all_compiled_types());

/// `count` of those, of which about a quarter are the take or get that matches the put `c`.
std::vector<ScatterCase> variations_of(const ScatterCase& c, int count, Random& random,
                                       const std::vector<DType>& types = all_compiled_types());

/// A valid case with random options, of a random shape of this rank, and a random axis and index
/// shape or a key of all kinds of items. Its x has at most `size` elements, and its points are at
/// most a few times as many. Some are empty.
ScatterCase random_scatter_case(ScatterOp op, int rank, std::int64_t size, Random& random);

}  // namespace kograd::test
