/// \file
/// Which steps the scatter operators ask of an Engine: what results cannot show, but speed does.
#include "scatter/compose.hpp"
#include "support/catch.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace kograd::test {
namespace {

using namespace impl;
using namespace impl::scatter;
using Lines = std::vector<std::string>;
using Store = Gradient::Store;

/// Writes a line for each step, such as "scatter 4B e5 s3 hits": the bytes of an element, then the
/// role and extent of each axis. It touches no tensor.
class RecordingEngine final : public Engine {
 public:
  Lines lines;
  std::size_t staged_bytes = 0;

  void begin(std::vector<IndexCheck> /*checks*/, const bool protect) override {
    if (protect) {
      lines.emplace_back("protect");
    }
  }
  void end() override {}
  void set_dry_run(const bool is_dry_run) override {
    lines.emplace_back(is_dry_run ? "dry run" : "run");
  }
  std::byte* staging(const std::size_t bytes) override {
    staged_bytes = bytes;
    staging_.resize(bytes / sizeof(Line) + 1);
    return staging_.front().bytes;
  }
  const Constants* place(const Constants& constants) override { return &(constants_ = constants); }
  std::int64_t count_true(const Tensor& /*mask*/) override {
    lines.emplace_back("count");
    return 2;
  }
  void list(const MaskList& list) override {
    lines.push_back("list " + std::to_string(list.parts.rank) + "x" + std::to_string(list.count));
  }
  void transfer(const ScatterProblem& problem) override { record("transfer", problem); }
  void gather(const ScatterProblem& problem) override { record("gather", problem); }
  void scatter(const ScatterProblem& problem) override { record("scatter", problem); }
  void scatter_grad(const ScatterProblem& problem) override { record("scatter_grad", problem); }
  void sum(const ScatterProblem& problem) override { record("sum", problem); }

  void replay(const ScatterProblem& problem, const PlannedIndex& /*plan*/) override {
    record("replay", problem);
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  void record(std::string line, const ScatterProblem& problem) {
    line += " " + std::to_string(size_of(problem.type)) + "B";
    for (int axis = 0; axis < problem.shape.rank; ++axis) {
      line += {' ', "els"[static_cast<int>(problem.roles[axis])]};
      line += std::to_string(problem.shape.extents[axis]);
    }
    line += problem.hits_only ? " hits" : "";
    line += problem.is_conflict_free && problem.index_count > 0 ? " free" : "";
    lines.push_back(line);
  }

  std::vector<Line> staging_;
  Constants constants_;
};

/// Hands out packed tensors that do not overlap.
class Arena {
 public:
  Tensor operator()(const DType type, const std::vector<std::int64_t>& shape) {
    return make_tensor(blocks_.emplace_back(block_size).data(), type,
                       static_cast<int>(shape.size()), shape.data());
  }

