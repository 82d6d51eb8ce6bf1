/// \file
/// Offsets, row lengths and row counts past `large_count()`: 9 GiB on a host, 45 GiB on a GPU.
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/repeated_array.hpp"

#include <utility>

namespace kograd::test {
namespace {

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;

std::vector<DType> large_types() {
  return backend_is_gpu() ? std::vector{DType::i8, DType::f32} : std::vector{DType::i8};
}

/// A copy of a row-major matrix whose lines lie so far apart that the last is past offset 2^32.
/// The memory between them is never touched.
class SpreadMatrix {
 public:
  explicit SpreadMatrix(const impl::Tensor& packed)
      : packed_(packed),
        spread_(packed),
        allocation_(backend_memory().allocate(
            (stride() * lines() - stride() + packed.shape.extents[1]) * size_of(packed.type))) {
    spread_.data = allocation_.get();
    spread_.strides[0] = stride();
    copy_lines(spread_, packed_);
  }

  const impl::Tensor& tensor() const { return spread_; }
  void copy_back() const { copy_lines(packed_, spread_); }

 private:
  std::int64_t lines() const { return packed_.shape.extents[0]; }
  std::int64_t stride() const { return (2 * two_to_31 / (lines() - 1) / 64 + 1) * 64; }

  void copy_lines(const impl::Tensor& to, const impl::Tensor& from) const {
    const std::int64_t size = size_of(to.type);
    for (std::int64_t line = 0; line < lines(); ++line) {
      backend_memory().copy_within(
          static_cast<std::byte*>(to.data) + line * to.strides[0] * size,
          static_cast<std::byte*>(from.data) + line * from.strides[0] * size,
          to.shape.extents[1] * size);
    }
  }

