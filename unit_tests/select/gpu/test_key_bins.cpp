/// \file
/// KeyBins keeps the order of keys, and `keys_of` is its exact inverse, wherever the sample lay.
#include "select/gpu/key_bins.hpp"
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/random.hpp"

#include <cstdint>

namespace kograd::test {
namespace {

using namespace impl::select;
using namespace impl::select::gpu;

/// The key of a value: near an end of the type, near 0, or anywhere.
template <class Key>
Key draw_key(Random& random, const KeyCodec<Key>& codec) {
  const auto width = distance(codec.least, codec.greatest);
  const auto any =
      static_cast<Unsigned<Key>>(random.bits()) >> random.between(0, 8 * sizeof(Key) - 1);
  const auto steps = impl::min<Unsigned<Key>>(any, width);
  const Key from = random.pick<Key>({codec.least, codec.greatest, 0, codec.greatest / 2});
  return impl::clamp(step_up(from, random.chance(0.5) ? steps : -steps), codec.least,
                     codec.greatest);
}

template <class Key>
bool are_bins_exact(Random& random, const KeyCodec<Key>& codec) {
  const Key a = draw_key(random, codec);
  const Key b = draw_key(random, codec);
  const int size = random.pick<int>({8, 20, 64, 256, 640, 1024, 6400, 8192});
  const KeyBins<Key> bins(codec, {impl::min(a, b), impl::max(a, b)}, size);
  const auto bin_of = [&](const Key key) {
    const Key one[] = {key};
    int found = -1;
    bins.for_each_bin(one, [&](const int bin) { found = bin; });
    return found;
  };
  const Key key = random.pick<Key>({a, b, draw_key(random, codec)});
  const int bin = bin_of(key);
  const Pair<Key> ends = bins.keys_of(codec, bin);
  return bin >= 0 && bin <= bin_of(missing_key<Key>()) && bin_of(missing_key<Key>()) < size &&
         codec.least <= ends.lower && ends.lower <= key && key <= ends.upper &&
         ends.upper <= codec.greatest && bin_of(ends.lower) == bin && bin_of(ends.upper) == bin &&
         (ends.lower == codec.least || bin_of(ends.lower - 1) < bin) &&
         (ends.upper == codec.greatest || bin_of(ends.upper + 1) > bin);
}

TEST_CASE("the keys of a bin are exactly those that fall into it", "[gpu][quick]") {
  for (const DType type : compiled_types()) {
    with_key_type(type, [&](auto key) {
      Random random(static_cast<int>(type));
      int wrong = 0;
      for (int trial = 0; trial < 20000; ++trial) {
        wrong += are_bins_exact(random, KeyCodec<decltype(key)>(type)) ? 0 : 1;
      }
      CAPTURE(type);
      CHECK(wrong == 0);
    });
  }
}

}  // namespace
}  // namespace kograd::test