 private:
  static constexpr std::size_t block_size = 4096;
  std::vector<std::vector<std::int64_t>> blocks_;
};

Lines steps_of(const ScatterArguments& arguments, std::size_t* staged_bytes = nullptr) {
  RecordingEngine engine;
  compose(engine, arguments, Summation::repeatable);
  if (staged_bytes != nullptr) {
    *staged_bytes = engine.staged_bytes;
  }
  return engine.lines;
}

TEST_CASE("a put copies x apart only if few of its elements are hit", "[scatter][steps][quick]") {
  Arena make;
  const Tensor index = make(DType::i64, {5});
  const Tensor value = make(DType::f64, {5});
  const auto put = [&](const Tensor& x, const Tensor& out) {
    return steps_of(PutAlongAxisArguments{x, index, value, out, 0, {}});
  };
  CHECK(put(make(DType::f64, {40}), make(DType::f64, {40})) == Lines{"scatter 8B e5"});
  const Tensor x = make(DType::f64, {41});
  CHECK(put(x, make(DType::f64, {41})) == Lines{"transfer 8B s41", "scatter 8B e5 hits"});
  CHECK(put(x, x) == Lines{"protect", "scatter 8B e5 hits"});
  CHECK(steps_of(PutAlongAxisArguments{x, index, HostScalar(), x, 0, {}}) ==
        Lines{"protect", "scatter 8B e5 hits free"});
}

TEST_CASE("axes merge, and elements that only move widen", "[scatter][steps][quick]") {
  Arena make;
  const KeyItems rows{make(DType::i32, {3, 2})};
  const auto put = [&](const DType type, const bool accumulate) {
    return steps_of(IndexPutArguments{make(type, {9, 3, 4}),
                                      rows,
                                      make(type, {3, 2, 3, 4}),
                                      make(type, {9, 3, 4}),
                                      {accumulate}});
  };
  CHECK(put(DType::u8, false) == Lines{"scatter 4B e6 s3"});
  CHECK(put(DType::f32, false) == Lines{"scatter 8B e6 s6"});
  CHECK(put(DType::f32, true) == Lines{"scatter 4B e6 s12"});
  CHECK(put(DType::c64, true) == Lines{"scatter 4B e6 s24"});

  Tensor odd = make(DType::f32, {9, 3, 4});
  odd.data = static_cast<float*>(odd.data) + 1;
  CHECK(steps_of(IndexGetArguments{odd, rows, make(DType::f32, {3, 2, 3, 4})}) ==
        Lines{"gather 4B e6 s12"});
}

TEST_CASE("the gradient of a broadcast value needs no temporary of its uses",
          "[scatter][steps][quick]") {
  Arena make;
  const KeyItems rows{make(DType::i64, {50})};
  const Tensor out_grad = make(DType::f64, {20, 30});
  const Gradient x_grad{Store::overwrite, make(DType::f64, {20, 30})};
  const auto gradient = [&](const std::vector<std::int64_t>& shape, const bool accumulate) {
    return IndexPutGradArguments{
        rows, out_grad, x_grad, {Store::overwrite, make(DType::f64, shape)}, {accumulate}};
  };
  std::size_t bytes = 0;
  CHECK(steps_of(gradient({50, 30}, false), &bytes) == Lines{"scatter_grad 8B e50 s30"});
  CHECK(bytes == 0);
  CHECK(steps_of(gradient({30}, true), &bytes) == Lines{"transfer 8B s600", "sum 8B e50 s30"});
  CHECK(bytes == 0);
  CHECK(steps_of(gradient({30}, false), &bytes) ==
        Lines{"scatter_grad 1B e50", "sum 8B e50 s30", "scatter 8B e50 s30 free"});
  CHECK(bytes == 64);
}

TEST_CASE("a mask is listed and counted only where it must be", "[scatter][steps][quick]") {
  Arena make;
  const Tensor x = make(DType::f64, {4, 6});
  const Tensor out = make(DType::f64, {4, 6});
  const KeyItems mask{make(DType::boolean, {4, 6})};
  const Tensor values = make(DType::f64, {7});
  CHECK(steps_of(IndexPutArguments{x, mask, HostScalar(), out, {}}) == Lines{"transfer 8B s24"});
  CHECK(steps_of(IndexPutGradArguments{
            mask, x, {Store::overwrite, out}, {Store::overwrite, make(DType::f64, {})}, {}}) ==
        Lines{"sum 8B s24"});
  CHECK(steps_of(IndexGetArguments{x, mask, values}) == Lines{"list 1x7", "gather 8B e7 free"});

  Tensor padded = x;
  padded.strides[0] = 8;
  CHECK(steps_of(IndexGetArguments{padded, mask, values}) ==
        Lines{"list 2x7", "gather 8B e7 free"});

  const KeyItems two{make(DType::boolean, {4}), make(DType::boolean, {6})};
  CHECK(steps_of(IndexPutArguments{x, two, HostScalar(), x, {}}) ==
        Lines{"count", "protect", "list 1x2", "list 1x2", "scatter 8B e2 hits free"});
}

}  // namespace
}  // namespace kograd::test
