#include "support/reference/selection.hpp"

#include "support/reference/targets.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace kograd::test {
namespace {

constexpr std::int64_t no_position = -1;

struct Row {
  std::vector<Word> words;
  std::vector<char> is_left_out;  ///< By the mask or the fill value.
  Extents sorted;                 ///< The positions of the valid elements.
  std::int64_t first_nan = no_position;
};

/// A value `weight` of the way from the element at `lower` to that at `upper`.
struct Between {
  std::int64_t lower;
  std::int64_t upper;
  double weight = 0;
};

/// Whether each element of an array of `shape` is masked.
std::vector<char> spread_mask(const Extents& shape, const std::optional<Array>& mask) {
  std::vector<char> masked(count_elements(shape));
  if (mask) {
    const Extents offsets = positions_read(mask->shape, shape);
    for (std::size_t i = 0; i < masked.size(); ++i) {
      masked[i] = static_cast<char>(mask->words[offsets[i]] != 0);
    }
  }
  return masked;
}

Row read_row(const Array& x, const std::vector<char>& masked, const Rows& rows,
             const std::size_t number, const Settings& settings) {
  Row row;
  std::vector<std::pair<std::int64_t, std::int64_t>> ordinals_and_positions;
  for (const std::int64_t offset : rows.offsets) {
    const auto position = static_cast<std::int64_t>(row.words.size());
    const Word word = x.words[rows.starts[number] + offset];
    const bool is_left_out = masked[rows.starts[number] + offset] != 0 ||
                             (settings.fill && equivalent(x.type, word, *settings.fill));
    row.words.push_back(word);
    row.is_left_out.push_back(static_cast<char>(is_left_out));
    if (is_nan(x.type, word)) {
      row.first_nan = row.first_nan == no_position ? position : row.first_nan;
    } else if (!is_left_out) {
      ordinals_and_positions.emplace_back(ordinal(x.type, word), position);
    }
  }
  std::sort(ordinals_and_positions.begin(), ordinals_and_positions.end());
  for (const auto& entry : ordinals_and_positions) {
    row.sorted.push_back(entry.second);
  }
  return row;
}

/// Rounded before anything is added to it.
double times(const double a, const double b) {
  const volatile double product = a * b;
  return product;
}

/// The ranks of a quantile among `values`, by NumPy's rules.
Between ranks_of(const double q, const Method method, const std::int64_t values) {
  const double place = times(q, static_cast<double>(values - 1));
  const auto below = static_cast<std::int64_t>(std::floor(place));
  const auto above = static_cast<std::int64_t>(std::ceil(place));
  switch (method) {
    case Method::lower:
      return {below, below};
    case Method::higher:
      return {above, above};
    case Method::nearest:
      return {std::llrint(place), std::llrint(place)};
    case Method::midpoint:
      return {below, above, 0.5};
    default:
      return {below, above, place - std::floor(place)};
  }
}

Between locate(const Row& row, const Settings& settings, const std::size_t target) {
  const auto values = static_cast<std::int64_t>(row.sorted.size());
  if (settings.statistic == Statistic::kth_value) {
    const auto length = static_cast<std::int64_t>(row.words.size());
    const std::int64_t k = (settings.k + length) % length;
    const std::int64_t position = k < values ? row.sorted[k] : row.first_nan;
    return {position, position};
  }
  if (!settings.skip_nan && row.first_nan != no_position) {
    return {row.first_nan, row.first_nan};
  }
  if (values == 0) {
    return {no_position, no_position};
  }
  const Between ranks =
      settings.statistic == Statistic::quantile
          ? ranks_of(settings.q[target], settings.method, values)
          : Between{(values - 1) / 2, (settings.mode == Mode::min ? values - 1 : values) / 2, 0.5};
  return {row.sorted[ranks.lower], row.sorted[ranks.upper], ranks.weight};
}

/// The 16-bit types are rounded by way of float, in which they compute.
Word round_to(const DType type, const double value) {
  return from_double(type, type == DType::f64 ? value : static_cast<float>(value));
}

/// The nearer end plus the rounded step from it, summed in fixed point and rounded once.
double interpolate_integers(const std::int64_t low, const std::int64_t high, const double weight) {
  const auto span = static_cast<double>(__int128_t{high} - low);
  const std::int64_t end = weight < 0.5 ? low : high;
  const double step = weight < 0.5 ? times(span, weight) : -times(span, 1 - weight);
  if (end == 0) {
    return step;
  }
  // The last bit stands for all those that are cut off.
  constexpr int fraction_bits = 62;
  const double scaled = std::ldexp(step, fraction_bits);
  const __int128_t sum =
      end * (__int128_t{1} << fraction_bits) + static_cast<__int128_t>(std::floor(scaled));
  return std::ldexp(static_cast<double>(sum | (scaled == std::floor(scaled) ? 0 : 1)),
                    -fraction_bits);
}

Word interpolate(const DType type, const Word a, const Word b, const double weight,
                 const DType out_type) {
  if (weight == 0.5 || equivalent(type, a, b)) {
    return mid(type, a, b, out_type);
  }
  const double low = to_double(type, a);
  const double high = to_double(type, b);
  double value = times(low, 1 - weight) + times(high, weight);
  if (!is_floating(type)) {
    value = interpolate_integers(to_integer(type, a), to_integer(type, b), weight);
  } else if (std::isfinite(high - low)) {
    value = weight < 0.5 ? low + times(high - low, weight) : high - times(high - low, 1 - weight);
  }
  const Word word = round_to(out_type, value);
  return to_double(out_type, word) == 0 ? 0 : word;
}

std::size_t count_targets(const Settings& settings) {
  return settings.statistic == Statistic::quantile ? settings.q.size() : 1;
}

/// The word that each position takes.
using Shares = std::map<std::int64_t, Word>;

Shares share_equally(const DType type, const Row& row, const Between& pair, const Word out_grad,
                     const Settings& settings) {
  if (pair.lower == no_position) {
    return {};
  }
  const Word lower = row.words[pair.lower];
  const Word upper = settings.mode == Mode::min ? lower : row.words[pair.upper];
  const Word out = mid(type, lower, upper, type);
  // The exact mean of two different middles is no element, unless it is infinite.
  const bool is_element = is_nan(type, lower) ||
                          (!is_nan(type, upper) && equivalent(type, lower, upper)) ||
                          std::isinf(to_double(type, out));
  const bool ties_join = shares_evenly(settings) && is_element;
  Shares shares{{pair.lower, 0}, {pair.upper, 0}};
  for (std::size_t j = 0; ties_join && j < row.words.size(); ++j) {
    if (row.is_left_out[j] == 0 && equivalent(type, row.words[j], out)) {
      shares[static_cast<std::int64_t>(j)] = 0;
    }
  }
  for (auto& share : shares) {
    share.second = divide(type, out_grad, static_cast<std::int64_t>(shares.size()));
  }
  return shares;
}

Shares share_by_weight(const DType type, const Row& row, const std::vector<Between>& pairs,
                       const std::vector<Word>& out_grads, const Settings& settings) {
  std::vector<std::size_t> rising(pairs.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::sort(rising.begin(), rising.end(), [&](const auto a, const auto b) {
    return std::pair(settings.q[a], a) < std::pair(settings.q[b], b);
  });
  Shares shares;
  std::map<std::int64_t, double> sums;
  const auto give = [&](const std::int64_t position, const Word word, const double weight) {
    if (is_floating(type)) {
      double& sum = sums.emplace(position, -0.0).first->second;
      sum += times(to_double(type, word), weight);
      shares[position] = round_to(type, sum);
    } else {
      shares[position] = add(type, shares[position], divide(type, word, weight == 1 ? 1 : 2));
    }
  };
  for (const std::size_t target : rising) {
    const Between& pair = pairs[target];
    if (pair.lower != pair.upper) {
      const double weight = locate(row, settings, target).weight;
      give(pair.lower, out_grads[target], 1 - weight);
      give(pair.upper, out_grads[target], weight);
    } else if (pair.lower != no_position) {
      give(pair.lower, out_grads[target], 1);
    }
  }
  return shares;
}

}  // namespace

Statistics reference_selection(const Array& x, const Settings& settings) {
  const Rows rows(x.shape, settings.axes, settings.keepdim);
  const std::vector<char> masked = spread_mask(x.shape, settings.mask);
  const DType out_type = settings.double_out && !is_floating(x.type) ? DType::f64 : x.type;
  const Word undefined = is_floating(out_type) ? quiet_nan(out_type) : settings.fill.value_or(0);
  const bool has_pairs = settings.statistic != Statistic::kth_value;
  Extents shape = rows.result_shape;
  if (settings.statistic == Statistic::quantile && settings.q_is_list) {
    shape.insert(shape.begin(), static_cast<std::int64_t>(settings.q.size()));
  }
  Statistics selected{
      filled_array(out_type, shape), {}, filled_array(DType::i64, rows.result_shape)};
  if (has_pairs) {
    shape.push_back(2);
  }
  selected.index = filled_array(DType::i64, shape);

  for (std::size_t number = 0; number < rows.starts.size(); ++number) {
    const Row row = read_row(x, masked, rows, number, settings);
    selected.count.words[number] = row.sorted.size();
    for (std::size_t target = 0; target < count_targets(settings); ++target) {
      const auto [p, q, weight] = locate(row, settings, target);
      const std::size_t entry = target * rows.starts.size() + number;
      selected.out.words[entry] =
          p == no_position ? undefined
                           : interpolate(x.type, row.words[p], row.words[q], weight, out_type);
      selected.index.words[has_pairs ? 2 * entry : entry] = static_cast<Word>(p);
      selected.index.words[has_pairs ? 2 * entry + 1 : entry] = static_cast<Word>(q);
    }
  }
  return selected;
}

bool shares_evenly(const Settings& settings) {
  const bool lists_one_axis = settings.axes && settings.axes->size() == 1;
  return settings.statistic == Statistic::median &&
         (settings.ties == Ties::evenly ||
          (settings.ties == Ties::automatic && !(settings.mode == Mode::min && lists_one_axis)));
}

Array reference_gradient(const Array& x, const Array& index, const Array& out_grad,
                         const Settings& settings, const Array* added_to) {
  const Rows rows(x.shape, settings.axes);
  const std::vector<char> masked = spread_mask(x.shape, settings.mask);
  const std::size_t sides = settings.statistic == Statistic::kth_value ? 1 : 2;
  Array x_grad = added_to != nullptr ? *added_to : filled_array(x.type, x.shape);
  for (std::size_t number = 0; number < rows.starts.size(); ++number) {
    std::vector<Between> pairs;
    std::vector<Word> out_grads;
    for (std::size_t target = 0; target < count_targets(settings); ++target) {
      const std::size_t entry = target * rows.starts.size() + number;
      pairs.push_back({to_integer(DType::i64, index.words[sides * entry]),
                       to_integer(DType::i64, index.words[sides * entry + sides - 1])});
      out_grads.push_back(out_grad.words[entry]);
    }
    const Row row = read_row(x, masked, rows, number, settings);
    const Shares shares = settings.statistic == Statistic::quantile
                              ? share_by_weight(x.type, row, pairs, out_grads, settings)
                              : share_equally(x.type, row, pairs[0], out_grads[0], settings);
    for (const auto& [position, share] : shares) {
      Word& word = x_grad.words[rows.starts[number] + rows.offsets[position]];
      word = added_to != nullptr ? add(x.type, word, share) : share;
    }
  }
  return x_grad;
}

}  // namespace kograd::test
