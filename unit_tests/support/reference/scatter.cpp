#include "support/reference/scatter.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace kograd::test {
namespace {

struct Element {
  const Array* array;
  std::int64_t position;

  Number number() const { return number_at(*array, position); }
  Word word() const { return array->words[position]; }
};

using Operands = std::vector<Element>;

/// Calls `visit(target, points)` for each of `count` targets that is hit, with its points in order.
template <class Visit>
void for_each_hit(const std::int64_t count, const Extents& targets, const Visit& visit) {
  Extents first(count, -1);
  Extents next(targets.size());
  for (auto point = static_cast<std::int64_t>(targets.size()); point-- > 0;) {
    next[point] = first[targets[point]];
    first[targets[point]] = point;
  }
  Extents points;
  for (std::int64_t target = 0; target < count; ++target) {
    points.clear();
    for (std::int64_t point = first[target]; point >= 0; point = next[point]) {
      points.push_back(point);
    }
    if (!points.empty()) {
      visit(target, points);
    }
  }
}

template <class Visit>
void for_each_hit(const PutInputs& put, const Visit& visit) {
  const Extents sources = positions_read(put.value.shape, put.targets.shape);
  Operands operands;
  for_each_hit(count_elements(put.x.shape), put.targets.elements,
               [&](const std::int64_t target, const Extents& points) {
                 operands.assign(put.include_self ? 1 : 0, {&put.x, target});
                 for (const std::int64_t point : points) {
                   operands.push_back({&put.value, sources[point]});
                 }
                 visit(target, operands);
               });
}

template <class Combine>
Number fold(const Operands& operands, const Combine& combine) {
  Number result = operands.front().number();
  for (std::size_t i = 1; i < operands.size(); ++i) {
    result = combine(result, operands[i].number());
  }
  return result;
}

Number mean(const Operands& operands) {
  const auto count = static_cast<std::int64_t>(operands.size());
  Number quotient = fold(operands, std::plus<>()) / count;
  __int128_t sum = 0;
  for (const Element& operand : operands) {
    sum += operand.number().integer;
  }
  quotient.integer = static_cast<std::int64_t>(sum / count - (sum % count < 0 ? 1 : 0));
  return quotient;
}

Element extreme(const Operands& operands, const Reduce reduce) {
  const DType type = operands.front().array->type;
  Element best = operands.front();
  for (const Element& operand : operands) {
    if (is_nan(type, operand.word())) {
      return operand;
    }
    const std::int64_t challenger = ordinal(type, operand.word());
    const std::int64_t holder = ordinal(type, best.word());
    if (reduce == Reduce::amin ? challenger < holder : challenger > holder) {
      best = operand;
    }
  }
  return best;
}

/// The gradient of one tensor, collected from the uses of its elements.
class Collector {
 public:
  /// With `is_sum`, an element may be given several shares, and even one is then a sum.
  Collector(const DType type, const Extents& shape, const Array* before, const bool is_sum)
      : result_(filled_array(type, shape)),
        before_(before),
        sums_(is_sum ? count_elements(shape) : 0),
        has_sum_(sums_.size()) {
    // Not its very bits: adding a zero may change the sign of a zero, or the payload of a NaN.
    const std::int64_t count = before != nullptr ? count_elements(shape) : 0;
    for (std::int64_t element = 0; element < count; ++element) {
      result_.set(element, number_at(*before, element));
    }
  }

  void give(const std::int64_t element, const Number& share) {
    if (sums_.empty()) {
      store(element, share);
    } else {
      sums_[element] = has_sum_[element] ? sums_[element] + share : share;
      has_sum_[element] = true;
    }
  }

  void give(const std::int64_t element, const Element& share) {
    if (sums_.empty() && before_ == nullptr) {
      result_.copy(element, *share.array, share.position);
    } else {
      give(element, share.number());
    }
  }

  Expectation finish() {
    for (std::size_t element = 0; element < sums_.size(); ++element) {
      if (has_sum_[element]) {
        store(static_cast<std::int64_t>(element), sums_[element]);
      }
    }
    return std::move(result_);
  }

 private:
  void store(const std::int64_t element, const Number& total) {
    result_.set(element, before_ != nullptr ? number_at(*before_, element) + total : total);
  }

