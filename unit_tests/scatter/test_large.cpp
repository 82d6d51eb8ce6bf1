/// \file
/// Entries, slots and offsets past `large_count()`. The data are i8, two tensors at a time.
#include "support/catch.hpp"
#include "support/random_array.hpp"
#include "support/repeated_array.hpp"
#include "support/stored_array.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

constexpr DType i8 = DType::i8;

/// The fixture: a matrix that has `past` elements in all but its last three rows.
struct Matrix {
  std::int64_t past = large_count();
  std::int64_t columns = 1 << 16;
  std::int64_t rows = past / columns + 3;
  std::int64_t elements = rows * columns;
};

void run(const impl::ScatterArguments& arguments) {
  run_scatter_operator(arguments, Summation::repeatable);
}

Array vector_of(const DType type, const Extents& values) {
  return make_array(type, {static_cast<std::int64_t>(values.size())},
                    {values.begin(), values.end()});
}

Repetition constant(const Word word, const std::map<std::int64_t, Word>& exceptions = {},
                    const DType type = i8) {
  return {filled_array(type, {1}, word), 0, Matrix().elements, exceptions};
}

impl::Gradient into(const impl::Tensor& tensor) {
  return {impl::Gradient::Store::overwrite, tensor};
}

TEST_CASE_METHOD(Matrix, "a few entries reach slots past 32 bits", "[scatter][large][ci]") {
  const RepeatedArray x(constant(1));
  const StoredArray index(vector_of(DType::i64, {past + 5, 7, -1, past + 5}));
  const StoredArray value(vector_of(i8, {10, 20, 30, 40}));
  const StoredArray found(poisoned_array(i8, {4}));
  run(impl::PutAlongAxisArguments{
      x.tensor(), index.tensor(), value.tensor(), x.tensor(), 0, {Reduce::add}});
  CHECK(x.difference_from(constant(1, {{7, 21}, {past + 5, 51}, {elements - 1, 31}})) == "");
  run(impl::TakeAlongAxisArguments{x.tensor(), index.tensor(), found.tensor(), 0, {}});
  CHECK(found.difference_from(vector_of(i8, {51, 21, 31, 51})) == "");

  // The same places, by i32 coordinates.
  const StoredArray row(vector_of(DType::i32, {-3, 0, rows - 1, rows - 3}));
  const StoredArray column(vector_of(DType::i32, {5, 7, -1, 5}));
  const impl::KeyItems key = {row.tensor(), column.tensor()};
  const impl::Tensor matrix = viewed(x.tensor(), {rows, columns}, {columns, 1});
  const RepeatedArray out(constant(9));
  const impl::Tensor out_matrix = viewed(out.tensor(), {rows, columns}, {columns, 1});
  run(impl::IndexPutArguments{matrix, key, value.tensor(), out_matrix, {}});
  CHECK(out.difference_from(constant(1, {{7, 20}, {past + 5, 40}, {elements - 1, 30}})) == "");
  run(impl::IndexPutGradArguments{key, out_matrix, into(out_matrix), into(found.tensor()), {}});
  CHECK(out.difference_from(constant(1, {{7, 0}, {past + 5, 0}, {elements - 1, 0}})) == "");
  CHECK(found.difference_from(vector_of(i8, {0, 20, 30, 40})) == "");
  run(impl::IndexGetGradArguments{key, value.tensor(), into(out_matrix)});
  CHECK(out.difference_from(constant(0, {{7, 20}, {past + 5, 50}, {elements - 1, 30}})) == "");
}

TEST_CASE_METHOD(Matrix, "a few values lie further apart than 32 bits count",
                 "[scatter][large][ci]") {
  const std::int64_t far = past + 3;
  const RepeatedArray spread(constant(1, {{0, 3}, {far, 4}}));
  const impl::Tensor pair = viewed(spread.tensor(), {2}, {far});
  const StoredArray index(vector_of(DType::i32, {1, 1}));
  const StoredArray x(vector_of(i8, {5, 6}));
  const StoredArray out(poisoned_array(i8, {2}));
  run(impl::PutAlongAxisArguments{
      x.tensor(), index.tensor(), pair, out.tensor(), 0, {Reduce::mul}});
  CHECK(out.difference_from(vector_of(i8, {5, 72})) == "");
  run(impl::PutAlongAxisGradArguments{{}, index.tensor(), {}, x.tensor(), {}, into(pair), 0, {}});
  CHECK(spread.difference_from(constant(1, {{0, 0}, {far, 6}})) == "");
  run(impl::TakeAlongAxisArguments{out.tensor(), index.tensor(), pair, 0, {}});
  CHECK(spread.difference_from(constant(1, {{0, 72}, {far, 72}})) == "");
}

TEST_CASE_METHOD(Matrix, "a mask has true elements past 32 bits", "[scatter][large][ci]") {
  const RepeatedArray mask(constant(0, {{3, 1}, {past + 1, 1}}, DType::boolean));
  const RepeatedArray x(constant(1, {{3, 4}, {past + 1, 5}}));
  const impl::KeyItems key = {mask.tensor()};
  const StoredArray found(poisoned_array(i8, {2}));
  run(impl::IndexGetArguments{x.tensor(), key, found.tensor()});
  CHECK(found.difference_from(vector_of(i8, {4, 5})) == "");
  run(impl::IndexPutArguments{
      x.tensor(), key, impl::HostScalar{{std::byte{2}}}, x.tensor(), {true}});
  CHECK(x.difference_from(constant(1, {{3, 6}, {past + 1, 7}})) == "");

  const StoredArray truth(filled_array(DType::boolean, {}, 1));
  const impl::Tensor all = viewed(truth.tensor(), {elements}, {0});
  CHECK(run_indexed_shape({all.shape, {all}}).extents[0] == elements);
}

