#include "support/sweep.hpp"

#include <algorithm>
#include <set>

namespace kograd::test {
namespace {

/// Deals every card once before it deals any again.
template <class Card>
class Deck {
 public:
  explicit Deck(const std::vector<Card>& cards) : cards_(cards) {}

  Card deal(Random& random) {
    if (left_ == 0) {
      random.shuffle(cards_);
      left_ = cards_.size();
    }
    return cards_.at(--left_);
  }

 private:
  std::vector<Card> cards_;
  std::size_t left_ = 0;
};

/// 1 only if `length` has no proper divisor.
std::int64_t draw_divisor(const std::int64_t length, Random& random) {
  Extents divisors;
  for (std::int64_t divisor = 2; divisor * divisor <= length; ++divisor) {
    if (length % divisor == 0) {
      divisors.push_back(divisor);
      divisors.push_back(length / divisor);
    }
  }
  return divisors.empty() ? 1 : random.pick(divisors);
}

void orient(Case& c, const Orientation orientation, const std::int64_t rows,
            const std::int64_t length, Random& random) {
  if (orientation == Orientation::multi_run) {
    const std::int64_t runs = draw_divisor(length, random);
    c.shape = {runs, rows, length / runs};
    c.axes = Extents{0, 2};
  } else if (orientation == Orientation::strided) {
    c.shape = {length, rows};
    c.axes = Extents{0};
  } else {
    c.shape = {rows, length};
    c.axes = Extents{1};
  }
}

}  // namespace

void draw_options(Case& c, Random& random) {
  c.skip_nan = random.chance(c.nans == Nans::none ? 0.3 : 0.75);
  c.mode = random.chance(0.6) ? Mode::avg : Mode::min;
  c.ties = random.pick<Ties>({Ties::automatic, Ties::indexed, Ties::evenly});
  c.keepdim = random.chance(0.25);
  c.double_out = !is_floating(c.type) && random.chance(0.25);
  c.with_index = random.chance(0.5);
  c.add_to = random.chance(0.3);
  c.omit_x = random.chance(0.3);
  c.any_pairs = random.chance(0.1);
  c.result_layout = random.chance(0.5) ? Layout::row_major : random.pick(output_layouts());
  const bool follows_x = c.layout != Layout::broadcast && random.chance(0.75);
  c.gradient_layout = follows_x ? c.layout : random.pick(output_layouts());
  c.seed = random.bits() >> 40;
}

std::vector<Case> sweep_cases(const Sweep& sweep) {
  Random random(sweep.seed);
  Deck row_counts(sweep.row_counts);
  Deck orientations(sweep.orientations);
  Deck types(sweep.types);
  Deck patterns(sweep.patterns);
  Deck nans(sweep.nans);
  Deck layouts(sweep.layouts);
  const bool lists_row_major =
      std::count(sweep.layouts.begin(), sweep.layouts.end(), Layout::row_major) != 0;
  std::vector<Case> cases;
  for (const std::int64_t length : sweep.lengths) {
    const std::int64_t most_rows =
        std::max<std::int64_t>(sweep.max_elements / std::max<std::int64_t>(length, 1), 1);
    for (int number = 0; number < sweep.cases_per_length; ++number) {
      Case& c = cases.emplace_back();
      const std::int64_t rows = std::min(row_counts.deal(random), most_rows);
      orient(c, orientations.deal(random), rows, length, random);
      c.type = types.deal(random);
      c.pattern = patterns.deal(random);
      c.nans = is_floating(c.type) ? nans.deal(random) : Nans::none;
      c.layout = lists_row_major && random.chance(0.5) ? Layout::row_major : layouts.deal(random);
      draw_options(c, random);
    }
  }
  return cases;
}

Extents lengths_around(const Extents& thresholds) {
  std::set<std::int64_t> lengths;
  for (const std::int64_t threshold : thresholds) {
    lengths.insert({std::max<std::int64_t>(threshold - 1, 1), threshold, threshold + 1});
  }
  return {lengths.begin(), lengths.end()};
}

}  // namespace kograd::test
