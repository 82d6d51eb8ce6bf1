/// \file
/// The options of median and nanmedian.
#pragma once

namespace kograd {

/// The median of an even number of elements.
enum class Mode {
  avg,  ///< The mean of the two middle elements, rounded once; integers truncate toward zero.
  min,  ///< The lower of the two.
};

/// Which elements share a row's gradient, given the pair `(p, q)` in `index`.
enum class Ties {
  automatic,  ///< `indexed` if the mode is `min` and exactly one axis is listed, else `evenly`.
  indexed,    ///< Those at `p` and `q`.
  evenly,     ///< Those, and every element that equals the median before it is rounded.
};

struct MedianOptions {
  Mode mode = Mode::avg;
  Ties ties = Ties::automatic;  ///< Only the gradients read it.
};

}  // namespace kograd
