/// \file
/// Memory over a million calls, and when it really runs out.
#include "integration/guest/catalogue.hpp"
#include "support/backend.hpp"
#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/thrown.hpp"
#include "support/tool_events.hpp"

#include <algorithm>
#include <deque>
#include <stdexcept>

namespace kograd::test {
namespace {

using Handle = Caller::Handle;
using Instance = Caller::Instance;

/// More than the bare instances that the library keeps a workspace for.
constexpr std::size_t many_instances = 70;

/// All small calls in turn, some with a bad index, on instances and Contexts that come and go.
class Mixture {
 public:
  Mixture() {
    for (const Entry& entry : catalogue(Sizes::tiny)) {
      examples_.emplace_back(entry);
      if (entry.waits == Waits::for_indices && examples_.size() % 8 == 0) {
        examples_.emplace_back(entry).operands.spoil();
      }
    }
  }

  /// Each round leaves the library as it found it, once there have been enough of them.
  void run_round() {
    for (const Caller& caller : {on_other_instance(Handle::bare), Caller(Handle::bare),
                                 on_other_instance(Handle::context), Caller(), lasting_}) {
      for (int turn = 0; turn < 4; ++turn) {
        for (const Example& example : examples_) {
          ++calls;
          try {
            caller(example.arguments);
          } catch (const std::out_of_range&) {
            ++errors;
          }
        }
      }
    }
  }

  std::int64_t calls = 0;
  std::int64_t errors = 0;

 private:
  /// Merely making and destroying CUDA instances takes about 13 bytes of the heap for each, with no
  /// call of the library. So on a GPU the same few come back.
  Caller on_other_instance(const Handle handle) {
    std::deque<Caller>& earlier = earlier_[handle == Handle::bare ? 0 : 1];
    if (!backend_is_gpu()) {
      return Caller(handle, Instance::fresh);
    }
    if (earlier.size() < many_instances) {
      return earlier.emplace_back(handle, Instance::fresh);
    }
    std::rotate(earlier.begin(), earlier.begin() + 1, earlier.end());
    return earlier.back();
  }

  std::deque<Example> examples_;
  std::deque<Caller> earlier_[2];
  Caller lasting_;
};

TEST_CASE("a million mixed calls leave memory flat", "[memory]") {
  Mixture mixture;
  for (std::size_t round = 0; round < many_instances; ++round) {
    mixture.run_round();
  }
  mixture.calls = 0;
  const std::int64_t heap_before = heap_in_use();
  CHECK(bytes_left_by([&] {
          while (mixture.calls < 1'000'000) {
            mixture.run_round();
          }
        }) == 0);
  // One leak of the least size in each round would be more.
  CHECK(heap_in_use() - heap_before < 16 << 10);
  CHECK(mixture.errors > 0);
}

TEST_CASE("a workspace larger than any memory is a clear error", "[memory]") {
  Operands make;
  const impl::Tensor one = make.constant(make_array(DType::f32, {}, {1}));
  const impl::Tensor sum = make.updated({1});
  const std::uint64_t before = make.updated_contents();
  // The gradient of a number under mul takes an element for each of the 2^50 points.
  impl::Tensor index = make.constant(filled_array(DType::i64, {1}));
  index.shape.extents[0] = std::int64_t{1} << 50;
  index.strides[0] = 0;
  impl::PutAlongAxisGradArguments call{make.data({1}),
                                       index,
                                       one,
                                       make.data({1}),
                                       {impl::Gradient::Store::add, sum},
                                       {impl::Gradient::Store::overwrite, make.output({})},
                                       0,
                                       {Reduce::mul}};
  const Caller caller;
  const std::string message = thrown<std::runtime_error>([&] { caller(call); });
  CAPTURE(message);
  CHECK(message.find("failed to allocate") != std::string::npos);
  CHECK(message.find("kograd::workspace") != std::string::npos);
  CHECK(make.updated_contents() == before);

  call.index.shape.extents[0] = 2;
  caller(call);
  CHECK(make.updated_contents() != before);
}

}  // namespace
}  // namespace kograd::test
