#include "support/holes.hpp"

namespace kograd::test {
namespace {

/// Overwrites a part of each row that is one of `parts`.
void sprinkle(const Word word, const std::vector<double>& parts, const AxisList& axes, Array& array,
              Random& random) {
  const Rows rows(array.shape, axes);
  for (const std::int64_t start : rows.starts) {
    const double part = random.pick(parts);
    for (const std::int64_t offset : rows.offsets) {
      if (random.chance(part)) {
        array.words[start + offset] = word;
      }
    }
  }
}

Word draw_fill(const Array& x, Random& random) {
  std::vector<Word> choices{0, from_double(x.type, 1), lowest(x.type), highest(x.type)};
  if (is_floating(x.type)) {
    choices.insert(choices.end(), {sign_bit(x.type), infinity(x.type)});
  }
  if (!x.words.empty() && random.chance(0.5)) {
    const Word element = random.pick(x.words);
    return is_nan(x.type, element) ? 0 : element;
  }
  return random.pick(choices);
}

/// Half of the masks have the shape of x. The others lack some of its axes.
Array draw_mask(const Extents& shape, const AxisList& axes, const std::vector<double>& parts,
                Random& random) {
  Extents smaller = shape;
  const bool broadcasts = random.chance(0.5);
  for (std::int64_t& extent : smaller) {
    extent = broadcasts && random.chance(0.4) ? 1 : extent;
  }
  Array mask = filled_array(DType::boolean, smaller);
  sprinkle(1, parts, axes, mask, random);
  if (!smaller.empty() && smaller.front() == 1 && random.chance(0.5)) {
    mask.shape.erase(mask.shape.begin());
  }
  return mask;
}

}  // namespace

void make_holes(const HoleKinds holes, Array& x, Settings& settings, Random& random) {
  if (!holes.fill && !holes.mask) {
    return;
  }
  const std::vector<double> parts{0, 0.02, 0.3, 0.3, 0.5, 0.5, 0.95, 1};
  if (random.chance(is_floating(x.type) ? 0.1 : 0.4)) {
    sprinkle(highest(x.type), {0.1, 0.6, 1}, settings.axes, x, random);
  }
  if (holes.fill) {
    sprinkle(settings.fill.emplace(draw_fill(x, random)), parts, settings.axes, x, random);
  }
  if (holes.mask) {
    settings.mask = draw_mask(x.shape, settings.axes, parts, random);
  }
}

}  // namespace kograd::test
