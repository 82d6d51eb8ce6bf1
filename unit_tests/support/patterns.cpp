#include "support/patterns.hpp"

#include <kograd/config.hpp>

#include <algorithm>
#include <iterator>

namespace kograd::test {
namespace {

constexpr const char* pattern_names[] = {
    "normal",     "uniform",    "all_equal",  "sorted",       "reversed",  "organ_pipe",
    "periodic",   "two_valued", "few_valued", "narrow",       "outliers",  "two_modes",
    "wide_range", "extremes",   "infinities", "signed_zeros", "subnormals"};

using Row = std::vector<Word>;

class RowMaker {
 public:
  RowMaker(const DType type, const std::size_t length, Random& random)
      : type_(type), floating_(is_floating(type)), length_(length), random_(random) {}

  Row make(const Pattern pattern) {
    switch (pattern) {
      case Pattern::normal:
        return normals(length_);
      case Pattern::uniform:
        return each([&] { return floating_ ? from_double(type_, random_.uniform()) : any(); });
      case Pattern::all_equal:
        return drawn_from(normals(1));
      case Pattern::sorted:
      case Pattern::reversed:
      case Pattern::organ_pipe:
        return monotonic(pattern);
      case Pattern::periodic:
        return periodic();
      case Pattern::two_valued:
        return two_groups({normals(1), normals(1), random_.chance(0.5) ? 0.5 : random_.uniform()});
      case Pattern::few_valued:
        return drawn_from(normals(random_.pick<std::size_t>({3, 5, 35})));
      case Pattern::narrow:
        return drawn_from(neighbours(normal()));
      case Pattern::outliers:
        return two_groups({{any(), any(), any()}, neighbours(normal()), 0.02});
      case Pattern::two_modes:
        return two_groups({neighbours(lowest(type_)), neighbours(highest(type_)), 0.5});
      case Pattern::wide_range:
        return each([&] { return any(); });
      case Pattern::extremes:
        return drawn_from(extremes());
      case Pattern::infinities:
        return two_groups(
            {{bound(true), bound(false)}, normals(64), random_.pick<double>({0.1, 0.7, 1})});
      case Pattern::signed_zeros:
        return two_groups({{tiny(0, true), tiny(0, false)}, normals(64), random_.uniform()});
      case Pattern::subnormals:
        break;
    }
    const auto most = random_.pick<std::int64_t>({1, 3, 127});
    return each([&] {
      const bool negative = random_.chance(0.5);
      return tiny(random_.between(0, most), negative);
    });
  }

  void add_nans(Row& row, Nans nans) {
    if (nans == Nans::by_row) {
      nans = static_cast<Nans>(random_.between(0, static_cast<int>(Nans::all)));
    }
    if (!floating_ || nans == Nans::none || row.empty()) {
      return;
    }
    if (nans == Nans::one) {
      row[random_.pick<std::size_t>({0, length_ - 1, random_.bits() % length_})] = nan();
      return;
    }
    constexpr double shares[] = {0, 0, 0.05, 0.5, 0.95, 1};
    for (Word& word : row) {
      if (random_.chance(shares[static_cast<int>(nans)])) {
        word = nan();
      }
    }
  }

 private:
  template <class Draw>
  Row each(const Draw& draw) {
    Row row(length_);
    std::generate(row.begin(), row.end(), draw);
    return row;
  }

  Row drawn_from(const Row& values) {
    return each([&] { return random_.pick(values); });
  }

  /// Unlike the arguments of a call, these are drawn in the same order by every compiler.
  struct Groups {
    Row first, second;
    double share;
  };

  /// Exactly `share` of the row, rounded down, comes from `first`.
  Row two_groups(const Groups& groups) {
    Row row = drawn_from(groups.second);
    std::generate_n(row.begin(),
                    static_cast<std::size_t>(groups.share * static_cast<double>(length_)),
                    [&] { return random_.pick(groups.first); });
    random_.shuffle(row);
    return row;
  }

  Row monotonic(const Pattern pattern) {
    Row row = normals(length_);
    std::sort(row.begin(), row.end(),
              [&](const Word a, const Word b) { return ordinal(type_, a) < ordinal(type_, b); });
    if (pattern == Pattern::reversed) {
      std::reverse(row.begin(), row.end());
    } else if (pattern == Pattern::organ_pipe) {
      const Row rising = row;
      for (std::size_t rank = 0; rank < length_; ++rank) {
        row[rank % 2 == 0 ? rank / 2 : length_ - 1 - rank / 2] = rising[rank];
      }
    }
    return row;
  }

