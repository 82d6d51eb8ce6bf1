/// \file
/// Overlap detection against a list of all addresses.
#include "core/overlap.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/reference/array.hpp"

#include <algorithm>
#include <set>

namespace kograd::test {
namespace {

/// An address that nothing reads.
constexpr std::uintptr_t origin = std::uintptr_t{1} << 44;

struct Slice {
  Extents shape;
  Extents strides;
  std::int64_t start = 0;  ///< In elements from `origin`.
  DType type = DType::f32;

  impl::Tensor tensor() const {
    const int rank = static_cast<int>(shape.size());
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const data = reinterpret_cast<const void*>(origin + start * size_of(type));
    return impl::make_tensor(data, type, rank, shape.data(), rank, strides.data());
  }

  std::set<std::int64_t> bytes() const {
    std::set<std::int64_t> addresses;
    for (const std::int64_t offset : list_offsets(shape, strides)) {
      for (int byte = 0; byte < size_of(type); ++byte) {
        addresses.insert((start + offset) * size_of(type) + byte);
      }
    }
    return addresses;
  }

  std::string text() const {
    return name(type) + describe(shape) + " by " + describe(strides) + " from " +
           std::to_string(start);
  }
};

Slice draw_slice(Random& random) {
  Slice slice{{},
              {},
              random.between(-12, 12),
              random.pick<DType>({DType::i8, DType::f16, DType::f32, DType::f64})};
  for (std::int64_t axis = random.between(0, 4); axis > 0; --axis) {
    slice.shape.push_back(random.chance(0.02) ? 0 : random.between(1, 4));
    slice.strides.push_back(random.between(-15, 15));
  }
  return slice;
}

TEST_CASE("small tensors overlap exactly when they share a byte", "[core]") {
  constexpr int trials = 4000;
  Random random(1);
  int overlapping = 0;
  std::vector<std::string> faults;
  for (int trial = 0; trial < trials; ++trial) {
    const Slice a = draw_slice(random);
    const Slice b = draw_slice(random);
    const std::set<std::int64_t> of_a = a.bytes();
    const std::set<std::int64_t> of_b = b.bytes();
    const bool shared = std::any_of(of_a.begin(), of_a.end(),
                                    [&](const std::int64_t byte) { return of_b.count(byte) != 0; });
    overlapping += shared ? 1 : 0;
    if (impl::overlap(a.tensor(), b.tensor()) != shared) {
      faults.push_back(a.text() + " and " + b.text());
    }
    const bool repeats =
        static_cast<std::int64_t>(of_a.size()) < count_elements(a.shape) * size_of(a.type);
    if (impl::overlaps_itself(a.tensor()) != repeats) {
      faults.push_back(a.text() + " and itself");
    }
  }
  CHECK(faults == std::vector<std::string>());
  CHECK(overlapping > trials / 10);
  CHECK(overlapping < trials * 9 / 10);
}

TEST_CASE("slices of one huge array are decided exactly", "[core]") {
  constexpr std::int64_t lines = std::int64_t{1} << 30;
  const auto columns = [](const std::int64_t first, const std::int64_t count) {
    return Slice{{lines, count}, {100, 1}, first}.tensor();
  };
  CHECK_FALSE(impl::overlap(columns(0, 1), columns(1, 1)));
  CHECK_FALSE(impl::overlap(columns(0, 50), columns(50, 50)));
  CHECK(impl::overlap(columns(0, 51), columns(50, 50)));
  CHECK(impl::overlap(columns(0, 1), columns(100, 1)));
  CHECK_FALSE(impl::overlaps_itself(columns(0, 100)));
  CHECK(impl::overlaps_itself(columns(0, 101)));
}

TEST_CASE("long slices with unlike strides are decided exactly", "[core]") {
  constexpr std::int64_t n = 100'000;
  const auto overlap = [](const Slice& a, const Slice& b) {
    return impl::overlap(a.tensor(), b.tensor());
  };
  CHECK(overlap({{n}, {n + 1}, 0}, {{n}, {n}, 1}));  // A diagonal and a column.
  CHECK_FALSE(overlap({{n - 2}, {n + 1}, 2}, {{n}, {n}, 1}));
  CHECK_FALSE(overlap({{n * n}, {2}, 0}, {{n * n}, {4}, 1}));
  CHECK_FALSE(overlap({{n / 2, n / 2}, {2 * n, 1}, 0}, {{n / 3, n / 2}, {3 * n, 1}, n / 2}));
}

TEST_CASE("blocks of an array of nine axes are decided exactly", "[core]") {
  Slice block{Extents(max_rank, 6), {1}};
  while (block.strides.size() < block.shape.size()) {
    block.strides.push_back(12 * block.strides.back());
  }
  const impl::Tensor first = block.tensor();
  CHECK_FALSE(impl::overlaps_itself(first));
  for (const std::int64_t shift : {5, 6}) {
    block.start = shift + 5 * block.strides[1];
    CHECK(impl::overlap(first, block.tensor()) == (shift == 5));
  }
}

}  // namespace
}  // namespace kograd::test
