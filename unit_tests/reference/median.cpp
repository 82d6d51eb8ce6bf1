#include "reference/median.hpp"

#include <algorithm>
#include <utility>

namespace kograd::test {
namespace {

using Row = std::vector<Word>;
using Positions = std::pair<std::int64_t, std::int64_t>;

constexpr std::int64_t no_position = -1;

Row read_row(const Array& x, const Rows& rows, const std::size_t row) {
  Row words(rows.offsets.size());
  for (std::size_t position = 0; position < words.size(); ++position) {
    words[position] = x.words[rows.starts[row] + rows.offsets[position]];
  }
  return words;
}

Positions find_middles(const DType type, const Row& row, const Settings& settings) {
  struct Entry {
    std::int64_t ordinal;
    std::int64_t position;
  };
  std::vector<Entry> sorted;
  sorted.reserve(row.size());
  for (std::int64_t position = 0; position < static_cast<std::int64_t>(row.size()); ++position) {
    if (!is_nan(type, row[position])) {
      sorted.push_back({ordinal(type, row[position]), position});
    } else if (!settings.skip_nan) {
      return {position, position};
    }
  }
  if (sorted.empty()) {
    return {no_position, no_position};
  }
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Entry& a, const Entry& b) { return a.ordinal < b.ordinal; });
  const std::int64_t lower = sorted[(sorted.size() - 1) / 2].position;
  return {lower, settings.mode == Mode::min ? lower : sorted[sorted.size() / 2].position};
}

Extents find_takers(const DType type, const Row& row, const Positions pair,
                    const Settings& settings) {
  const auto [p, q] = pair;
  if (p == no_position) {
    return {};
  }
  const Word out = mid(type, row[p], row[settings.mode == Mode::min ? p : q], type);
  const bool ties_join = shares_evenly(settings) && (!is_nan(type, out) || is_nan(type, row[p]));
  Extents takers;
  for (std::int64_t j = 0; j < static_cast<std::int64_t>(row.size()); ++j) {
    if (j == p || j == q || (ties_join && equivalent(type, row[j], out))) {
      takers.push_back(j);
    }
  }
  return takers;
}

}  // namespace

Medians reference_median(const Array& x, const Settings& settings) {
  const Rows rows(x.shape, settings.axes, settings.keepdim);
  const DType out_type = settings.double_out && !is_floating(x.type) ? DType::f64 : x.type;
  Medians medians{{out_type, rows.result_shape, {}}, {DType::i64, rows.result_shape, {}}};
  medians.index.shape.push_back(2);
  for (std::size_t row = 0; row < rows.starts.size(); ++row) {
    const Row words = read_row(x, rows, row);
    const auto [p, q] = find_middles(x.type, words, settings);
    medians.out.words.push_back(p == no_position ? quiet_nan(out_type)
                                                 : mid(x.type, words[p], words[q], out_type));
    medians.index.words.push_back(static_cast<Word>(p));
    medians.index.words.push_back(static_cast<Word>(q));
  }
  return medians;
}

bool shares_evenly(const Settings& settings) {
  const bool lists_one_axis = settings.axes && settings.axes->size() == 1;
  return settings.ties == Ties::evenly ||
         (settings.ties == Ties::automatic && !(settings.mode == Mode::min && lists_one_axis));
}

Array reference_median_grad(const Array& x, const Array& index, const Array& out_grad,
                            const Settings& settings, const Array* added_to) {
  const Rows rows(x.shape, settings.axes);
  Array x_grad = added_to != nullptr ? *added_to : filled_array(x.type, x.shape);
  for (std::size_t row = 0; row < rows.starts.size(); ++row) {
    const Positions pair{to_integer(DType::i64, index.words[2 * row]),
                         to_integer(DType::i64, index.words[2 * row + 1])};
    const Extents takers = find_takers(x.type, read_row(x, rows, row), pair, settings);
    for (const std::int64_t position : takers) {
      const Word share =
          divide(x.type, out_grad.words[row], static_cast<std::int64_t>(takers.size()));
      Word& word = x_grad.words[rows.starts[row] + rows.offsets[position]];
      word = added_to != nullptr ? add(x.type, word, share) : share;
    }
  }
  return x_grad;
}

}  // namespace kograd::test
