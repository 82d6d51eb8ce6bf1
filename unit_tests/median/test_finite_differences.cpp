/// \file
/// The gradient against central differences of the library's own forward pass.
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

/// The sum of `weights` times the medians of x, as a function of x.
class Loss {
 public:
  Loss(const Extents& shape, const Settings& settings, Random& random)
      : shape_(shape),
        settings_(settings),
        out_shape_(Rows(shape, settings.axes).result_shape),
        weights_(count_elements(out_shape_)) {
    for (double& weight : weights_) {
      // Divisible by any small number of ties.
      weight = 840 * static_cast<double>(random.between(1, 9));
    }
  }

  /// The derivative at `x` when all of `elements` move together.
  double slope(const Values& x, const Extents& elements) const {
    const Values above = medians_of(moved(x, elements, step));
    const Values below = medians_of(moved(x, elements, -step));
    double sum = 0;
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      sum += std::isnan(above[row]) ? 0 : weights_[row] * (above[row] - below[row]);
    }
    return sum / (2 * step);
  }

  Values gradient(const Values& values) const {
    Extents index_shape = out_shape_;
    index_shape.push_back(2);
    const StoredArray x(make_array(f64, shape_, values));
    const StoredArray out(poisoned_array(f64, out_shape_));
    const StoredArray index(poisoned_array(DType::i64, index_shape));
    const StoredArray out_grad(make_array(f64, out_shape_, weights_));
    const StoredArray x_grad(poisoned_array(f64, shape_));
    run_forward(forward_arguments(settings_, x.tensor(), out.tensor(), index.tensor()));
    run_gradient(gradient_arguments(settings_, x.tensor(), index.tensor(), out_grad.tensor(),
                                    x_grad.tensor()));
    return values_of(x_grad.current());
  }

 private:
  static Values moved(Values x, const Extents& elements, const double distance) {
    for (const std::int64_t element : elements) {
      x[element] += distance;
    }
    return x;
  }

  Values medians_of(const Values& values) const {
    const StoredArray x(make_array(f64, shape_, values));
    const StoredArray out(poisoned_array(f64, out_shape_));
    run_forward(forward_arguments(settings_, x.tensor(), out.tensor()));
    return values_of(out.current());
  }

  Extents shape_;
  Settings settings_;
  Extents out_shape_;
  Values weights_;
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
  }
  return list;
}

/// 0 to count - 1 in random order, each `copies` times, with some NaNs for nanmedian.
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
    CAPTURE(x, settings.skip_nan, settings.mode, settings.ties);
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
    CAPTURE(x, settings.skip_nan, settings.mode, settings.ties);
    CHECK(totals == slopes);
  }
}

}  // namespace
}  // namespace kograd::test
