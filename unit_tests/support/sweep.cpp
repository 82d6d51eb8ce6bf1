#include "support/sweep.hpp"

#include <algorithm>
#include <numeric>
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

Extents draw_shape(const int rank, const std::int64_t most_elements, Random& random) {
  Extents shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t room = most_elements / count_elements(shape);
    shape.push_back(std::min(random.pick<std::int64_t>({1, 2, 2, 3, 3, 4, 5, 17, 40}), room));
  }
  random.shuffle(shape);
  return shape;
}

/// Some axes, in any order and with either sign; or `all_axes`.
AxisList draw_axes(const int rank, Random& random) {
  if (random.chance(0.15)) {
    return std::nullopt;
  }
  const int choices = std::max(rank, 1);
  Extents axes(choices);
  std::iota(axes.begin(), axes.end(), 0);
  random.shuffle(axes);
  axes.resize(random.between(1, choices));
  for (std::int64_t& axis : axes) {
    axis -= random.chance(0.3) ? choices : 0;
  }
  return axes;
}

/// Any, or one at which ranks meet or rounding turns: an end, a rank, or halfway between two.
double draw_quantile(const std::int64_t length, Random& random) {
  const std::int64_t halves = 2 * std::max<std::int64_t>(length - 1, 1);
  const double at_half =
      static_cast<double>(random.between(0, halves)) / static_cast<double>(halves);
  return random.pick<double>({random.uniform(), random.uniform(), random.uniform(), at_half,
                              at_half, random.pick<double>({0.05, 0.25, 0.5, 0.75, 0.95}),
                              random.pick<double>({0, 1, 0x1p-1074, 1 - 0x1p-53, 0.001, 0.999})});
}

void draw_quantiles(Case& c, const std::int64_t length, Random& random) {
  // The longest list takes two turns.
  const int size = random.pick<int>({1, 1, 1, 2, 2, 3, 3, 3, 3, 4, 5, 8, 9, 32, 35});
  const bool is_crowded = random.chance(0.2);
  c.q = {draw_quantile(length, random)};
  while (static_cast<int>(c.q.size()) < size) {
    const double near = c.q[0] + random.normal() / static_cast<double>(length + 1);
    c.q.push_back(is_crowded ? std::clamp(near, 0.0, 1.0) : draw_quantile(length, random));
  }
  c.q_is_list = size > 1 || random.chance(0.5);
  c.method = random.pick<Method>({Method::linear, Method::linear, Method::linear, Method::lower,
                                  Method::higher, Method::nearest, Method::midpoint});
  c.double_out = c.double_out || (c.method == Method::linear && !is_floating(c.type));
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

Case draw_case(const int rank, Random& random) {
  Case c;
  c.shape = draw_shape(rank, 6000, random);
  c.axes = draw_axes(rank, random);
  c.type = random.pick(compiled_types());
  c.pattern = random.pick(all_patterns());
  c.nans = random.pick<Nans>({Nans::none, Nans::few, Nans::by_row});
  c.layout = random.pick(input_layouts());
  draw_options(c, random);
  return c;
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

void draw_selection(Case& c, Random& random) {
  const auto length = static_cast<std::int64_t>(Rows(c.shape, c.axes).offsets.size());
  const double draw = random.uniform();
  if (draw < 0.15 && length > 0) {
    c.statistic = Statistic::kth_value;
    c.k = random.pick<std::int64_t>(
        {0, -1, random.between(0, length - 1), random.between(-length, -1)});
    c.skip_nan = false;
    c.double_out = false;
    return;
  }
  const bool is_median = draw > 0.8;
  if (!is_median) {
    c.statistic = Statistic::quantile;
    draw_quantiles(c, length, random);
  }
  if (is_median || random.chance(0.5)) {
    c.skip_nan = true;
    c.holes = random.pick<HoleKinds>({{true, false}, {false, true}, {false, true}, {true, true}});
    c.mask_layout = random.chance(0.6) ? c.layout : random.pick(input_layouts());
  }
  c.with_count = c.skip_nan && random.chance(0.5);
}

std::vector<Case> selection_cases(const Sweep& sweep) {
  Random random(~sweep.seed);
  std::vector<Case> cases = sweep_cases(sweep);
  for (Case& c : cases) {
    draw_selection(c, random);
  }
  return cases;
}

Case differentiable(Case c) {
  if (!is_floating(c.type) && c.method == Method::linear) {
    c.method = Method::midpoint;
  }
  return c;
}

std::vector<Case> differentiation_cases(const Sweep& sweep) {
  std::vector<Case> cases = selection_cases(sweep);
  for (Case& c : cases) {
    c = differentiable(c);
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
