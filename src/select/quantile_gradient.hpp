/// \file
/// The gradient of all quantiles of one row. One thread stores it, after the row has been zeroed.
#pragma once

#include "select/grad_rule.hpp"

#include <cstdint>

namespace kograd::impl::select {

/// Moves the offsets of `row` to the quantile that has `number` in the caller's list.
KOGRAD_FUNCTION GradRowOffsets row_of_query(const GradProblem& problem, GradRowOffsets row,
                                            const std::int64_t number) {
  row[grad_row_out_grad] += number * problem.quantiles.out_grad_stride;
  row[grad_row_index] += number * problem.quantiles.index_stride;
  row[grad_row_entry] += number * 2 * problem.row_count();
  return row;
}

/// The range of a row's positions that x_grad holds. It is the whole row, except under MPI.
struct Window {
  std::int64_t first = 0;
  std::int64_t length = INT64_MAX;

  KOGRAD_FUNCTION bool holds(const std::int64_t position) const {
    return static_cast<std::uint64_t>(position - first) < static_cast<std::uint64_t>(length);
  }
};

/// Adds up the shares of each element before it stores them.
///
/// The quantiles come in rising order, and so do their ranks. An element is therefore complete once
/// two later elements have received a share. If a hand-made index does return to an element, the
/// partial sums are added up in x_grad.
template <class Key>
class GradientSums {
 public:
  KOGRAD_FUNCTION GradientSums(const GradProblem& problem, const std::int64_t row_start,
                               const Window window)
      : problem_(problem), row_start_(row_start), window_(window) {}

  /// Adds `weight` times `word` to the element at `position`.
  /// \pre For integers, `weight` is 0.5 or 1.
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

/// Stores the gradient of a row, and reports its bad pairs to `sink` as `check_pair` does.
template <class Key, class Sink>
KOGRAD_FUNCTION void store_quantile_gradient(const GradProblem& problem, const GradRowOffsets& row,
                                             const Sink& sink, const Window window = {}) {
  const GradQuantiles& quantiles = problem.quantiles;
  const std::int64_t values =
      quantiles.valid == nullptr
          ? problem.row_length()
          : clamp<std::int64_t>(quantiles.valid[row[grad_row_valid]], 1, problem.row_length());
  GradientSums<Key> sums(problem, row[grad_row_x_grad], window);
  KOGRAD_NO_UNROLL
  for (std::int64_t i = 0; i < quantiles.size; ++i) {
    // Choosing between two addresses here would make a GPU thread copy the kernel's arguments.
    GradQuery query = quantiles.few[i % GradQuantiles::max_few];
    if (quantiles.is_long()) {
      query = quantiles.many[i];
    }
    const GradRowOffsets at = row_of_query(problem, row, query.number);
    const Pair<std::int64_t> pair = load_pair(problem, at);
    const Key word = load_word<Key>(problem.out_grad, at[grad_row_out_grad], problem.x_grad.size);
    if (!is_position(problem, pair.lower) || !is_position(problem, pair.upper)) {
      check_pair(problem, at, pair, sink);
    } else if (pair.lower == pair.upper) {
      sums.add(pair.lower, word, 1);
    } else {
      const double weight =
          quantiles.is_linear ? quantile_ranks(query.q, Method::linear, values).weight : 0.5;
      sums.add(pair.lower, word, 1 - weight);
      sums.add(pair.upper, word, weight);
    }
  }
  sums.finish();
}

}  // namespace kograd::impl::select
