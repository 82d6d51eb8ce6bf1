#include "support/random_indices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kograd::test {

const char* name(const Hits hits) {
  constexpr const char* names[] = {"distinct", "uniform", "few", "one", "sorted", "runs", "skewed"};
  return names[static_cast<int>(hits)];
}

std::vector<Hits> all_hits() {
  return {Hits::distinct, Hits::uniform, Hits::few,   Hits::one,
          Hits::sorted,   Hits::runs,    Hits::skewed};
}

Extents random_slots(const std::int64_t count, const std::int64_t slots, const Hits hits,
                     Random& random) {
  Extents entries(count);
  if (count == 0) {
    return entries;
  }
  const std::int64_t start = random.between(0, slots - 1);
  std::int64_t step = random.between(1, slots);
  while (std::gcd(step, slots) != 1) {
    ++step;
  }
  // The slots in an order that visits each once.
  const auto slot_of_rank = [&](const std::int64_t rank) {
    return static_cast<std::int64_t>((start + __int128_t{rank} * step) % slots);
  };
  std::int64_t run_end = 0;
  for (std::int64_t entry = 0; entry < count; ++entry) {
    if (hits == Hits::distinct) {
      entries[entry] = slot_of_rank(entry);
    } else if (hits == Hits::few || hits == Hits::one) {
      entries[entry] = slot_of_rank(random.between(0, hits == Hits::few ? 2 : 0));
    } else if (hits == Hits::skewed) {
      const double rank = std::pow(static_cast<double>(slots) + 1, random.uniform());
      entries[entry] = slot_of_rank(static_cast<std::int64_t>(rank));
    } else if (entry < run_end) {
      entries[entry] = entries[entry - 1];
    } else {
      entries[entry] = random.between(0, slots - 1);
      run_end = hits == Hits::runs ? entry + random.between(1, 70) : 0;
    }
  }
  if (hits == Hits::distinct) {
    random.shuffle(entries);
  } else if (hits == Hits::sorted) {
    std::sort(entries.begin(), entries.end());
  }
  return entries;
}

Array random_mask(const Extents& shape, const std::int64_t true_count, const Hits hits,
                  Random& random) {
  Array mask = filled_array(DType::boolean, shape);
  const std::int64_t size = count_elements(shape);
  const std::int64_t count = std::min(true_count, size);
  std::fill_n(mask.words.begin() + random.between(0, size - count), count, 1);
  if (hits != Hits::sorted) {
    random.shuffle(mask.words);
  }
  return mask;
}

}  // namespace kograd::test
