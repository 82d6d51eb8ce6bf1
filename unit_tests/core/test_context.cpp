/// \file
/// A Context: its workspace and its deferred errors.
#include "support/catch.hpp"
#include "support/repeated_array.hpp"
#include "support/sweep.hpp"
#include "support/test_space.hpp"
#include "support/thrown.hpp"
#include "support/tool_events.hpp"

#include <kograd/kograd.hpp>

#include <algorithm>
#include <stdexcept>

namespace kograd::test {
namespace {

using Labels = ToolEvents::Labels;
using TestContext = Context<TestSpace>;

constexpr std::int64_t long_row = std::int64_t{1} << 20;

/// Tensors for both passes along one axis of a matrix. Only their shapes matter.
class Workload {
 public:
  Workload(const std::int64_t rows, const std::int64_t length, const bool strided,
           const DType type = DType::f32)
      : settings_{Extents{strided ? 0 : 1}},
        x_(matrix(type, strided ? length : rows, strided ? rows : length)),
        x_grad_(matrix(type, strided ? length : rows, strided ? rows : length)),
        out_({filled_array(type, {1}), 0, rows}),
        index_(matrix(DType::i64, rows, 2)) {}

  void forward(const TestContext& context, const bool with_index) const {
    impl::run(context,
              forward_arguments(settings_, x_.tensor(), out_.tensor(),
                                with_index ? std::optional(index_.tensor()) : std::nullopt));
  }

  void backward(const TestContext& context) const {
    impl::run(context, gradient_arguments(settings_, x_.tensor(), index_.tensor(), out_.tensor(),
                                          x_grad_.tensor()));
  }

 private:
  static Repetition matrix(const DType type, const std::int64_t lines, const std::int64_t width) {
    return {filled_array(type, {1, width}), 0, lines};
  }

