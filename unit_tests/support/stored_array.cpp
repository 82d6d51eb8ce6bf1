#include "support/stored_array.hpp"

#include "support/random.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kograd::test {
namespace {

/// A whole vector of the widest SIMD unit, which also keeps the first element aligned.
constexpr std::int64_t guard_bytes = 64;
constexpr std::byte guard{0xc3};
constexpr Word poison = 0x5a5a5a5a5a5a5a5aU;

/// In elements, from the end of the first guard.
struct Arrangement {
  Extents strides;
  std::int64_t origin = 0;
  std::int64_t span = 0;
};

Arrangement arrange(const Extents& shape, const Layout layout, Random& random) {
  const auto has = [&](const Layout trait) {
    return layout == trait || layout == Layout::scrambled;
  };
  std::vector<std::size_t> fastest_first(shape.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (layout == Layout::column_major) {
    std::reverse(fastest_first.begin(), fastest_first.end());
  } else if (has(Layout::permuted)) {
    random.shuffle(fastest_first);
  }
  const std::size_t chosen = shape.empty() ? 0 : random.pick(fastest_first);
  const std::int64_t lead = has(Layout::offset) ? random.between(1, 7) : 0;

  Arrangement arrangement{Extents(shape.size()), lead, lead + 1};
  std::int64_t stride = layout == Layout::strided ? random.between(2, 3) : 1;
  for (const std::size_t axis : fastest_first) {
    if (layout == Layout::broadcast && axis == chosen) {
      continue;
    }
    const std::int64_t reach = std::max<std::int64_t>(shape[axis] - 1, 0) * stride;
    const bool backwards = has(Layout::reversed) && (axis == chosen || random.chance(0.5));
    arrangement.strides[axis] = backwards ? -stride : stride;
    arrangement.origin += backwards ? reach : 0;
    arrangement.span += reach;
    stride += reach + (has(Layout::padded) ? random.pick<std::int64_t>({1, 3, 16}) : 0);
  }
  return arrangement;
}

Extents coordinates_of(std::int64_t element, const Extents& shape) {
  Extents coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    coordinates[axis] = element % shape[axis];
  }
  return coordinates;
}

}  // namespace

const char* name(const Layout layout) {
  constexpr const char* names[] = {"row_major", "column_major", "offset",    "padded",   "strided",
                                   "reversed",  "permuted",     "broadcast", "scrambled"};
  return names[static_cast<int>(layout)];
}

std::vector<Layout> output_layouts() {
  return {Layout::row_major, Layout::column_major, Layout::offset,   Layout::padded,
          Layout::strided,   Layout::reversed,     Layout::permuted, Layout::scrambled};
}

std::vector<Layout> input_layouts() {
  std::vector<Layout> layouts = output_layouts();
  layouts.push_back(Layout::broadcast);
  return layouts;
}

Array poisoned_array(const DType type, const Extents& shape) {
  return filled_array(type, shape, truncate(type, poison));
}

StoredArray::StoredArray(const Array& array, const Layout layout, const std::uint64_t seed,
                         const Memory& memory)
    : memory_(&memory), type_(array.type), shape_(array.shape) {
  Random random(seed);
  const Arrangement arrangement = arrange(shape_, layout, random);
  const int size = size_of(type_);
  const bool is_offset = layout == Layout::offset || layout == Layout::scrambled;
  const int shift = is_complex(type_) && is_offset && random.chance(0.5) ? size / 2 : 0;
  const std::int64_t origin = guard_bytes + shift + arrangement.origin * size;
  Extents word_shape = shape_;
  Extents byte_strides = arrangement.strides;
  for (std::int64_t& stride : byte_strides) {
    stride *= size;
  }
  word_shape.push_back(words_per_element(type_));
  byte_strides.push_back(size_of(component_of(type_)));
  places_ = list_offsets(word_shape, byte_strides);
  for (std::int64_t& place : places_) {
    place += origin;
  }
  image_.assign(2 * guard_bytes + shift + arrangement.span * size, guard);
  scatter(array, image_);
  allocation_ = memory.allocate(image_.size());
  memory.copy_in(allocation_.get(), image_.data(), image_.size());

  tensor_ = {allocation_.get() + origin, type_, {static_cast<int>(shape_.size())}};
  std::copy(shape_.begin(), shape_.end(), tensor_.shape.extents);
  std::copy(arrangement.strides.begin(), arrangement.strides.end(), tensor_.strides);
}

template <class Allows, class Wanted>
std::string StoredArray::difference(const Array& like, const Allows& allows,
                                    const Wanted& wanted) const {
  if (like.type != type_ || like.shape != shape_) {
    return "has another type or shape than " + (name(like.type) + describe(like.shape));
  }
  const Image image = download();
  const Array found = gather(image);
  for (std::size_t position = 0; position < found.words.size(); ++position) {
    const Word word = found.words[position];
    if (!allows(position, word)) {
      const auto element = static_cast<std::int64_t>(position) / words_per_element(type_);
      const char* const part = position % 2 == 0 ? ", real part" : ", imaginary part";
      return "holds " + describe(component_of(type_), word) + " instead of " + wanted(position) +
             " at " + describe(coordinates_of(element, shape_)) + (is_complex(type_) ? part : "");
    }
  }
  Image intact = image_;
  scatter(found, intact);
  if (std::memcmp(image.data(), intact.data(), image.size()) == 0) {
    return {};
  }
  const auto byte = std::mismatch(image.begin(), image.end(), intact.begin()).first - image.begin();
  const auto origin = static_cast<std::byte*>(tensor_.data) - allocation_.get();
  return "has a changed guard, " + std::to_string(byte - origin) + " bytes from its first element";
}

std::string StoredArray::difference_from(const Array& expected, const bool any_nan) const {
  const DType type = component_of(type_);
  const auto allows = [&](const std::size_t position, const Word word) {
    const Word wanted = expected.words[position];
    return word == wanted || (any_nan && is_nan(type, word) && is_nan(type, wanted));
  };
  return difference(expected, allows, [&](const std::size_t position) {
    return describe(type, expected.words[position]);
  });
}

std::string StoredArray::difference_from(const Expectation& expected) const {
  return difference(
      expected.least(),
      [&](const std::size_t position, const Word word) { return expected.allows(position, word); },
      [&](const std::size_t position) { return expected.describe(position); });
}

std::string StoredArray::change() const {
  const bool same = std::memcmp(download().data(), image_.data(), image_.size()) == 0;
  return same ? std::string() : difference_from(initial());
}

StoredArray::Image StoredArray::download() const {
  Image image(image_.size());
  memory_->copy_out(image.data(), allocation_.get(), image.size());
  return image;
}

// The low bytes of a Word come first: every platform of Kokkos is little-endian.
Array StoredArray::gather(const Image& image) const {
  Array array = filled_array(type_, shape_);
  const Word mask = truncate(type_, ~Word{0});
  for (std::size_t element = 0; element < places_.size(); ++element) {
    // The guard makes room for a whole Word, which is one instruction to copy.
    std::memcpy(&array.words[element], &image[places_[element]], sizeof(Word));
    array.words[element] &= mask;
  }
  return array;
}

void StoredArray::scatter(const Array& array, Image& image) const {
  const int size = size_of(component_of(type_));
  for (std::size_t element = 0; element < places_.size(); ++element) {
    std::memcpy(&image[places_[element]], &array.words[element], size);
  }
}

}  // namespace kograd::test
