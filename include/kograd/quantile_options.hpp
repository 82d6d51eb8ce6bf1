/// \file
/// The options of quantile and nanquantile.
#pragma once

namespace kograd {

/// What a quantile is when its place `h = q * (m - 1)` among `m` sorted values lies between two of
/// them. The names and rules are NumPy's.
enum class Method {
  linear,    ///< On the line between the two.
  lower,     ///< The lower of them.
  higher,    ///< The higher.
  nearest,   ///< The nearer; halfway, the one of even rank.
  midpoint,  ///< Their mean, as the median takes it.
};

struct QuantileOptions {
  Method method = Method::linear;
};

}  // namespace kograd
