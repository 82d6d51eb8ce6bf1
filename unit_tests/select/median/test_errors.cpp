/// \file
/// Wrong calls: what is thrown, what it says, and that nothing is written.
#include "support/catch.hpp"
#include "support/sweep.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

using Forward = impl::MedianArguments;
using Backward = impl::MedianGradArguments;

/// A valid pair of calls along axis 1 of a (2, 3, 4) tensor, for a test to spoil.
class Calls {
 public:
  explicit Calls(const DType type = DType::f32)
      : x_(filled_array(type, {2, 3, 4})),
        out_(poisoned_array(type, {2, 4})),
        index_(filled_array(DType::i64, {2, 4, 2}, 2)),
        x_grad_(poisoned_array(type, {2, 3, 4})) {}

  template <class Spoil>
  void forward_refuses(const std::string& cause, const Spoil& spoil) const {
    Forward call = forward_arguments({Extents{1}}, x_.tensor(), out_.tensor(), index_.tensor());
    spoil(call);
    CHECK(thrown<std::invalid_argument>([&] { run_forward(call); }) == "kograd::median: " + cause);
    CHECK(changes() == std::string());
  }

  template <class Spoil>
  void backward_refuses(const std::string& cause, const Spoil& spoil) const {
    Backward call = gradient_arguments({Extents{1}}, x_.tensor(), index_.tensor(), out_.tensor(),
                                       x_grad_.tensor());
    spoil(call);
    CHECK(thrown<std::invalid_argument>([&] { run_gradient(call); }) ==
          "kograd::median_grad: " + cause);
    CHECK(changes() == std::string());
  }

  template <class Spoil>
  void both_refuse(const std::string& cause, const Spoil& spoil) const {
    forward_refuses(cause, spoil);
    backward_refuses(cause, spoil);
  }

 private:
  std::string changes() const {
    return x_.change() + out_.change() + index_.change() + x_grad_.change();
  }

  StoredArray x_;
  StoredArray out_;
  StoredArray index_;
  StoredArray x_grad_;
};

impl::Tensor& index_of(Forward& call) { return call.index.value(); }
impl::Tensor& x_of(Backward& call) { return call.x.value(); }

void* past(void* data, const int bytes) { return static_cast<std::byte*>(data) + bytes; }

TEST_CASE("bad axes and options are refused", "[median][errors][quick]") {
  const Calls calls;
  for (const std::int64_t axis :
       Extents{3, -4, INT64_MAX, INT64_MIN, (std::int64_t{1} << 32) + 1}) {
    calls.both_refuse("axis " + std::to_string(axis) +
                          " is out of range for x of shape (2, 3, 4); its axes are -3 to 2",
                      [&](auto& call) { call.axes = axis; });
  }
  calls.both_refuse("axis 1 of x (2, 3, 4) is repeated in axes", [](auto& call) {
    call.axes = Axes{1, -2};
  });
  calls.both_refuse("axes is an empty list; write all_axes to reduce every axis",
                    [](auto& call) { call.axes = Extents(); });
  calls.both_refuse("mode 7 is not avg or min",
                    [](auto& call) { call.options.mode = static_cast<Mode>(7); });
  calls.both_refuse("ties -1 is not automatic, indexed or evenly",
                    [](auto& call) { call.options.ties = static_cast<Ties>(-1); });
}

TEST_CASE("wrong shapes are refused, with both shapes named", "[median][errors][quick]") {
  const Calls calls;
  const std::string wanted =
      ", but x (2, 3, 4) and these axes give (2, 4), or (2, 1, 4) with keepdim";
  for (const Extents& shape : {Extents{4, 2}, Extents{2, 3}, Extents{8}, Extents{}, Extents{2, 0},
                               Extents{1, 2, 4}, Extents{2, 1, 4, 1}}) {
    calls.forward_refuses("out has shape " + describe(shape) + wanted, [&](Forward& call) {
      call.out = impl::make_tensor(call.out.data, DType::f32, static_cast<int>(shape.size()),
                                   shape.data());
    });
  }
  calls.forward_refuses("index has shape (2, 4, 1), but out (2, 4) needs (2, 4, 2)",
                        [](Forward& call) { index_of(call).shape.extents[2] = 1; });
  calls.forward_refuses("index has shape (2, 4), but out (2, 4) needs (2, 4, 2)",
                        [](Forward& call) { index_of(call).shape.rank = 2; });
  calls.backward_refuses("index has shape (2, 3, 2), but out_grad (2, 4) needs (2, 4, 2)",
                         [](Backward& call) { call.index.shape.extents[1] = 3; });
  calls.backward_refuses("x_grad has shape (2, 2, 4), but x has (2, 3, 4)",
                         [](Backward& call) { call.x_grad.tensor.shape.extents[1] = 2; });
  // Skipping the gradient does not skip the checks.
  for (const auto store : {impl::Gradient::Store::overwrite, impl::Gradient::Store::skip}) {
    calls.backward_refuses("out_grad has shape (1, 4)" + wanted, [&](Backward& call) {
      call.out_grad.shape.extents[0] = call.index.shape.extents[0] = 1;
      call.x_grad.store = store;
    });
  }
}

