/// \file
/// The GPU regimes stay within the limits on memory, at sizes that no test could run.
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

}  // namespace
}  // namespace kograd::test
