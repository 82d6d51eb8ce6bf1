#include "select/option_checks.hpp"

#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "select/key.hpp"

#include <charconv>
#include <cmath>
#include <iterator>
#include <string>

namespace kograd::impl::select {
namespace {

template <class Key>
Key key_of_fill(const char* op, const GivenNumber& fill, const DType type) {
  const KeyCodec<Key> codec(type);
  const auto refuse_fill = [&](const std::string& cause) {
    refuse(op, "the fill value is " + to_text(fill) + ", " + cause);
  };
  if (!is_floating(type)) {
    const std::optional<std::int64_t> integer = fill.as_integer();
    if (!integer || *integer < codec.least || *integer > codec.greatest) {
      refuse_fill("but x holds integers from " + std::to_string(codec.least) + " to " +
                  std::to_string(codec.greatest));
    }
    return static_cast<Key>(*integer);
  }
  const Key key = codec.encode(from_real<Key>(fill.rounded_to<Real<Key>>(), type));
  if ((key == codec.least || key == codec.greatest) &&
      !std::isinf(fill.rounded_to<long double>())) {
    refuse_fill("which overflows the element type of x");
  }
  if (key == 0 && fill != 0) {
    refuse_fill("which underflows to 0 in the element type of x");
  }
  return key;
}

}  // namespace

std::string to_text(const GivenNumber& number) {
  if (const std::optional<std::int64_t> integer = number.as_integer()) {
    return std::to_string(*integer);
  }
  char text[32];
  return {text, std::to_chars(text, std::end(text), number.rounded_to<double>()).ptr};
}

void check_options(const char* op, const MedianOptions& options) {
  if (options.mode != Mode::avg && options.mode != Mode::min) {
    refuse(op, "mode " + std::to_string(static_cast<int>(options.mode)) + " is not avg or min");
  }
  if (options.ties < Ties::automatic || options.ties > Ties::evenly) {
    refuse(op, "ties " + std::to_string(static_cast<int>(options.ties)) +
                   " is not automatic, indexed or evenly");
  }
}

void check_quantiles(const char* op, const Quantiles& q, const QuantileOptions& options) {
  if (options.method < Method::linear || options.method > Method::midpoint) {
    refuse(op, "method " + std::to_string(static_cast<int>(options.method)) +
                   " is not linear, lower, higher, nearest or midpoint");
  }
  if (q.values().empty()) {
    refuse(op, "q is an empty list");
  }
  for (std::size_t i = 0; i < q.values().size(); ++i) {
    const double value = q.values()[i];
    if (__builtin_isnan(value) || value < 0 || value > 1) {
      refuse(op, (q.is_list() ? "q[" + std::to_string(i) + "] is " : "q is ") + to_text(value) +
                     ", but a quantile must be in [0, 1]");
    }
  }
}

std::int64_t wrap_rank(const char* op, const std::int64_t k, const std::int64_t length) {
  if (k < -length || k >= length) {
    refuse(op,
           "k is " + std::to_string(k) + ", but " +
               (length == 0 ? "the rows are empty"
                            : "rows of " + std::to_string(length) + " elements allow " +
                                  std::to_string(-length) + " to " + std::to_string(length - 1)));
  }
  return k < 0 ? k + length : k;
}

CheckedMissing::CheckedMissing(const char* op, const MissingData& given, const Tensor& x) {
  // Files often name NaN as their fill value, and NaNs are missing anyway.
  if (given.fill && !(is_floating(x.type) && std::isnan(given.fill->rounded_to<double>()))) {
    missing.has_fill = true;
    missing.fill_key = size_of(x.type) == 8 ? key_of_fill<std::int64_t>(op, *given.fill, x.type)
                                            : key_of_fill<std::int32_t>(op, *given.fill, x.type);
  }
  if (given.mask) {
    check_tensor(op, "mask", *given.mask);
    mask = broadcast_to(op, "mask", *given.mask, x.shape);
    missing.mask = static_cast<const std::uint8_t*>(mask.data);
  }
}

}  // namespace kograd::impl::select
