/// \file
/// The limits of docs/arguments.md. A tensor of stride 0 has any size and takes no memory, so a
/// call that went on past a limit would not end.
#include "integration/guest/operands.hpp"
#include "support/catch.hpp"
#include "support/stored_array.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

using namespace impl;
using Factors = std::vector<KronFactor<Tensor>>;

constexpr std::int64_t power(const int exponent) { return std::int64_t{1} << exponent; }

Tensor stretched(const StoredArray& element, const Extents& shape) {
  const auto rank = static_cast<int>(shape.size());
  const Extents strides(shape.size(), 0);
  return make_tensor(element.tensor().data, element.tensor().type, rank, shape.data(), rank,
                     strides.data());
}

std::string refusal(const AnyArguments& arguments) {
  return thrown<std::invalid_argument>([&] { Caller()(arguments); });
}

TEST_CASE("every family refuses a tenth axis", "[guest][limits][quick]") {
  Operands make;
  const Extents ten(max_rank + 1, 1);
  const Tensor x = make.data(ten);
  const Tensor out = make.output(ten);
  const Tensor index = make.index(ten, 1);
  const Gradient grad{Gradient::Store::overwrite, out};
  const Tensor number = make.output({});
  for (const AnyArguments& call : std::vector<AnyArguments>{
           MedianArguments{"median", false, x, number, {}, all_axes, {}},
           QuantileArguments{"quantile", false, x, 0.5, number, {}, all_axes, {}},
           KthValueArguments{"kth_value", x, 0, number, {}, all_axes},
           KthValueGradArguments{"kth_value_grad", make.index({}, 1), number, grad, all_axes},
           PutAlongAxisArguments{x, index, HostScalar(), out, 0, {}},
           TakeAlongAxisGradArguments{index, x, grad, 0, {}}, IndexGetArguments{x, {}, out},
           IndexedShapeArguments{x.shape, {}}, ScatterPlanArguments{index, x.shape, 0},
           KronArguments{x, x, out}, KronGradArguments{x, x, x, grad, {}}}) {
    const std::string message = refusal(call);
    CAPTURE(call.index(), message);
    CHECK(message.find("has more than 9 axes") != std::string::npos);
  }
}

TEST_CASE("work on more than 2^56 elements is refused", "[guest][limits][quick]") {
  const StoredArray one(make_array(DType::f32, {}, {1}));
  const StoredArray zero(filled_array(DType::i32, {}));
  Operands make;
  const Tensor vast = stretched(one, {power(56) + 1});
  const Tensor single = make.output({1});

  CHECK(refusal(MedianArguments{"kograd::median", false, vast, single, {}, all_axes, {}}) ==
        "kograd::median: x of shape (72057594037927937) has more than 2^56 elements");
  CHECK(refusal(QuantileArguments{"kograd::quantile", false, vast, 0.5, single, {}, 0, {}}) ==
        "kograd::quantile: x of shape (72057594037927937) has more than 2^56 elements");

  const Tensor index = stretched(zero, {power(56) + 1});
  const std::string selection =
      ": the selection has shape (72057594037927937), which is more than 2^56 points";
  CHECK(refusal(PutAlongAxisArguments{single, index, vast, single, 0, {}}) ==
        "kograd::put_along_axis" + selection);
  CHECK(refusal(IndexPutArguments{single, {index}, vast, single, {}}) ==
        "kograd::index_put" + selection);
  CHECK(refusal(ScatterPlanArguments{index, single.shape, 0}) == "kograd::ScatterPlan" + selection);

  CHECK(refusal(KronGradArguments{{}, vast, vast, {Gradient::Store::overwrite, single}, {}}) ==
        "kograd::kron_grad: out_grad of shape (72057594037927937) has more than 2^56 elements");
  CHECK(refusal(KronApplyArguments{
            Factors(62, {stretched(one, {1, 2})}), stretched(one, {power(62)}), single, {}}) ==
        "kograd::kron_apply: x of shape (4611686018427387904) has more than 2^56 elements");
}

TEST_CASE("kron_apply takes any number of factors", "[guest][limits][quick]") {
  const StoredArray x(make_array(DType::f32, {1}, {3}));
  const StoredArray minus_one(make_array(DType::f32, {1, 1}, {-1}));
  const StoredArray out(poisoned_array(DType::f32, {1}));
  Caller()(KronApplyArguments{Factors(1025, {minus_one.tensor()}), x.tensor(), out.tensor(), {}});
  CHECK(values_of(out.current()) == std::vector<double>{-3});
}

TEST_CASE("lists of quantiles and keys have any length", "[guest][limits]") {
  constexpr std::int64_t length = 20000;
  const StoredArray x(make_array(DType::f32, {3}, {5, 1, 3}));
  const StoredArray out(poisoned_array(DType::f32, {length}));
  Caller()(QuantileArguments{"kograd::quantile",
                             false,
                             x.tensor(),
                             std::vector<double>(length, 0.75),
                             out.tensor(),
                             {},
                             all_axes,
                             {}});
  CHECK(out.difference_from(filled_array(DType::f32, {length}, from_double(DType::f32, 4))) == "");

  const StoredArray row(poisoned_array(DType::f32, {1, 3}));
  Caller()(IndexGetArguments{x.tensor(), KeyItems(length, true), row.tensor()});
  CHECK(values_of(row.current()) == std::vector<double>{5, 1, 3});
  CHECK(refusal(IndexGetArguments{x.tensor(), KeyItems(length, new_axis), row.tensor()})
            .find("more than 9 axes") != std::string::npos);
  CHECK(refusal(IndexGetArguments{x.tensor(), KeyItems(length, Slice()), row.tensor()}) ==
        "kograd::index_get: the key addresses 20000 axes, but x has shape (3)");
}

}  // namespace
}  // namespace kograd::test
