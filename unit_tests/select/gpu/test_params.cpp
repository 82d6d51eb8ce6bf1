/// \file
/// Which GPU regime a call gets, and how much workspace, at sizes that no test could run.
#include "select/gpu/params.hpp"
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/simulator/gpu_models.hpp"
#include "support/unallocated.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::test {
namespace {

using namespace impl::select;
using namespace impl::select::gpu;

void check_workspace(const DType type, const std::int64_t rows, const std::int64_t length,
                     const bool interleaved) {
  Unallocated place;
  Settings settings;
  settings.axes = Extents{interleaved ? 0 : 1};
  const Extents shape = interleaved ? Extents{length, rows} : Extents{rows, length};
  const impl::Tensor x = place(type, shape);
  const impl::Tensor out = place(type, {rows});
  const impl::Tensor index = place(DType::i64, {rows, 2});
  const auto problem = make_problem(forward_arguments(settings, x, out, index));
  const auto gradient =
      make_problem(gradient_arguments(settings, x, index, out, place(type, shape)));

  std::size_t bytes = grad_params(gradient, h100.device()).workspace_bytes;
  if (choose_regime(problem, h100.device()) == Regime::sample) {
    bytes = std::max(bytes, workspace_bytes(problem, sample_select_params(problem, h100.device())));
  }
  CAPTURE(type, rows, length, interleaved);
  const std::size_t input = rows * length * impl::size_of(type);
  const std::size_t limit = length <= 512 ? 0 : std::max<std::size_t>(input / 10, 1000000);
  CHECK(bytes <= limit);

  SelectProblem quantiles = problem;
  quantiles.rule.queries = RankRule::max_queries;
  if (choose_regime(quantiles, h100.device()) == Regime::sample) {
    CHECK(workspace_bytes(quantiles, sample_select_params(quantiles, h100.device())) <= 3 * limit);
  }
}

TEST_CASE("a GPU's workspace is a tenth of the input or 1 MB, for each of up to three queries",
          "[gpu][quick]") {
  for (const DType type : compiled_types()) {
    for (int log2_length = 1; log2_length <= 34; ++log2_length) {
      for (const std::int64_t rows : {1, 5, 33, 4096}) {
        const std::int64_t length = std::int64_t{1} << log2_length;
        if (rows * length < std::int64_t{1} << 38) {
          check_workspace(type, rows, length, false);
          check_workspace(type, rows, length, true);
          check_workspace(type, rows, length + length / 2 + 1, true);
        }
      }
    }
  }
}

TEST_CASE("each GPU regime starts at the row length that the manual gives", "[gpu][quick]") {
  if (!is_compiled(DType::f32)) {
    return;
  }
  struct Limit {
    std::int64_t length;
    Regime up_to;
    Regime beyond;
    std::int64_t rows = 4096;
    bool interleaved = false;
    int queries = 1;
  };
  const Limit limits[] = {{128, Regime::network, Regime::pivot},
                          {2048, Regime::pivot, Regime::bucket},
                          {15360, Regime::bucket, Regime::radix},
                          {(1 << 17) - 1, Regime::radix, Regime::sample},
                          {40959, Regime::radix, Regime::sample, 2},
                          {768, Regime::pivot, Regime::radix, 4096, true},
                          {40959, Regime::radix, Regime::sample, 4096, true},
                          {2048, Regime::sort, Regime::bucket, 4096, false, 3},
                          {2048, Regime::sort, Regime::radix, 4096, true, 3}};
  for (const Limit& limit : limits) {
    for (const std::int64_t length : {limit.length, limit.length + 1}) {
      Unallocated place;
      Settings settings;
      settings.axes = Extents{1};
      SelectProblem problem = make_problem(
          forward_arguments(settings, place(DType::f32, {limit.rows, length}, limit.interleaved),
                            place(DType::f32, {limit.rows})));
      problem.rule.queries = limit.queries;
      CAPTURE(length, limit.rows, limit.interleaved, limit.queries);
      CHECK(choose_regime(problem, h100.device()) ==
            (length == limit.length ? limit.up_to : limit.beyond));
    }
  }
}

}  // namespace
}  // namespace kograd::test
