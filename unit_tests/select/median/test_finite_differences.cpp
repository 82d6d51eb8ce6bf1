/// \file
/// The gradients of the median, quantiles and k-th values against central differences of the
/// library's own forward pass.
#include "support/catch.hpp"
#include "support/check.hpp"

#include <cmath>
#include <numeric>

namespace kograd::test {
namespace {

using Values = std::vector<double>;

constexpr DType f64 = DType::f64;

/// A power of two far below the spacing of the data, so every difference is exact.
constexpr double step = 0x1p-6;

/// The sum of `weights` times the results for x, as a function of x.
class Loss {
 public:
  Loss(const Extents& shape, const Settings& settings, Random& random)
      : shape_(shape),
        settings_(settings),
        results_(reference_selection(filled_array(f64, shape), settings)),
        weights_(results_.out.words.size()) {
    if (settings.mask) {
      missing_.mask = mask_.emplace(*settings.mask).tensor();
    }
    for (double& weight : weights_) {
      // Divisible by any small number of ties.
      weight = 840 * static_cast<double>(random.between(1, 9));
    }
  }

  /// The derivative at `x` when all of `elements` move together.
  double slope(const Values& x, const Extents& elements) const {
    const Values above = results_of(moved(x, elements, step));
    const Values below = results_of(moved(x, elements, -step));
    double sum = 0;
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      sum += std::isnan(above[row]) ? 0 : weights_[row] * (above[row] - below[row]);
    }
    return sum / (2 * step);
  }

  Values gradient(const Values& values) const {
    const StoredArray x(make_array(f64, shape_, values));
    const StoredArray out(results_.out);
    const StoredArray index(results_.index);
    const StoredArray count(results_.count);
    const StoredArray out_grad(make_array(f64, results_.out.shape, weights_));
    const StoredArray x_grad(poisoned_array(f64, shape_));
    auto forward = forward_arguments(settings_, x.tensor(), out.tensor(), index.tensor());
    auto backward = gradient_arguments(settings_, x.tensor(), index.tensor(), out_grad.tensor(),
                                       x_grad.tensor());
    forward.missing = backward.missing = missing_;
    if (settings_.skip_nan) {
      forward.count = count.tensor();
    }
    run_selection(call_of(settings_, forward));
    run_differentiation(call_of(settings_, backward, forward.count));
    return values_of(x_grad.current());
  }

 private:
  static Values moved(Values x, const Extents& elements, const double distance) {
    for (const std::int64_t element : elements) {
      x[element] += distance;
    }
    return x;
  }

  Values results_of(const Values& values) const {
    const StoredArray x(make_array(f64, shape_, values));
    const StoredArray out(poisoned_array(f64, results_.out.shape));
    auto forward = forward_arguments(settings_, x.tensor(), out.tensor());
    forward.missing = missing_;
    run_selection(call_of(settings_, forward));
    return values_of(out.current());
  }

  Extents shape_;
  Settings settings_;
  Statistics results_;  ///< For their shapes.
  Values weights_;
  std::optional<StoredArray> mask_;
  impl::MissingData missing_;
};

std::vector<Settings> all_settings() {
  std::vector<Settings> list;
  for (const AxisList& axes :
       {AxisList(), AxisList(Extents{1}), AxisList(Extents{2}), AxisList(Extents{0, 2})}) {
    for (const Mode mode : {Mode::avg, Mode::min}) {
      for (const Ties ties : {Ties::automatic, Ties::indexed, Ties::evenly}) {
        list.push_back({axes, false, list.size() % 2 == 1, mode, ties});
      }
    }
    Settings settings{axes};
    settings.statistic = Statistic::kth_value;
    settings.k = -2;
    list.push_back(settings);
    // Weights of a few bits keep the differences exact.
    settings.statistic = Statistic::quantile;
    settings.q = {0.875, 0, 0.3125, 0.375, 0.5, 0.3125, 1};
    for (const Method method :
         {Method::linear, Method::lower, Method::higher, Method::nearest, Method::midpoint}) {
      settings.method = method;
      for (const bool skip_nan : {false, true}) {
        settings.skip_nan = skip_nan;
        list.push_back(settings);
      }
    }
  }
  for (Settings settings : std::vector(list)) {
    if (settings.skip_nan) {
      settings.mask = make_array(DType::boolean, {3, 4}, {0, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0});
      list.push_back(settings);
    }
  }
  return list;
}

/// 0 to count - 1 in random order, each `copies` times, with some NaNs if they are skipped.
Values shuffled_values(const std::int64_t count, const int copies, const bool nans,
                       Random& random) {
  Values x;
  for (std::int64_t value = 0; value < count; ++value) {
    x.insert(x.end(), copies, static_cast<double>(value));
  }
  random.shuffle(x);
  for (double& value : x) {
    value = nans && random.chance(0.2) ? std::nan("") : value;
  }
  return x;
}

TEST_CASE("without ties the gradient is the derivative", "[median][gradient]") {
  Random random(1);
  for (const Settings& settings : all_settings()) {
    const Loss loss({2, 3, 4}, settings, random);
    const Values x = shuffled_values(24, 1, settings.skip_nan, random);
    Values slopes;
    for (std::int64_t element = 0; element < 24; ++element) {
      slopes.push_back(loss.slope(x, {element}));
    }
    CAPTURE(x, settings.skip_nan, settings.mode, settings.ties, settings.statistic, settings.method,
            settings.mask.has_value());
    CHECK(loss.gradient(x) == slopes);
    CHECK(std::accumulate(slopes.begin(), slopes.end(), 0.0) > 0);
  }
}

TEST_CASE("the shares of tied elements add up to the derivative of moving them together",
          "[median][gradient]") {
  constexpr int distinct = 6;
  Random random(2);
  for (const Settings& settings : all_settings()) {
    const Loss loss({2, 3, 4}, settings, random);
    const Values x = shuffled_values(distinct, 4, settings.skip_nan, random);
    const Values gradient = loss.gradient(x);
    Values slopes;
    Values totals(distinct);
    for (int value = 0; value < distinct; ++value) {
      Extents copies;
      for (std::int64_t element = 0; element < 24; ++element) {
        if (x[element] == value) {
          copies.push_back(element);
          totals[value] += gradient[element];
        }
      }
      slopes.push_back(loss.slope(x, copies));
    }
    CAPTURE(x, settings.skip_nan, settings.mode, settings.ties, settings.statistic, settings.method,
            settings.mask.has_value());
    CHECK(totals == slopes);
  }
}

}  // namespace
}  // namespace kograd::test