  Settings settings_;
  RepeatedArray x_;
  RepeatedArray x_grad_;
  RepeatedArray out_;
  RepeatedArray index_;
};

TEST_CASE("each operator opens a region of its name, and an error closes it", "[context][quick]") {
  const TestSpace space;
  const Kokkos::View<float*, TestMemorySpace> x("x", 3);
  const Kokkos::View<float, TestMemorySpace> out("out");
  const Kokkos::View<std::int64_t[2], TestMemorySpace> index("index");
  const ToolEvents events = ToolEvents::during([&] {
    median(space, x, out);
    nanmedian(space, x, out);
    median_with_index(space, x, out, index);
    nanmedian_with_index(space, x, out, index);
    median_grad(space, x, index, out, none);
    CHECK_THROWS_AS(nanmedian_grad(space, x, index, out, x), std::invalid_argument);
  });
  CHECK(events.regions == Labels{"kograd::median", "kograd::nanmedian", "kograd::median_with_index",
                                 "kograd::nanmedian_with_index", "kograd::median_grad",
                                 "kograd::nanmedian_grad"});
  CHECK(events.open_regions == 0);
}

TEST_CASE("a Context shares, keeps and releases its workspace", "[context]") {
  const Workload workload(1, long_row, false);
  const TestContext context{TestSpace()};
  const std::vector<TestContext> copies(1, context);
  CHECK(context.workspace_bytes() == 0);
  const Labels allocations =
      ToolEvents::during([&] { workload.forward(copies[0], true); }).allocations;
  CHECK(std::count(allocations.begin(), allocations.end(), "kograd::workspace") == 1);
  const std::size_t bytes = context.workspace_bytes();
  REQUIRE(bytes > 0);
  CHECK(TestContext(TestSpace()).workspace_bytes() == 0);
  Workload(1, 9, false).forward(context, false);
  CHECK(context.workspace_bytes() == bytes);

  CHECK(ToolEvents::during([&] { context.release_workspace(); }).releases ==
        Labels{"kograd::workspace"});
  CHECK(copies[0].workspace_bytes() == 0);
  workload.forward(context, true);
  CHECK(context.workspace_bytes() == bytes);
}

TEST_CASE("the workspace of a bare instance lasts until it is released", "[context]") {
  release_workspace();
  Workload(1, long_row, false).forward(impl::to_context(TestSpace()), true);
  CHECK(impl::to_context(TestSpace()).workspace_bytes() > 0);
  const Labels releases = ToolEvents::during(release_workspace).releases;
  CHECK(std::count(releases.begin(), releases.end(), "kograd::workspace") == 1);
  CHECK(impl::to_context(TestSpace()).workspace_bytes() == 0);
}

#if KOKKOS_VERSION >= 40000
template <class Space>
Space new_instance(const Space& space) {
  return Kokkos::Experimental::partition_space(space, 1).front();
}

#ifdef KOKKOS_ENABLE_OPENMP
/// Unless OpenMP may nest, Kokkos 5 partitions this space into copies of the default instance.
[[maybe_unused]] Kokkos::OpenMP new_instance(const Kokkos::OpenMP& /*space*/) {
  return Kokkos::OpenMP(1);
}
#endif

TEST_CASE("workspaces are kept for the 64 bare instances used last", "[context]") {
  if (std::string(TestSpace::name()) == "Threads") {
    WARN("the Threads backend has only one instance");
    return;
  }
  const Workload workload(1, long_row, false);
  const auto has_workspace = [] { return impl::to_context(TestSpace()).workspace_bytes() > 0; };
  std::vector<TestSpace> others;
  const auto use_others = [&](const int count) {
    for (int other = 0; other < count; ++other) {
      others.push_back(new_instance(TestSpace()));
      impl::to_context(others.back());
    }
  };
  workload.forward(impl::to_context(TestSpace()), true);
  for (int turn = 0; turn < 2; ++turn) {
    use_others(63);
    CHECK(has_workspace());
  }
  use_others(64);
  CHECK(!has_workspace());
  release_workspace();
}
#endif

TEST_CASE("the workspace is at most a tenth of the input or 1 MB, and none for short rows",
          "[context]") {
  constexpr std::int64_t megabyte = 1'000'000;
  constexpr std::int64_t longest_short_row = 32;
  const std::int64_t input_bytes = (backend_is_gpu() ? 64 : 4) * megabyte;
  for (const DType type : {DType::i8, DType::f32, DType::f64}) {
    for (const std::int64_t length : Extents{9, 32, 365, 5000, 70000, 500000, input_bytes / 16}) {
      for (const bool strided : {false, true}) {
        const Workload workload(input_bytes / size_of(type) / length, length, strided, type);
        const TestContext context{TestSpace()};
        workload.forward(context, false);
        workload.forward(context, true);
        const auto forward_bytes = static_cast<std::int64_t>(context.workspace_bytes());
        workload.backward(context);
        const std::int64_t limit = std::max(input_bytes / 10, megabyte);
        CAPTURE(name(type), length, strided);
        CHECK(forward_bytes <= (length <= longest_short_row ? 0 : limit));
        CHECK(static_cast<std::int64_t>(context.workspace_bytes()) <= limit);
      }
    }
  }
}

TEST_CASE("a deferred index error waits for check, and is reported once",
          "[context][errors][quick]") {
  const TestContext context{TestSpace()};
  const StoredArray x(filled_array(DType::f32, {2, 3}));
  const StoredArray out_grad(filled_array(DType::f32, {2}));
  const StoredArray x_grad(poisoned_array(DType::f32, {2, 3}));
  const auto send = [&](const std::vector<double>& pairs, const bool add) {
    const StoredArray index(make_array(DType::i64, {2, 2}, pairs));
    impl::run(context, gradient_arguments({Extents{1}}, x.tensor(), index.tensor(),
                                          out_grad.tensor(), x_grad.tensor(), add));
    context.space().fence();
  };
  CHECK_NOTHROW(context.check());
  context.defer_index_errors();
  for (const bool add : {false, true}) {
    send({0, 1, 2, 2}, add);
    send({0, 1, 2, 7}, add);
    send({-9, 1, 2, 2}, add);
    send({0, 1, 2, 2}, add);
    // Another Context has its own settings and errors.
    check_gradient(sweep_cases({{9}, 1}).front());
    CHECK(thrown<std::out_of_range>([&] { context.check(); }) ==
          "kograd::median_grad: index holds 7 at row-major position 3, which is out of range for "
          "extent 3");
    CHECK_NOTHROW(context.check());
    CHECK(x_grad.difference_from(x_grad.current()) == std::string());
  }
  context.defer_index_errors(false);
  CHECK_THROWS_AS(send({0, 1, 3, 2}, false), std::out_of_range);
  CHECK_NOTHROW(context.check());
}

}  // namespace
}  // namespace kograd::test
