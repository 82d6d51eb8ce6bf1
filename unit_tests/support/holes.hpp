/// \file
/// Seeded missing data.
#pragma once

#include "support/random.hpp"
#include "support/reference/selection.hpp"

namespace kograd::test {

/// Which kinds of missing data a case makes up.
struct HoleKinds {
  bool fill = false;
  bool mask = false;
};

/// Gives `settings` a fill value or a mask, and changes `x` to suit: rows lose from none to all of
/// their elements. Often what stays is rich in the type's greatest value, with which a selection
/// may mark the missing.
void make_holes(HoleKinds holes, Array& x, Settings& settings, Random& random);

}  // namespace kograd::test