  impl::Tensor packed_;
  impl::Tensor spread_;
  Allocation allocation_;
};

void forward_spread(impl::MedianArguments arguments) {
  const SpreadMatrix x(arguments.x);
  arguments.x = x.tensor();
  run_forward(arguments);
}

void gradient_spread(impl::MedianGradArguments arguments) {
  const SpreadMatrix x(arguments.x.value());
  const SpreadMatrix x_grad(arguments.x_grad.tensor);
  arguments.x = x.tensor();
  arguments.x_grad.tensor = x_grad.tensor();
  run_gradient(arguments);
  x_grad.copy_back();
}

TEST_CASE("offsets past 2^32", "[median][large][ci]") {
  const std::pair<Extents, AxisList> shapes[] = {
      {{40, 9}, Extents{1}},   {{40, 64}, Extents{1}},    {{40, 1000}, Extents{1}},
      {{5, 9000}, Extents{1}}, {{3, 300000}, Extents{1}}, {{9, 70}, Extents{0}},
      {{64, 70}, Extents{0}},  {{365, 70}, Extents{0}},   {{3000, 20}, Extents{0}},
      {{3, 20}, std::nullopt}, {{30, 20}, std::nullopt},  {{30, 9000}, std::nullopt}};
  for (const DType type : large_types()) {
    for (const auto& [shape, axes] : shapes) {
      for (const Ties ties : {Ties::indexed, Ties::evenly}) {
        Case c;
        c.type = type;
        c.shape = shape;
        c.axes = axes;
        c.ties = ties;
        c.with_index = ties == Ties::indexed;
        check_forward(c, forward_spread);
        check_gradient(c, gradient_spread);
      }
    }
  }
}

/// `rows` interleaved rows, each of two values in turn, and with its middles put near the end.
void check_long_rows(const DType type, const std::int64_t rows, const std::int64_t length) {
  CAPTURE(name(type), rows, length);
  const auto word = [&](const double value) { return from_double(type, value); };
  Repetition data{filled_array(type, {1, 2, rows}, word(50)), 0, length / 2};
  std::fill_n(data.tile.words.begin(), rows, word(-50));
  Repetition gradient{filled_array(type, data.tile.shape), 0, data.repeats};
  Array pairs{DType::i64, {rows, 2}, {}};
  for (std::int64_t row = 0; row < rows; ++row) {
    // One of each value gives way to a middle, and one more of each to a copy of that middle.
    const std::int64_t first = length - 1000 - 100 * row;
    for (const std::int64_t position : {first, first + 1, first + 10, first + 11}) {
      data.exceptions[position * rows + row] = word(7);
    }
    pairs.words.insert(pairs.words.end(),
                       {static_cast<Word>(first + 1), static_cast<Word>(first + 10)});
  }

  Settings settings{Extents{0, 1}};
  const RepeatedArray x(data);
  const Array medians = filled_array(type, {rows}, word(7));
  const StoredArray index(poisoned_array(DType::i64, pairs.shape));
  for (const auto& wanted : {std::optional<impl::Tensor>(), std::optional(index.tensor())}) {
    const StoredArray out(poisoned_array(type, {rows}));
    run_forward(forward_arguments(settings, x.tensor(), out.tensor(), wanted));
    CHECK(out.difference_from(medians) == std::string());
  }
  REQUIRE(index.difference_from(pairs) == std::string());

  const StoredArray out_grad(filled_array(type, {rows}, word(12)));
  for (const Ties ties : {Ties::indexed, Ties::evenly}) {
    for (const auto& exception : data.exceptions) {
      const std::int64_t offset = exception.first;
      const bool is_middle =
          std::count(pairs.words.begin(), pairs.words.end(), static_cast<Word>(offset / rows)) != 0;
      const double indexed_share = is_middle ? 6 : 0;
      gradient.exceptions[offset] = word(ties == Ties::evenly ? 3 : indexed_share);
    }
    settings.ties = ties;
    const RepeatedArray x_grad(poisoned_like(gradient));
    run_gradient(gradient_arguments(settings, x.tensor(), index.tensor(), out_grad.tensor(),
                                    x_grad.tensor()));
    CHECK(x_grad.difference_from(gradient) == std::string());
  }
}

TEST_CASE("rows are longer than 32 bits count", "[median][large][ci]") {
  for (const DType type : large_types()) {
    check_long_rows(type, 1, large_count() + 5000);
    check_long_rows(type, 2, two_to_31 + 5000);
  }
  if (backend_is_gpu()) {
    check_long_rows(DType::i8, 1, 4 * two_to_31 + 5000);
  }
}

TEST_CASE("ties are more than 32 bits count", "[median][large]") {
  const std::int64_t length = large_count() + 5000;
  // The share of an integer is 0, whatever the count.
  for (const DType type : backend_is_gpu() ? large_types() : std::vector{DType::bf16}) {
    const Word one = from_double(type, 1);
    const Word hundred = from_double(type, 100);
    const RepeatedArray x({filled_array(type, {1}, one), 0, length});
    const StoredArray out(poisoned_array(type, {}));
    const StoredArray index(poisoned_array(DType::i64, {2}));
    run_forward(forward_arguments({}, x.tensor(), out.tensor(), index.tensor()));
    CHECK(out.difference_from(filled_array(type, {}, one)) == std::string());
    const auto middle = static_cast<Word>(length / 2);
    REQUIRE(index.difference_from({DType::i64, {2}, {middle - 1, middle}}) == std::string());

    const Repetition shares{filled_array(type, {1}, divide(type, hundred, length)), 0, length};
    const StoredArray out_grad(filled_array(type, {}, hundred));
    const RepeatedArray x_grad(poisoned_like(shares));
    run_gradient(
        gradient_arguments({}, x.tensor(), index.tensor(), out_grad.tensor(), x_grad.tensor()));
    CHECK(x_grad.difference_from(shares) == std::string());
  }
}

/// A tile of a prime number of rows, repeated: a row taken for another shows.
void check_many_rows(const DType type, const bool strided, const std::int64_t rows,
                     const std::int64_t length) {
  CAPTURE(name(type), strided, rows, length);
  const std::int64_t tile_rows = length > 1000 ? 37 : 4099;
  const std::int64_t repeats = rows / tile_rows + 2;
  // An index for each of 2^31 rows takes 32 GiB. Without one, the gradient reads the tile's.
  const bool with_index = rows < two_to_31 || (rows < large_count() && size_of(type) == 1);
  Random random(length);
  Settings settings{Extents{strided ? 0 : 2}};
  const Extents shape = strided ? Extents{length, 1, tile_rows} : Extents{1, tile_rows, length};
  const Repetition data{
      make_data(type, shape, settings.axes, Pattern::few_valued, Nans::none, random),
      strided ? 1 : 0, repeats};
  const Statistics tile = reference_selection(data.tile, settings);
  const Repetition medians{tile.out, 0, repeats};
  const Repetition pairs{tile.index, 0, with_index ? repeats : 1};

  const RepeatedArray x(data);
  const RepeatedArray index(with_index ? poisoned_like(pairs) : pairs);
  {
    const RepeatedArray out(poisoned_like(medians));
    run_forward(forward_arguments(settings, x.tensor(), out.tensor(),
                                  with_index ? std::optional(index.tensor()) : std::nullopt));
    CHECK(out.difference_from(medians) == std::string());
    REQUIRE(index.difference_from(pairs) == std::string());
  }

  const auto stretched = [&](impl::Tensor tensor) {
    tensor.strides[0] *= tensor.shape.extents[0] == repeats ? 1 : 0;
    tensor.shape.extents[0] = repeats;
    return tensor;
  };
  const StoredArray out_grad(tile.out);
  // Sharing evenly in 2^31 rows would take a host minutes.
  const bool evenly = strided && (backend_is_gpu() || rows < two_to_31);
  settings.ties = evenly ? Ties::evenly : Ties::indexed;
  const Repetition gradient{reference_gradient(data.tile, tile.index, tile.out, settings),
                            data.axis, repeats};
  const RepeatedArray x_grad(poisoned_like(gradient));
  run_gradient(gradient_arguments(settings, x.tensor(), stretched(index.tensor()),
                                  stretched(out_grad.tensor()), x_grad.tensor()));
  CHECK(x_grad.difference_from(gradient) == std::string());
}

TEST_CASE("rows are more than 32 bits count", "[median][large]") {
  for (const bool strided : {false, true}) {
    for (const DType type : large_types()) {
      check_many_rows(type, strided, two_to_31, 2);
    }
    if (backend_is_gpu()) {
      check_many_rows(DType::i8, strided, large_count(), 2);
    }
  }
}

TEST_CASE("rows of middle length have more elements than 32 bits count", "[median][large]") {
  for (const DType type : large_types()) {
    check_many_rows(type, false, large_count() / 512, 512);
    check_many_rows(type, true, large_count() / 64, 64);
  }
  check_many_rows(DType::i8, false, large_count() / 20000, 20000);
  check_many_rows(DType::i8, true, large_count() / 1500, 1500);
}

}  // namespace
}  // namespace kograd::test
