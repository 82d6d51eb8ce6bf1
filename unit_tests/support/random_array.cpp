#include "support/random_array.hpp"

#include <algorithm>
#include <cmath>

namespace kograd::test {
namespace {

Word random_sign(const DType type, Random& random) { return random.bits() & sign_bit(type); }

Word any_nan(const DType type, Random& random) {
  return infinity(type) | truncate(type, random.bits()) | 1;
}

Word whole_number(const DType type, Random& random) {
  const std::int64_t value = random.between(-4, 4);
  return is_floating(type) ? from_double(type, static_cast<double>(value))
                           : truncate(type, static_cast<Word>(value));
}

Word floating_term(const DType type, const Numbers numbers, Random& random) {
  if (numbers == Numbers::normal) {
    return from_double(type, random.normal());
  }
  if (numbers == Numbers::mixed) {
    const int top = type == DType::f16 ? 14 : std::ilogb(to_double(type, highest(type))) - 26;
    const auto exponent = static_cast<int>(random.between(std::ilogb(to_double(type, 1)), top));
    const Word sign = random_sign(type, random);
    return sign | from_double(type, std::ldexp(1 + random.uniform(), exponent));
  }
  switch (numbers == Numbers::special ? random.between(0, 31) : -1) {
    case 0:
      return any_nan(type, random);
    case 1:
    case 2:
      return random_sign(type, random) | infinity(type);
    case 3:
    case 4: {
      const Word sign = random_sign(type, random);
      return sign | static_cast<Word>(random.between(1, 99));
    }
    case 5:
    case 6:
    case 7:
    case 8:
      return random_sign(type, random);
    default:
      return whole_number(type, random);
  }
}

}  // namespace

const char* name(const Numbers numbers) {
  constexpr const char* names[] = {"whole", "normal", "mixed", "special"};
  return names[static_cast<int>(numbers)];
}

Array random_array(const DType type, const Extents& shape, const Numbers numbers, Random& random) {
  Array array = filled_array(type, shape);
  const DType component = component_of(type);
  for (Word& word : array.words) {
    if (type == DType::boolean) {
      word = random.chance(0.25) ? 1 : 0;
    } else if (is_floating(component)) {
      word = floating_term(component, numbers, random);
    } else {
      word = numbers == Numbers::whole ? whole_number(type, random) : truncate(type, random.bits());
    }
  }
  return array;
}

Array random_factors(const DType type, const Extents& shape, const Numbers numbers,
                     const std::int64_t count, Random& random) {
  Array array = filled_array(type, shape);
  const DType component = component_of(type);
  const int parts = words_per_element(type);
  const double rare = 0.5 / static_cast<double>(std::max<std::int64_t>(count, 4));
  const bool is_whole = numbers == Numbers::whole || numbers == Numbers::special;
  for (std::size_t start = 0; start < array.words.size(); start += parts) {
    Word* const words = &array.words[start];
    if (!is_floating(component)) {
      const Word odd = numbers == Numbers::whole ? whole_number(type, random) : random.bits();
      words[0] = truncate(type, (odd | 1) * (random.chance(2 * rare) ? random.between(0, 2) : 1));
      continue;
    }
    double modulus = std::exp2((random.uniform() - 0.5) * 16 * rare);
    if (is_whole) {
      modulus = random.chance(rare) ? 0 : (random.chance(4 * rare) ? 2 : 1);
    }
    if (parts == 2 && !is_whole) {
      const double angle = 2 * M_PI * random.uniform();
      words[0] = from_double(component, modulus * std::cos(angle));
      words[1] = from_double(component, modulus * std::sin(angle));
    } else if (parts == 1 && numbers == Numbers::special && random.chance(rare)) {
      words[0] =
          random.chance(0.25) ? any_nan(type, random) : random_sign(type, random) | infinity(type);
    } else {
      words[random.between(0, parts - 1)] =
          random_sign(component, random) | from_double(component, modulus);
    }
  }
  return array;
}

}  // namespace kograd::test
