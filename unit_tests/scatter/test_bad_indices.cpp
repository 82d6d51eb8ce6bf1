/// \file
/// Indices out of range and masks of the wrong count: the report, and what is left unchanged.
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

const std::string no_error = thrown<std::out_of_range>([] {});

class Deferral {
 public:
  Deferral() { defer_index_errors(true); }
  ~Deferral() { defer_index_errors(false); }
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;
};

void run(const StoredScatter& call) {
  run_scatter_operator(call.arguments(), call.filled().summation);
}

std::string error_of(const StoredScatter& call) {
  return thrown<std::out_of_range>([&] { run(call); });
}

std::string holder(const StoredScatter& call, const int item) {
  return std::visit([](const auto& arguments) { return arguments.op; }, call.arguments()) +
         (item < 0 ? ": index" : ": item " + std::to_string(item) + " of the key");
}

std::string range_error(const StoredScatter& call, const int item, const std::int64_t position,
                        const std::int64_t index, const std::int64_t extent) {
  return holder(call, item) + " holds " + std::to_string(index) + " at row-major position " +
         std::to_string(position) + ", which is out of range for extent " + std::to_string(extent);
}

void check_report(const StoredScatter& call, const std::string& message, const bool is_deferred) {
  CAPTURE(describe(call.filled()), is_deferred);
  if (is_deferred) {
    const Deferral deferral;
    run(call);
    CHECK(thrown<std::out_of_range>(check_index_errors) == message);
  } else {
    CHECK(error_of(call) == message);
  }
  CHECK(call.damage(is_deferred) == std::string());
}

ScatterCase spoilable(ScatterCase c) {
  c.layouts.index = c.layouts.index == Layout::broadcast ? Layout::reversed : c.layouts.index;
  return c;
}

/// Spoils one or two elements of an index tensor. Returns false if the case reads none.
bool check_bad_index(const ScatterCase& valid, Random& random) {
  StoredScatter call(spoilable(valid));
  const ScatterCase& c = call.filled();
  std::vector<int> items(c.has_key() ? 0 : 1, -1);
  for (int item = 0; item < static_cast<int>(c.key.size()); ++item) {
    const auto* array = std::get_if<Array>(&c.key[item]);
    if (array != nullptr && array->type != DType::boolean) {
      items.push_back(item);
    }
  }
  if (items.empty() || call.targets().elements.empty()) {
    return false;
  }
  const int item = random.pick(items);
  const auto rank = static_cast<std::int64_t>(c.shape.size());
  const std::int64_t extent =
      rank == 0 ? 1 : c.shape[item < 0 ? (c.axis + rank) % rank : first_axes(rank, c.key)[item]];
  const std::int64_t last =
      count_elements((item < 0 ? c.index : std::get<Array>(c.key[item])).shape) - 1;

  const DType type = c.index_type;
  Extents bad = {extent, -extent - 1, to_integer(type, lowest(type)),
                 to_integer(type, highest(type))};
  if (type == DType::i64) {
    bad.push_back(std::int64_t{1} << 32);  // Valid once narrowed.
  }
  const auto position = random.pick<std::int64_t>({0, last, random.between(0, last)});
  const std::int64_t index = random.pick(bad);
  if (random.chance(0.5)) {
    call.spoil(item, random.between(position, last), random.pick(bad));
  }
  call.spoil(item, position, index);
  check_report(call, range_error(call, item, position, index, extent), random.chance(0.3));
  return true;
}

void check_bad_indices_in_small_cases(const int count, Random random) {
  for (int done = 0; done < count;) {
    const auto op = static_cast<ScatterOp>(done % 5 % 4);
    const auto rank = static_cast<int>(random.between(0, 5));
    done += check_bad_index(random_scatter_case(op, rank, 300, random), random) ? 1 : 0;
  }
}

TEST_CASE("a few bad indices are reported and do no damage", "[scatter][errors][quick]") {
  check_bad_indices_in_small_cases(60, Random(1));
}