// From 2^32 entries on, a GPU sorts them, in more memory than an H100 has.
TEST_CASE("one line has over 2^31 entries", "[scatter][large]") {
  constexpr std::int64_t rows = (1 << 15) + 3;
  constexpr std::int64_t columns = 1 << 16;
  // Entry (r, c) has the slot `slots[r + c]` and the value `values[r]`. Slot 4 is hit only by the
  // first entry, and slot 5 only in the last two rows.
  Random random(1);
  Extents slots(rows + columns - 1);
  for (std::int64_t& slot : slots) {
    slot = random.between(0, 3);
  }
  slots.front() = 4;
  slots[slots.size() - 2] = 5;
  const Array values = random_array(i8, {rows}, Numbers::normal, random);
  Array sums = filled_array(i8, {6});
  Extents counts(6);
  for (std::int64_t end = 0; end < rows + columns - 1; ++end) {
    ++counts[slots[end]];
    if (const std::int64_t row = end - (columns - 1); row >= 0) {
      for (int slot = 0; slot < 6; ++slot) {
        sums.words[slot] = truncate(i8, sums.words[slot] + counts[slot] * values.words[row]);
      }
      --counts[slots[row]];
    }
  }
  Array winners = filled_array(i8, {6}, values.words.back());
  winners.words[4] = values.words.front();

  const StoredArray index(vector_of(DType::i32, slots));
  const StoredArray stored_values(values);
  const impl::KeyItems key = {viewed(index.tensor(), {rows, columns}, {1, 1})};
  const impl::Tensor value = viewed(stored_values.tensor(), {rows, columns}, {1, 0});
  const StoredArray x(filled_array(i8, {6}));
  const StoredArray out(poisoned_array(i8, {6}));
  run(impl::IndexPutArguments{x.tensor(), key, value, out.tensor(), {true}});
  CHECK(out.difference_from(sums) == "");
  run(impl::IndexPutArguments{x.tensor(), key, value, out.tensor(), {false}});
  CHECK(out.difference_from(winners) == "");
}

TEST_CASE_METHOD(Matrix, "many lines have more entries than 32 bits count", "[scatter][large]") {
  Random random(2);
  Extents slots(columns);
  Array taken = filled_array(i8, {1, columns});
  Array shares = filled_array(i8, {1, columns});
  for (std::int64_t entry = 0; entry < columns; ++entry) {
    slots[entry] = entry < columns - 2 ? random.between(0, 1) : entry % 2;
    taken.words[entry] = 5 + slots[entry];
    shares.words[entry] = entry < columns - 2 ? 0 : taken.words[entry];
  }
  const StoredArray stored_index(vector_of(DType::i32, slots));
  const impl::Tensor index = viewed(stored_index.tensor(), {rows, columns}, {0, 1});
  const StoredArray pair(vector_of(i8, {5, 6}));
  const impl::Tensor x = viewed(pair.tensor(), {rows, 2}, {0, 1});
  const RepeatedArray out({poisoned_array(i8, {1, columns}), 0, rows});
  run(impl::TakeAlongAxisArguments{x, index, out.tensor(), 1, {}});
  CHECK(out.difference_from({taken, 0, rows}) == "");
  // One thread would take 20 s, in the same code.
  if (backend_concurrency() > 1) {
    run(impl::PutAlongAxisGradArguments{{}, index, {}, x, {}, into(out.tensor()), 1, {}});
    CHECK(out.difference_from({shares, 0, rows}) == "");
    const RepeatedArray sums({filled_array(i8, {1, 2}, 1), 0, rows});
    run(impl::PutAlongAxisArguments{
        sums.tensor(), index, out.tensor(), sums.tensor(), 1, {Reduce::add}});
    CHECK(sums.difference_from({make_array(i8, {1, 2}, {6, 7}), 0, rows}) == "");
    run(impl::TakeAlongAxisGradArguments{index, out.tensor(), into(sums.tensor()), 1, {}});
    CHECK(sums.difference_from({make_array(i8, {1, 2}, {5, 6}), 0, rows}) == "");
  }
}

TEST_CASE_METHOD(Matrix, "a bad index is located past 32 bits", "[scatter][large][ci]") {
  Extents slots(rows);
  slots.back() = 2;
  const StoredArray index(vector_of(DType::i32, slots));
  const StoredArray x(filled_array(i8, {2}));
  const impl::KeyItems key = {viewed(index.tensor(), {rows, columns}, {1, 0})};
  CHECK(thrown<std::out_of_range>([&] {
          run(impl::IndexPutArguments{
              x.tensor(), key, impl::HostScalar{{std::byte{1}}}, x.tensor(), {}});
        }) == "kograd::index_put: item 0 of the key holds 2 at row-major position " +
                  std::to_string(elements - columns) + ", which is out of range for extent 2");
  CHECK(x.change() == "");
}

}  // namespace
}  // namespace kograd::test
