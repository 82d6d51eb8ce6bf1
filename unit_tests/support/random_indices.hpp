/// \file
/// Seeded indices and masks.
#pragma once

#include "support/random.hpp"
#include "support/reference/array.hpp"

#include <vector>

namespace kograd::test {

/// How the entries of one line fall on its slots.
enum class Hits {
  distinct,  ///< No duplicates, or as few as the slots allow.
  uniform,
  few,     ///< On three slots.
  one,     ///< Only duplicates.
  sorted,  ///< Uniform, in ascending order.
  runs,    ///< Up to 70 neighbours share a slot.
  skewed,  ///< A power law: a few slots take most entries, and many take one.
};

const char* name(Hits hits);
std::vector<Hits> all_hits();

/// `count` numbers from 0 to `slots - 1`. \pre There is a slot, or no entry.
Extents random_slots(std::int64_t count, std::int64_t slots, Hits hits, Random& random);

/// With `true_count` true elements, or all if that is fewer. Under `sorted` they are one run.
Array random_mask(const Extents& shape, std::int64_t true_count, Hits hits, Random& random);

}  // namespace kograd::test
