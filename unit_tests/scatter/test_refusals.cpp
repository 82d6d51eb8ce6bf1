/// \file
/// Wrong shapes, axes, keys and overlaps: what is thrown, and that nothing is written.
#include "support/catch.hpp"
#include "support/stored_scatter.hpp"
#include "support/thrown.hpp"

#include <limits>
#include <stdexcept>

namespace kograd::test {
namespace {

using Put = impl::PutAlongAxisArguments;
using PutGrad = impl::PutAlongAxisGradArguments;
using Take = impl::TakeAlongAxisArguments;
using TakeGrad = impl::TakeAlongAxisGradArguments;
using KeyPut = impl::IndexPutArguments;
using KeyPutGrad = impl::IndexPutGradArguments;
using KeyGet = impl::IndexGetArguments;
using KeyGetGrad = impl::IndexGetGradArguments;

/// A valid call of one operator on an x of (4, 6) with a selection of (4, 3), for a test to spoil.
template <class Arguments>
class Valid {
 public:
  explicit Valid(const DType type = DType::f32) : stored_(make_case(type)) {}

  template <class Error = std::invalid_argument>
  void refuses(const std::string& cause, const std::function<void(Arguments&)>& spoil) const {
    auto call = std::get<Arguments>(stored_.arguments());
    spoil(call);
    expect(thrown<Error>([&] { run_scatter_operator(call, Summation::repeatable); }),
           Arguments::op + (": " + cause), stored_);
  }

 private:
  static ScatterCase make_case(const DType type) {
    // The variant lists the operators in the order of ScatterOp, each before its gradient.
    const std::size_t place = impl::ScatterArguments(Arguments{}).index();
    ScatterCase c = along_axis_case({4, 6}, {4, 3}, 1);
    c.op = static_cast<ScatterOp>(place / 2);
    c.is_gradient = place % 2 == 1;
    c.key = {Slice{}, any_indices({3})};
    c.type = type;
    return c;
  }

  static void expect(const std::string& found, const std::string& wanted,
                     const StoredScatter& stored) {
    CHECK(found + stored.changes() == wanted);
  }

