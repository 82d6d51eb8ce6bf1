/// \file
/// The quantiles that a call asks for.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

namespace kograd {

/// One number, `0.9`, or a list, `{0.9}` or `{0.1, 0.5, 0.9}`, in any order and with repeats. A
/// list gives the results a first axis, with an entry for each quantile; a number gives them none.
/// An operator throws std::invalid_argument for an empty list, or a number that is not in [0, 1].
class Quantiles {
 public:
  /// The empty list, so that `{}` is refused with the same message as any other empty list.
  Quantiles() = default;

  Quantiles(const double q) : values_(1, q), is_list_(false) {}
  Quantiles(const std::initializer_list<double> list) : values_(list) {}
  Quantiles(std::vector<double> list) : values_(std::move(list)) {}

  bool is_list() const { return is_list_; }
  const std::vector<double>& values() const { return values_; }

 private:
  std::vector<double> values_;
  bool is_list_ = true;
};

}  // namespace kograd
