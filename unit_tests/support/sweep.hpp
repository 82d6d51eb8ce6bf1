/// \file
/// Many cases from a list of row lengths.
#pragma once

#include "support/check.hpp"

#include <vector>

namespace kograd::test {

/// How the rows lie in a row-major x.
enum class Orientation {
  contiguous,  ///< (rows, length), axis 1.
  strided,     ///< (length, rows), axis 0.
  multi_run,   ///< (a, rows, b) with a * b = length, axes 0 and 2.
};

/// Each list is dealt like a deck of cards, so every entry comes up about equally often.
struct Sweep {
  Extents lengths;
  int cases_per_length = 12;
  Extents row_counts = {1, 2, 3, 7, 16, 31, 33, 64, 70};
  std::int64_t max_elements = std::int64_t{1} << 15;  ///< Lowers a row count, but not below 1.
  std::vector<Orientation> orientations = {Orientation::contiguous, Orientation::strided,
                                           Orientation::multi_run};
  std::vector<DType> types = compiled_types();
  std::vector<Pattern> patterns = all_patterns();
  std::vector<Nans> nans = {Nans::none, Nans::none, Nans::few, Nans::by_row, Nans::by_row};
  /// Half of the cases are row-major, if that is listed.
  std::vector<Layout> layouts = input_layouts();
  std::uint64_t seed = 1;
};

/// Cases for both `check_forward` and `check_gradient`; all other options are drawn at random.
std::vector<Case> sweep_cases(const Sweep& sweep);

/// The cases of `sweep_cases` made into any selection, for `check_selection`: lists of quantiles by
/// every method, k-th values and medians, with and without a fill value, a mask and a count.
std::vector<Case> selection_cases(const Sweep& sweep);

/// The same for `check_differentiation`.
std::vector<Case> differentiation_cases(const Sweep& sweep);

/// `c`, but for integers not by the method linear, under which they have no gradient.
Case differentiable(Case c);

/// Makes a case of a median into one of `selection_cases`.
void draw_selection(Case& c, Random& random);

/// A case of a median with any shape of `rank`, and any axes, data, layouts and options.
Case draw_case(int rank, Random& random);

/// Sets the operator, mode, tie rule, flags, output layouts and seed of `c` at random.
void draw_options(Case& c, Random& random);

/// Each threshold, with the lengths just below and above it.
Extents lengths_around(const Extents& thresholds);

}  // namespace kograd::test