  /// Periods that divide the strides of a regular sample make it see one phase only.
  Row periodic() {
    const auto period = random_.pick<std::size_t>({2, 3, 4, 7, 8, 16, 32, 64, 256, 1024});
    const Row cycle = normals(std::min(period, length_));
    std::size_t position = 0;
    return each([&] { return cycle[position++ % period]; });
  }

  Word normal() {
    if (floating_) {
      return from_double(type_, random_.normal());
    }
    const double least = to_double(type_, lowest(type_));
    const double range = to_double(type_, highest(type_)) - least;
    return from_double(type_, least + range / 2 + random_.normal() * range / 10);
  }

  Row normals(const std::size_t count) {
    Row values(count);
    std::generate(values.begin(), values.end(), [&] { return normal(); });
    return values;
  }

  /// Any bits but a NaN's.
  Word any() {
    const Word word = truncate(type_, random_.bits());
    return is_nan(type_, word) ? word ^ (sign_bit(type_) >> 1) : word;
  }

  Word nan() {
    const Word any_payload = truncate(type_, random_.bits()) | infinity(type_) | 1U;
    const Word edges[] = {any_payload, quiet_nan(type_), infinity(type_) + 1, sign_bit(type_) - 1};
    const Word sign = random_.bits() & sign_bit(type_);
    return edges[random_.bits() % std::size(edges)] | sign;
  }

  /// Values that differ from `base` in the last few bits.
  Row neighbours(const Word base) {
    Row values(random_.pick<std::size_t>({2, 4, 64}));
    for (std::size_t low_bits = 0; low_bits < values.size(); ++low_bits) {
      values[low_bits] = base ^ low_bits;
    }
    return values;
  }

  /// `steps` representable numbers away from zero.
  Word tiny(const Word steps, const bool negative) const {
    if (!negative) {
      return steps;
    }
    return floating_ ? steps | sign_bit(type_) : truncate(type_, 0 - steps);
  }

  Word bound(const bool lower) const {
    return (lower ? lowest(type_) : highest(type_)) + (floating_ ? 1 : 0);
  }

  /// Only a few of them in a row, so that the middles are extreme too.
  Row extremes() {
    Row values = {lowest(type_), lowest(type_) ^ 1U, highest(type_), highest(type_) ^ 1U,
                  bound(true),   bound(false),       tiny(1, true),  tiny(0, false)};
    random_.shuffle(values);
    values.resize(random_.pick<std::size_t>({1, 2, 2, 4, 8}));
    return values;
  }

  DType type_;
  bool floating_;
  std::size_t length_;
  Random& random_;
};

}  // namespace

const char* name(const Pattern pattern) { return pattern_names[static_cast<int>(pattern)]; }

const char* name(const Nans nans) {
  constexpr const char* names[] = {"none", "one", "few", "half", "most", "all", "by_row"};
  return names[static_cast<int>(nans)];
}

std::vector<Pattern> all_patterns() {
  std::vector<Pattern> patterns(std::size(pattern_names));
  for (std::size_t number = 0; number < patterns.size(); ++number) {
    patterns[number] = static_cast<Pattern>(number);
  }
  return patterns;
}

bool is_compiled(const DType type) {
  return (KOGRAD_TYPE_MASK & (1 << static_cast<int>(type))) != 0;
}

std::vector<DType> compiled_types() {
  std::vector<DType> types = all_compiled_types();
  types.erase(std::partition_point(types.begin(), types.end(), impl::is_ordered), types.end());
  return types;
}

std::vector<DType> all_compiled_types() {
  std::vector<DType> types;
  for (int number = 0; number < static_cast<int>(DType::unsupported); ++number) {
    if (is_compiled(static_cast<DType>(number))) {
      types.push_back(static_cast<DType>(number));
    }
  }
  return types;
}

Array make_data(const DType type, const Extents& shape, const AxisList& axes, const Pattern pattern,
                const Nans nans, Random& random) {
  const Rows rows(shape, axes);
  Array array = filled_array(type, shape);
  RowMaker maker(type, rows.offsets.size(), random);
  for (const std::int64_t start : rows.starts) {
    Row row = maker.make(pattern);
    maker.add_nans(row, nans);
    for (std::size_t position = 0; position < row.size(); ++position) {
      array.words[start + rows.offsets[position]] = row[position];
    }
  }
  return array;
}

}  // namespace kograd::test