TEST_CASE("the first bad index is reported and does no damage", "[scatter][errors]") {
  check_bad_indices_in_small_cases(1000, Random(2));
  Random random(3);
  const std::int64_t n = backend_is_gpu() ? 200000 : 30000;
  for (const ScatterCase& shape :
       {along_axis_case({100}, {n}, 0), along_axis_case({n}, {n}, 0), along_axis_case({n}, {50}, 0),
        along_axis_case({n / 100, 90}, {n / 100, 100}, 1),
        along_axis_case({90, n / 100}, {100, n / 100}, 0),
        subscript_case({50, 100}, {any_indices({n / 100})}),
        subscript_case({200, 200}, {any_indices({n}), any_indices({n})})}) {
    for (const ScatterCase& c : variations_of(shape, 8, random)) {
      CHECK(check_bad_index(c, random));
    }
  }
}

TEST_CASE("a mask of the wrong count is reported and does no damage", "[scatter][errors]") {
  Random random(4);
  for (ScatterCase shape :
       {subscript_case({12}, {any_mask({12})}), subscript_case({150, 101}, {any_mask({150, 101})}),
        subscript_case({300, 9}, {any_mask({300})}),
        subscript_case({40, 7}, {any_mask({40}), any_indices({5})})}) {
    shape.true_count = 5;
    for (ScatterCase c : variations_of(shape, 16, random)) {
      c.value_form = ValueForm::full;
      c.value_grad = c.value_grad == Store::skip ? Store::add : c.value_grad;
      StoredScatter call(spoilable(c));
      const std::vector<Word> mask = std::get<Array>(call.filled().key[0]).words;
      const auto count = random.pick<std::int64_t>({0, 4, 6, 12});
      std::int64_t now = 5;
      for (std::size_t position = 0; now != count; ++position) {
        if ((mask[position] != 0) == (now > count)) {
          call.spoil(0, static_cast<std::int64_t>(position), now > count ? 0 : 1);
          now += now > count ? -1 : 1;
        }
      }
      check_report(call,
                   holder(call, 0) + " is a mask with " + std::to_string(count) +
                       " true elements, but the other shapes need 5",
                   random.chance(0.3));
    }
  }
}

TEST_CASE("indices are checked unless there are no entries", "[scatter][errors][quick]") {
  for (const bool is_gradient : {false, true}) {
    // A slice empties the selection, but not the shape of the advanced items.
    ScatterCase c = subscript_case({3, 4}, {any_indices({2}), Slice{0, 0}});
    c.is_gradient = is_gradient;
    StoredScatter sliced(c);
    sliced.spoil(0, 1, 3);
    check_report(sliced, range_error(sliced, 0, 1, 3, 3), false);

    c.key = {any_indices({2, 1}), any_indices({0})};
    StoredScatter no_entries(c);
    no_entries.spoil(0, 1, 3);
    check_report(no_entries, no_error, false);

    c = along_axis_case({0, 4}, {1, 2}, 1);
    c.is_gradient = is_gradient;
    StoredScatter no_lines(c);
    no_lines.spoil(-1, 0, 4);
    check_report(no_lines, no_error, false);
  }
}

TEST_CASE("no index is valid on an empty axis", "[scatter][errors][quick]") {
  const StoredScatter call(along_axis_case({2, 3}, {2, 1}, 1));
  auto put = std::get<impl::PutAlongAxisArguments>(call.arguments());
  put.x.shape.extents[1] = put.out.shape.extents[1] = 0;
  const auto first = static_cast<std::int64_t>(call.filled().index.words.front());
  CHECK(thrown<std::out_of_range>([&] { run_scatter_operator(put, Summation::repeatable); }) ==
        range_error(call, -1, 0, first, 0));
  CHECK(call.changes() == std::string());
}

TEST_CASE("a deferred error is the first, is reported once, and spares other calls",
          "[scatter][errors][quick]") {
  const ScatterCase c = along_axis_case({5}, {9}, 0);
  StoredScatter first(c);
  StoredScatter second(c);
  first.spoil(-1, 7, 5);
  second.spoil(-1, 2, -6);
  ScatterCase in_place = c;
  in_place.in_place = true;
  const StoredScatter good(in_place);
  {
    const Deferral deferral;
    run(first);
    run(second);
    run(good);
    CHECK(thrown<std::out_of_range>(check_index_errors) == range_error(first, -1, 7, 5, 5));
    CHECK(thrown<std::out_of_range>(check_index_errors) == no_error);
  }
  CHECK(good.faults() == std::string());
  CHECK(error_of(second) == range_error(second, -1, 2, -6, 5));
  check_scatter(in_place);
}

}  // namespace
}  // namespace kograd::test
