/// \file
/// Long sums, and more outputs than `large_count()`.
#include "kron/case.hpp"
#include "support/catch.hpp"
#include "support/repeated_array.hpp"

#include <cmath>

namespace kograd::test {
namespace {

/// Odd, so that multiplying by it loses nothing modulo 256.
Word make_sum_of_squares_odd(Array& bytes) {
  Word sum = 0;
  for (const Word word : bytes.words) {
    sum += word * word;
  }
  if (sum % 2 == 0) {
    sum -= bytes.words[0] * bytes.words[0];
    bytes.words[0] ^= 1;
    sum += bytes.words[0] * bytes.words[0];
  }
  return sum;
}

Array scaled(Array bytes, const Word factor) {
  for (Word& word : bytes.words) {
    word = truncate(bytes.type, word * factor);
  }
  return bytes;
}

}  // namespace

// Equal terms round the same way again and again, which is the worst case of a running sum.
TEST_CASE("kron_grad sums 2^26 floats to within 1e-5", "[kron][large][ci]") {
  constexpr std::int64_t terms = std::int64_t{1} << 26;
  for (const float value : {0.1F, 0.7F}) {
    const RepeatedArray data({make_array(DType::f32, {1}, {value}), 0, 2 * terms});
    for (const std::int64_t tiny : {1, 2}) {
      const impl::Tensor large = viewed(data.tensor(), {terms});
      const impl::Tensor out_grad = viewed(data.tensor(), {tiny * terms});
      const StoredArray left(poisoned_array(DType::f32, {tiny}));
      const StoredArray right(poisoned_array(DType::f32, {tiny}));
      library_kron().gradient(
          {std::nullopt, large, out_grad, {Store::overwrite, left.tensor()}, {}});
      library_kron().gradient(
          {large, std::nullopt, out_grad, {}, {Store::overwrite, right.tensor()}});
      const double exact = static_cast<double>(value) * value * terms;
      for (const StoredArray* gradient : {&left, &right}) {
        for (const double sum : values_of(gradient->current())) {
          CHECK(std::abs(sum - exact) / exact < 1e-5);
        }
      }
    }
  }
}

TEST_CASE("kron and kron_grad have more outputs than 32 bits count", "[kron][large][ci]") {
  const std::int64_t rows = large_count() >> 14;
  constexpr std::int64_t columns = 4201;
  Random random(1);
  Array x = random_array(DType::u8, {2, rows, 1}, Numbers::normal, random);
  Array y = random_array(DType::u8, {2, 1, columns}, Numbers::normal, random);
  const Word x_squares = make_sum_of_squares_odd(x);
  const Word y_squares = make_sum_of_squares_odd(y);
  const StoredArray stored_x(x);
  const StoredArray stored_y(y);
  const RepeatedArray memory({poisoned_array(DType::u8, {1}), 0, 4 * rows * columns});
  const impl::Tensor out = viewed(memory.tensor(), {4, rows, columns});

  library_kron().forward({stored_x.tensor(), stored_y.tensor(), out});
  std::vector<std::uint8_t> found(columns);
  for (const std::int64_t row :
       {std::int64_t{0}, rows, 2 * rows + 5, large_count() / columns, 4 * rows - 1}) {
    backend_memory().copy_out(found.data(), static_cast<std::byte*>(out.data) + row * columns,
                              columns);
    const Array expected = scaled(y, x.words[row / (2 * rows) * rows + row % rows]);
    CHECK(std::equal(found.begin(), found.end(), &expected.words[row / rows % 2 * columns]));
  }

  // With out as out_grad, each gradient is its factor times the other's sum of squares.
  const StoredArray x_grad(poisoned_array(DType::u8, x.shape));
  const StoredArray y_grad(poisoned_array(DType::u8, y.shape));
  library_kron().gradient({stored_x.tensor(),
                           stored_y.tensor(),
                           out,
                           {Store::overwrite, x_grad.tensor()},
                           {Store::overwrite, y_grad.tensor()}});
  CHECK(x_grad.difference_from(scaled(x, y_squares)) == "");
  CHECK(y_grad.difference_from(scaled(y, x_squares)) == "");
}

}  // namespace kograd::test