TEST_CASE("tensors that cannot be read are refused", "[median][errors][quick]") {
  const Calls calls;
  calls.forward_refuses("x of shape (2, 3, 4) has a null pointer; a View must be allocated",
                        [](Forward& call) { call.x.data = nullptr; });
  calls.backward_refuses("index of shape (2, 4, 2) is not aligned to its elements of 8 bytes",
                         [](Backward& call) { call.index.data = past(call.index.data, 4); });
  calls.forward_refuses("x of shape (1, 1, 1, 1, 1, 1, 1, 1, 1, 1) has more than 9 axes",
                        [](Forward& call) {
                          call.x.shape = {10, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
                        });
  calls.backward_refuses(
      "x is none, but sharing the gradient evenly reads it; pass x or Ties::indexed",
      [](Backward& call) { call.x.reset(); });
  for (const bool skip_nan : {false, true}) {
    Calls(DType::i32)
        .forward_refuses("the rows of x (2, 0, 4) are empty, and integers have no NaN",
                         [&](Forward& call) {
                           call.x.shape.extents[1] = 0;
                           call.skip_nan = skip_nan;
                         });
  }
}

TEST_CASE("an output that overlaps anything is refused", "[median][errors][quick]") {
  const Calls calls(DType::i64);
  const std::string itself = " overlaps itself: its strides give two elements one address";
  calls.forward_refuses("out (2, 4) overlaps x (2, 3, 4) in memory",
                        [](Forward& call) { call.out.data = past(call.x.data, 23 * 8); });
  calls.forward_refuses("index (2, 4, 2) overlaps x (2, 3, 4) in memory",
                        [](Forward& call) { index_of(call).data = call.x.data; });
  calls.forward_refuses("index (2, 4, 2) overlaps out (2, 4) in memory",
                        [](Forward& call) { call.out.data = past(index_of(call).data, 8); });
  calls.forward_refuses("out (2, 4)" + itself, [](Forward& call) { call.out.strides[0] = 3; });
  calls.forward_refuses("index (2, 4, 2)" + itself,
                        [](Forward& call) { index_of(call).strides[2] = 0; });
  for (const auto store : {impl::Gradient::Store::overwrite, impl::Gradient::Store::add}) {
    calls.backward_refuses("x_grad (2, 3, 4) overlaps x (2, 3, 4) in memory", [&](Backward& call) {
      call.x_grad = {store, x_of(call)};
    });
  }
  calls.backward_refuses("x_grad (2, 3, 4) overlaps index (2, 4, 2) in memory",
                         [](Backward& call) { call.index.data = call.x_grad.tensor.data; });
  calls.backward_refuses("x_grad (2, 3, 4) overlaps out_grad (2, 4) in memory",
                         [](Backward& call) { call.out_grad.data = call.x_grad.tensor.data; });
  calls.backward_refuses("x_grad (2, 3, 4)" + itself,
                         [](Backward& call) { call.x_grad.tensor.strides[1] = 0; });
}

/// Spoils one pair, and every pair after it: only the first may be reported, however they race.
void check_bad_pair(const Case& c, Random& random) {
  const Rows rows(c.shape, c.axes, c.keepdim);
  const auto length = static_cast<std::int64_t>(rows.offsets.size());
  const Array data = filled_array(c.type, c.shape);
  Array pairs = reference_selection(data, c).index;
  const std::int64_t entry = random.between(0, count_elements(pairs.shape) - 1);
  const auto value =
      random.pick<std::int64_t>({length, -1, -2, std::int64_t{1} << 32, INT64_MAX, INT64_MIN});
  std::fill(pairs.words.begin() + entry, pairs.words.end(), length + 5);
  pairs.words[entry] = static_cast<Word>(value);

  const StoredArray x(data, c.layout, c.seed);
  const StoredArray index(pairs, c.result_layout, c.seed);
  const StoredArray out_grad(filled_array(c.type, rows.result_shape, highest(c.type)));
  const StoredArray x_grad(poisoned_array(c.type, c.shape), c.gradient_layout, c.seed);
  const Backward call = gradient_arguments(c, x.tensor(), index.tensor(), out_grad.tensor(),
                                           x_grad.tensor(), c.add_to);
  INFO(describe(c));
  CHECK(thrown<std::out_of_range>([&] { run_gradient(call); }) ==
        call.op + (": index holds " + std::to_string(value)) + " at row-major position " +
            std::to_string(entry) + ", which is out of range for extent " + std::to_string(length));
  // Only a tensor that is added to must survive, but nothing outside any may be touched.
  CHECK((c.add_to ? x_grad.change() : x_grad.difference_from(x_grad.current())) == std::string());
}

TEST_CASE("the first bad position is reported, and the next call works",
          "[median][errors][quick]") {
  Random random(1);
  for (const Case& c : sweep_cases({{1, 2, 9, 64, 365, 5000, 70000}, 8})) {
    check_bad_pair(c, random);
    if (random.chance(0.25)) {
      check_gradient(c);
    }
  }
}

TEST_CASE("an empty row has no valid position", "[median][errors][quick]") {
  const StoredArray x(filled_array(DType::f32, {2, 0}));
  const StoredArray index(make_array(DType::i64, {2, 2}, {-1, -1, 0, 0}));
  const StoredArray out_grad(filled_array(DType::f32, {2}));
  const Backward call =
      gradient_arguments({Extents{1}}, x.tensor(), index.tensor(), out_grad.tensor(), x.tensor());
  CHECK(thrown<std::out_of_range>([&] { run_gradient(call); }) ==
        "kograd::median_grad: index holds 0 at row-major position 2, which is out of range for "
        "extent 0");
}

}  // namespace
}  // namespace kograd::test