  StoredScatter stored_;
};

/// Keeps the pointer, so the tensor must not grow past its memory unless the call is refused.
void reshape(impl::Tensor& tensor, const Extents& shape) {
  tensor =
      impl::make_tensor(tensor.data, tensor.type, static_cast<int>(shape.size()), shape.data());
}

impl::Tensor& tensor_in(impl::Value& value) { return std::get<impl::Tensor>(value); }
impl::Tensor& tensor_in(impl::KeyItem& item) { return std::get<impl::Tensor>(item); }

TEST_CASE("a wrong axis or index shape is refused", "[scatter][errors][quick]") {
  const Valid<Put> put;
  const std::string axes = " is out of range for x of shape (4, 6); its axes are -2 to 1";
  put.refuses("axis 2" + axes, [](Put& call) { call.axis = 2; });
  Valid<Take>().refuses("axis -3" + axes, [](Take& call) { call.axis = -3; });
  Valid<PutGrad>().refuses("axis -9223372036854775808" + axes, [](PutGrad& call) {
    call.axis = std::numeric_limits<std::int64_t>::min();
  });
  put.refuses("index has shape (12) and x (4, 6), but they must have the same rank",
              [](Put& call) { reshape(call.index, {12}); });
  put.refuses(
      "index has shape (2, 3) and x (4, 6), but on axis 0 their extents must be equal, or one of "
      "them 1",
      [](Put& call) {
        reshape(call.index, {2, 3});
      });
  put.refuses(
      "index has shape (4, 3) and x (1, 6), but without broadcast index may not be the longer on "
      "axis 0",
      [](Put& call) {
        call.options.broadcast = false;
        call.x.shape.extents[0] = call.out.shape.extents[0] = 1;
      });
  put.refuses(
      "index has shape (6, 2) and x (4, 6), but without broadcast index may not be the longer on "
      "axis 0",
      [](Put& call) {
        call.options.broadcast = false;
        reshape(call.index, {6, 2});
      });
  Valid<TakeGrad>().refuses(
      "index has shape (2, 3) and x_grad (4, 6), but on axis 0 their extents must be equal, or one "
      "of them 1",
      [](TakeGrad& call) {
        reshape(call.index, {2, 3});
      });
}

TEST_CASE("a value or an output of the wrong shape is refused", "[scatter][errors][quick]") {
  const Valid<Put> put;
  put.refuses("out has shape (6, 4), but x has shape (4, 6)", [](Put& call) {
    reshape(call.out, {6, 4});
  });
  put.refuses("value has shape (2, 3), which does not broadcast to (4, 3)", [](Put& call) {
    reshape(tensor_in(call.value), {2, 3});
  });
  put.refuses("value has shape (4, 3), which does not broadcast to (4, 2)",
              [](Put& call) { call.index.shape.extents[1] = 2; });
  put.refuses("value has shape (6, 2), which does not cover (4, 3)", [](Put& call) {
    call.options.broadcast = false;
    reshape(tensor_in(call.value), {6, 2});
  });
  put.refuses(
      "value has shape (1, 4, 3), which does not broadcast to (4, 3); it may have at most the rank "
      "of index",
      [](Put& call) {
        reshape(tensor_in(call.value), {1, 4, 3});
      });

  const Valid<PutGrad> grad;
  grad.refuses("x_grad has shape (24), but out_grad has shape (4, 6)",
               [](PutGrad& call) { reshape(call.x_grad.tensor, {24}); });
  grad.refuses("value_grad has shape (3), but value has shape (4, 3)",
               [](PutGrad& call) { reshape(call.value_grad.tensor, {3}); });
  grad.refuses("value_grad has shape (4, 3), but the gradient of a scalar value has one element",
               [](PutGrad& call) { call.value = impl::HostScalar(); });

  const std::string selection = " has shape (3, 4), but the selection has shape (4, 3)";
  Valid<Take>().refuses("out" + selection, [](Take& call) { reshape(call.out, {3, 4}); });
  Valid<KeyGet>().refuses("out" + selection, [](KeyGet& call) { reshape(call.out, {3, 4}); });
  Valid<TakeGrad>().refuses("out_grad" + selection, [](TakeGrad& call) {
    reshape(call.out_grad, {3, 4});
  });
  Valid<KeyGetGrad>().refuses("out_grad" + selection, [](KeyGetGrad& call) {
    reshape(call.out_grad, {3, 4});
  });
  Valid<KeyPut>().refuses("out has shape (4, 5), but x has shape (4, 6)", [](KeyPut& call) {
    reshape(call.out, {4, 5});
  });
  Valid<KeyPut>().refuses("value has shape (2, 1, 3), which does not broadcast to (4, 3)",
                          [](KeyPut& call) {
                            reshape(tensor_in(call.value), {2, 1, 3});
                          });
  Valid<KeyPutGrad>().refuses("value_grad has shape (4), which does not broadcast to (4, 3)",
                              [](KeyPutGrad& call) { reshape(call.value_grad.tensor, {4}); });
}

TEST_CASE("a reduction needs its type and its operands", "[scatter][errors][quick]") {
  Valid<Put>().refuses("6 is not a Reduce",
                       [](Put& call) { call.options.reduce = static_cast<Reduce>(6); });
  Valid<Put>(DType::c64).refuses("Reduce::amin is not defined for complex elements", [](Put& call) {
    call.options.reduce = Reduce::amin;
  });
  Valid<PutGrad>(DType::boolean)
      .refuses("Reduce::mul is not defined for bool elements",
               [](PutGrad& call) { call.options.reduce = Reduce::mul; });
  Valid<PutGrad>().refuses("value is none, but the gradients of mul, amin and amax read it",
                           [](PutGrad& call) {
                             call.options.reduce = Reduce::mul;
                             call.value.reset();
                           });
  Valid<PutGrad>().refuses(
      "x is none, but with include_self the gradients of mul, amin and amax read it",
      [](PutGrad& call) {
        call.options.reduce = Reduce::amax;
        call.x.reset();
      });
}

TEST_CASE("a wrong key is refused", "[scatter][errors][quick]") {
  const Valid<KeyPut> put;
  put.refuses("the key addresses 3 axes, but x has shape (4, 6)",
              [](KeyPut& call) { call.key.emplace_back(std::int64_t{0}); });
  put.refuses("item 0 of the key is a slice with a step of 0", [](KeyPut& call) {
    call.key[0] = Slice{0, 0, 0};
  });
  put.refuses("item 2 of the key is a second ellipsis", [](KeyPut& call) {
    call.key = {ellipsis, call.key[1], ellipsis};
  });
  put.refuses("the key gives x (4, 6) a selection of more than 9 axes",
              [](KeyPut& call) { call.key.insert(call.key.end(), 8, new_axis); });
  put.refuses("the shapes (2) and (3) do not broadcast", [](KeyPut& call) {
    call.key[0] = call.key[1];
    reshape(tensor_in(call.key[0]), {2});
  });
  put.refuses(
      "item 1 of the key is a mask of shape (3), which does not match x (4, 6) from axis 1 on",
      [](KeyPut& call) { tensor_in(call.key[1]).type = DType::boolean; });
  put.refuses<std::out_of_range>("item 0 of the key is 4, which is out of range for extent 4",
                                 [](KeyPut& call) { call.key[0] = std::int64_t{4}; });
  // An integer is checked even if nothing is selected.
  Valid<KeyPutGrad>().refuses<std::out_of_range>(
      "item 1 of the key is -7, which is out of range for extent 6", [](KeyPutGrad& call) {
        call.key = {Slice{0, 0}, std::int64_t{-7}};
      });
  CHECK(thrown<std::invalid_argument>([] {
          run_indexed_shape({{1, {4}}, {Slice{}, Slice{}}});
        }) == "kograd::indexed_shape: the key addresses 2 axes, but x has shape (4)");
}

TEST_CASE("any overlap but an update in place is refused", "[scatter][errors][quick]") {
  const Valid<Put> put;
  put.refuses("out (4, 6) overlaps x (4, 6) in memory",
              [](Put& call) { call.out.data = static_cast<float*>(call.x.data) + 1; });
  put.refuses("out (4, 6) overlaps x (4, 6) in memory", [](Put& call) {
    call.out = {call.x.data, call.x.type, call.x.shape, {1, 4}};
  });
  put.refuses("out (4, 6) overlaps value (4, 3) in memory", [](Put& call) {
    call.out = call.x;
    tensor_in(call.value).data = call.x.data;
  });
  put.refuses("out (4, 6) overlaps index (4, 3) in memory",
              [](Put& call) { call.index.data = call.out.data; });
  put.refuses("out (4, 6) overlaps itself: its strides give two elements one address",
              [](Put& call) {
                call.out = call.x = {call.x.data, call.x.type, call.x.shape, {0, 1}};
              });
  Valid<Take>().refuses("out (4, 3) overlaps x (4, 6) in memory",
                        [](Take& call) { call.out.data = call.x.data; });
  Valid<KeyGet>().refuses("out (4, 6) overlaps x (4, 6) in memory", [](KeyGet& call) {
    call.key.clear();
    call.out = call.x;
  });
  Valid<KeyPut>().refuses("out (4, 6) overlaps a tensor of the key (3) in memory",
                          [](KeyPut& call) { tensor_in(call.key[1]).data = call.out.data; });

  const Valid<PutGrad> grad;
  grad.refuses("value_grad (4, 3) overlaps x_grad (4, 6) in memory",
               [](PutGrad& call) { call.value_grad.tensor.data = call.x_grad.tensor.data; });
  grad.refuses("value_grad (4, 3) overlaps out_grad (4, 6) in memory",
               [](PutGrad& call) { call.value_grad.tensor.data = call.out_grad.data; });
  grad.refuses("x_grad (4, 6) overlaps x (4, 6) in memory",
               [](PutGrad& call) { call.x = call.x_grad.tensor; });
  Valid<KeyPutGrad>().refuses("x_grad (4, 6) overlaps out_grad (4, 6) in memory",
                              [](KeyPutGrad& call) {
                                call.x_grad = {Store::add, call.out_grad};
                              });
}

TEST_CASE("a null or misaligned tensor is refused", "[scatter][errors][quick]") {
  Valid<Put>().refuses("index of shape (4, 3) has a null pointer; a View must be allocated",
                       [](Put& call) { call.index.data = nullptr; });
  Valid<KeyGet>(DType::c128)
      .refuses("x of shape (4, 6) is not aligned to its components of 8 bytes",
               [](KeyGet& call) { call.x.data = static_cast<char*>(call.x.data) + 4; });
}

}  // namespace
}  // namespace kograd::test