  Expectation result_;
  const Array* before_;
  std::vector<Number> sums_;
  std::vector<bool> has_sum_;
};

/// Calls `give(i, share)` with `g` times the conjugate product of all operands but the i-th.
template <class Give>
void share_product(const Operands& operands, const Number& g, const Give& give) {
  const std::size_t last = operands.size() - 1;
  std::vector<Number> suffixes(operands.size(), operands[last].number());
  for (std::size_t i = last; i-- > 1;) {
    suffixes[i] = operands[i].number() * suffixes[i + 1];
  }
  give(0, g * conj(suffixes[1]));
  Number prefix = operands[0].number();
  for (std::size_t i = 1; i < last; ++i) {
    give(i, g * conj(prefix * suffixes[i + 1]));
    prefix = prefix * operands[i].number();
  }
  give(last, g * conj(prefix));
}

template <class Give>
void share(const Reduce reduce, const Operands& operands, const Element& g, const Give& give) {
  const std::size_t count = operands.size();
  if (reduce == Reduce::assign || (reduce == Reduce::mul && count == 1)) {
    give(count - 1, g);
  } else if (reduce == Reduce::mul) {
    share_product(operands, g.number(), give);
  } else if (reduce == Reduce::add) {
    for (std::size_t i = 0; i < count; ++i) {
      give(i, g);
    }
  } else {
    const Word out = reduce == Reduce::mean ? 0 : extreme(operands, reduce).word();
    const auto takes_part = [&](const Element& operand) {
      return reduce == Reduce::mean || equivalent(g.array->type, operand.word(), out);
    };
    const Number part = g.number() / std::count_if(operands.begin(), operands.end(), takes_part);
    for (std::size_t i = 0; i < count; ++i) {
      if (takes_part(operands[i])) {
        give(i, part);
      }
    }
  }
}

/// An extent of 1, given or implied, stretches even to 1.
bool is_stretched(const Extents& value, const Extents& shape) {
  return value.empty() || value.size() < shape.size() ||
         std::count(value.begin(), value.end(), 1) != 0;
}

}  // namespace

Expectation reference_gather(const Array& x, const Targets& targets) {
  Expectation out(filled_array(x.type, targets.shape));
  for (std::size_t point = 0; point < targets.elements.size(); ++point) {
    out.copy(static_cast<std::int64_t>(point), x, targets.elements[point]);
  }
  return out;
}

Expectation reference_put(const PutInputs& put) {
  Expectation out(put.x);
  const Array zeros = make_array(put.x.type, {2}, {0.0, -0.0});
  for_each_hit(put, [&](const std::int64_t target, const Operands& operands) {
    if (put.reduce == Reduce::add) {
      out.set(target, fold(operands, std::plus<>()));
    } else if (put.reduce == Reduce::mean) {
      out.set(target, mean(operands));
    } else if (put.reduce == Reduce::mul) {
      const Number product = fold(operands, std::multiplies<>());
      if (is_floating(put.x.type) && product.real == 0) {
        out.copy(target, zeros, std::signbit(product.real) ? 1 : 0);
      } else {
        out.set(target, product);
      }
    } else {
      const Element kept =
          put.reduce == Reduce::assign ? operands.back() : extreme(operands, put.reduce);
      out.copy(target, *kept.array, kept.position);
    }
  });
  return out;
}

Expectation reference_gather_grad(const Extents& x_shape, const Targets& targets,
                                  const Array& out_grad, const Array* before) {
  Collector x_grad(out_grad.type, x_shape, before, /*is_sum=*/false);
  Operands terms;
  for_each_hit(count_elements(x_shape), targets.elements,
               [&](const std::int64_t target, const Extents& points) {
                 terms.clear();
                 for (const std::int64_t point : points) {
                   terms.push_back({&out_grad, point});
                 }
                 x_grad.give(target, fold(terms, std::plus<>()));
               });
  return x_grad.finish();
}

PutGradients reference_put_grad(const PutInputs& put, const Array& out_grad, const Array* x_before,
                                const Array* value_before) {
  Collector x_grad(put.x.type, put.x.shape, x_before, /*is_sum=*/false);
  Collector value_grad(put.x.type, put.value.shape, value_before,
                       is_stretched(put.value.shape, put.targets.shape));
  std::vector<bool> is_hit(count_elements(put.x.shape));
  for_each_hit(put, [&](const std::int64_t target, const Operands& operands) {
    is_hit[target] = true;
    share(put.reduce, operands, {&out_grad, target}, [&](const std::size_t i, const auto& part) {
      (put.include_self && i == 0 ? x_grad : value_grad).give(operands[i].position, part);
    });
  });
  for (std::int64_t target = 0; target < static_cast<std::int64_t>(is_hit.size()); ++target) {
    if (!is_hit[target]) {
      x_grad.give(target, Element{&out_grad, target});
    }
  }
  return {x_grad.finish(), value_grad.finish()};
}

}  // namespace kograd::test
