/// \file
/// The gradient of the quantiles of one row. One thread stores it, after the row's zeros.
#pragma once

#include "select/grad_rule.hpp"

#include <cstdint>

namespace kograd::impl {

/// `row` as it is for the quantile at `number` in the caller's list.
KOGRAD_FUNCTION GradRowOffsets row_of_target(const GradProblem& problem, GradRowOffsets row,
                                             const std::int64_t number) {
  row[grad_row_out_grad] += number * problem.quantiles.out_grad_stride;
  row[grad_row_index] += number * problem.quantiles.index_stride;
  row[grad_row_entry] += number * 2 * problem.row_count();
  return row;
}

/// The positions of a row that x_grad holds, from its own position 0 on.
struct Window {
  std::int64_t first = 0;
  std::int64_t length = INT64_MAX;

  KOGRAD_FUNCTION bool holds(const std::int64_t position) const {
    return static_cast<std::uint64_t>(position - first) < static_cast<std::uint64_t>(length);
  }
};

/// Sums the shares of each element before it stores them.
///
/// By rising quantile the ranks rise too, so an element is done once two later ones have a share.
/// If an index that no selection gave returns to an element, its sums are added up in x_grad.
template <class Key>
class ShareSums {
 public:
  KOGRAD_FUNCTION ShareSums(const GradProblem& problem, const std::int64_t row_start,
                            const Window window)
      : problem_(problem), row_start_(row_start), window_(window) {}

  /// Gives `position` the part `weight` of `word`. \pre For integers, `weight` is 0.5 or 1.
  KOGRAD_FUNCTION void add(const std::int64_t position, const Key word, const double weight) {
    const DType type = problem_.x_grad.type;
    Sum share{position};
    if (is_floating(type)) {
      share.real = rounded_product(to_real(word, type), weight);
    } else {
      share.whole = static_cast<Unsigned<Key>>(weight == 1 ? word : divide_word(word, 2, type));
    }
    if (position == newer_.position) {
      newer_ += share;
    } else if (position == older_.position) {
      older_ += share;
    } else {
      store(older_);
      older_ = newer_;
      newer_ = share;
    }
  }

  KOGRAD_FUNCTION void finish() const {
    store(older_);
    store(newer_);
  }

 private:
  struct Sum {
    std::int64_t position = -1;
    double real = 0;
    Unsigned<Key> whole = 0;

    KOGRAD_FUNCTION void operator+=(const Sum& more) {
      real += more.real;
      whole += more.whole;
    }
  };

  KOGRAD_FUNCTION void store(const Sum& sum) const {
    if (!window_.holds(sum.position)) {
      return;
    }
    GradientStore x_grad = problem_.x_grad;
    const std::int64_t offset =
        row_start_ + problem_.by_position(sum.position - window_.first)[grad_x_grad];
    x_grad.add = x_grad.add || (problem_.quantiles.size > 1 &&
                                load_word<Key>(x_grad.data, offset, x_grad.size) != 0);
    x_grad(offset, is_floating(x_grad.type)
                       ? from_real<Key>(static_cast<Real<Key>>(sum.real), x_grad.type)
                       : static_cast<Key>(sum.whole));
  }

  const GradProblem& problem_;
  std::int64_t row_start_;
  Window window_;
  Sum older_;
  Sum newer_;
};

/// Stores the shares of a row, and reports its bad pairs to `sink` as `check_pair` does.
template <class Key, class Sink>
KOGRAD_FUNCTION void store_quantile_shares(const GradProblem& problem, const GradRowOffsets& row,
                                           const Sink& sink, const Window window = {}) {
  const GradQuantiles& quantiles = problem.quantiles;
  const std::int64_t values =
      quantiles.valid == nullptr
          ? problem.row_length()
          : clamp<std::int64_t>(quantiles.valid[row[grad_row_valid]], 1, problem.row_length());
  ShareSums<Key> sums(problem, row[grad_row_x_grad], window);
  KOGRAD_NO_UNROLL
  for (std::int64_t i = 0; i < quantiles.size; ++i) {
    // Were it a choice between two addresses, a GPU thread would copy the kernel's arguments.
    GradTarget target = quantiles.few[i % GradQuantiles::max_few];
    if (quantiles.is_long()) {
      target = quantiles.many[i];
    }
    const GradRowOffsets at = row_of_target(problem, row, target.number);
    const Pair<std::int64_t> pair = load_pair(problem, at);
    const Key word = load_word<Key>(problem.out_grad, at[grad_row_out_grad], problem.x_grad.size);
    if (!is_position(problem, pair.lower) || !is_position(problem, pair.upper)) {
      check_pair(problem, at, pair, sink);
    } else if (pair.lower == pair.upper) {
      sums.add(pair.lower, word, 1);
    } else {
      const double weight =
          quantiles.is_linear ? place_of(target.q, Method::linear, values).weight : 0.5;
      sums.add(pair.lower, word, 1 - weight);
      sums.add(pair.upper, word, weight);
    }
  }
  sums.finish();
}

}  // namespace kograd::impl
