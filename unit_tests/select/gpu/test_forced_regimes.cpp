/// \file
/// Each GPU regime and each of its rare paths, forced, against the reference.
#include "select/gpu/launchers.hpp"
#include "select/gpu/tuning.hpp"
#include "support/catch.hpp"
#include "support/problem_runner.hpp"
#include "support/sweep.hpp"
#include "support/tool_events.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace kograd::test {
namespace {

using namespace impl::select;
using namespace impl::select::gpu;

using Launch = std::function<void(const SelectProblem&)>;

Sweep seeded(Sweep sweep, const std::uint64_t seed) {
  sweep.seed = seed;
  // A real GPU has time for more.
  sweep.cases_per_length *= backend_is_gpu() ? 3 : 1;
  return sweep;
}

/// Runs `launch`, which must launch exactly these kernels of a selection, in this order.
void require_steps(std::vector<std::string> steps, const std::function<void()>& launch) {
  for (std::string& step : steps) {
    step.insert(0, "kograd::select::");
  }
  REQUIRE(ToolEvents::during(launch).kernels == steps);
}

/// The kernels that sample select must launch with these parameters.
std::vector<std::string> steps_of(const SelectProblem& problem, const SampleSelectParams& params) {
  std::vector<std::string> steps;
  for (int first = 0; first < problem.rule.queries; first += params.queries) {
    steps.emplace_back("draw_brackets");
    steps.insert(steps.end(), params.log2_draws > 0 ? 1 : 0, "join_brackets");
    steps.emplace_back("filter");
    if (params.log2_parts == 0) {
      steps.emplace_back("narrow_alone");
    } else {
      steps.insert(steps.end(), max_radix_passes(problem.type, params.log2_bins), "narrow_round");
    }
    if (problem.index != nullptr) {
      steps.insert(steps.end(), {"count_ties", "find_position"});
    }
  }
  return steps;
}

void check_medians(const Sweep& sweep, const std::uint64_t seed, const Launch& launch) {
  for (const Case& c : sweep_cases(seeded(sweep, seed))) {
    check_forward(c, [&](const impl::MedianArguments& call) { launch(make_problem(call)); });
  }
}

/// Medians, quantiles and k-th values, with and without missing elements.
void check_all(const Sweep& sweep, const std::uint64_t seed, const Launch& launch) {
  for (Case c : selection_cases(seeded(sweep, seed))) {
    // Enough for two reads of sample select. A simulated team takes milliseconds for each.
    c.q.resize(std::min<std::size_t>(c.q.size(),
                                     backend_is_gpu() || sweep.lengths.back() <= 2049 ? 64 : 4));
    check_selection(c, through(launch));
  }
}

Extents up_to(const std::int64_t limit, Extents lengths) {
  lengths.erase(std::remove_if(lengths.begin(), lengths.end(), [=](auto n) { return n > limit; }),
                lengths.end());
  return lengths;
}

void check_radix_select(const Sweep& sweep, const std::uint64_t seed,
                        const std::function<void(RadixSelectParams&)>& change) {
  check_all(sweep, seed, [&](const SelectProblem& problem) {
    RadixSelectParams params = radix_select_params(problem, launchers().device());
    change(params);
    require_steps({params.capacity > 0 ? "radix_filtered" : "radix"},
                  [&] { launchers().radix(problem, params); });
  });
}

void check_sample_select(const Sweep& sweep, const std::uint64_t seed,
                         const std::function<void(SampleSelectParams&)>& change) {
  check_all(sweep, seed, [&](const SelectProblem& problem) {
    SampleSelectParams params = sample_select_params(problem, launchers().device());
    change(params);
    params.segments = impl::ceil_div(problem.row_length(), std::int64_t{1} << params.log2_segment);
    require_steps(steps_of(problem, params), [&] { launchers().sample(problem, params); });
  });
}

TEST_CASE("network select takes every length, loading directly or through shared memory",
          "[gpu][quick]") {
  for (const DType type : compiled_types()) {
    Sweep sweep{Extents(max_network_length(type)), 1, {1, 5, 32, 33, 100}};
    std::iota(sweep.lengths.begin(), sweep.lengths.end(), 1);
    sweep.types = {type};
    check_medians(sweep, static_cast<int>(type), [](const SelectProblem& problem) {
      require_steps({"network"}, [&] {
        launchers().network(problem, can_stage(problem) && problem.row_count() != 32);
      });
    });
  }
}

TEST_CASE("sort select takes the lengths around each register shape", "[gpu][quick]") {
  const Extents lengths = lengths_around(
      {2, 10, 16, 20, 32, 36, 48, 64, 80, 104, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048});
  for (const DType type : compiled_types()) {
    Sweep sweep{up_to(max_lanes_length(type), lengths), 2, {1, 3, 9, 33}};
    sweep.types = {type};
    sweep.max_elements = backend_is_gpu() ? 1 << 16 : 1 << 11;
    check_all(sweep, static_cast<int>(type), [](const SelectProblem& problem) {
      require_steps({"sort"}, [&] {
        launchers().sort(problem, can_stage(problem) && problem.row_count() != 9);
      });
    });
  }
}

TEST_CASE("pivot select takes the lengths around each register shape", "[gpu][quick]") {
  const Extents lengths =
      lengths_around({2, 33, 48, 63, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048});
  for (const DType type : compiled_types()) {
    Sweep sweep{up_to(max_lanes_length(type), lengths), 2, {1, 3, 9, 19}};
    sweep.types = {type};
    sweep.max_elements = backend_is_gpu() ? 1 << 16 : 1 << 12;
    check_medians(sweep, static_cast<int>(type), [](const SelectProblem& problem) {
      require_steps({"pivot"}, [&] { launchers().pivot(problem); });
    });
  }
}

TEST_CASE("bucket select takes the lengths around each size of team", "[gpu][quick]") {
  const Extents lengths = lengths_around({2, 48, 63, 96, 1024, 1536, 3072, 15360, 16384});
  for (const DType type : compiled_types()) {
    Sweep sweep{up_to(max_bucket_length(type, launchers().device()), lengths), 1, {1, 3}};
    sweep.types = {type};
    sweep.max_elements = backend_is_gpu() ? 1 << 16 : 1 << 12;
    check_all(sweep, static_cast<int>(type), [](const SelectProblem& problem) {
      require_steps({"bucket"}, [&] { launchers().bucket(problem); });
    });
  }
}

TEST_CASE("radix select reads rows twice, alone or side by side", "[gpu][quick]") {
  const Sweep sweep{lengths_around({2, 32, 256, 513, 1024, 4096}), 4, {1, 2, 9, 17}};
  check_radix_select(sweep, 1, [](RadixSelectParams& /*params*/) {});
  const int team_size = std::min(256, launchers().device().max_team_size);
  check_radix_select(sweep, 2, [&](RadixSelectParams& params) {
    params = {team_size, std::min(3, impl::ceil_log2(team_size)), 7, 0, params.sampling, 3};
  });
}

TEST_CASE("radix select recovers from a small bracket that misses, with few bins", "[gpu][quick]") {
  check_radix_select({{3, 100, 1000, 6001}, 17, {1, 2, 5}}, 3, [](RadixSelectParams& params) {
    params.capacity = 0;
    params.sampling.deviations = 0;
    params.log2_bins = 3;
    params.queries = std::min(params.queries, 2);
  });
}

TEST_CASE("radix select keeps candidates, and recovers from a miss or an overflow",
          "[gpu][quick]") {
  const Sweep sweep{{2, 255, 1000, 4097, 12000}, 10, {1, 2}};
  const auto keep = [&](const std::uint64_t seed, const int capacity, const float deviations) {
    check_radix_select(sweep, seed, [&](RadixSelectParams& params) {
      params = {params.team_size, 0, 8, capacity, {8, deviations}};
    });
  };
  keep(1, 3000, 3);
  keep(2, 3000, 0);
  keep(3, 256, 8);
}

TEST_CASE("radix select takes its longest rows with its own parameters", "[gpu]") {
  Sweep sweep{lengths_around({8192, 16384, 65536}), 3, {1, 2, 9}};
  sweep.max_elements = 1 << 17;
  check_radix_select(sweep, 4, [](RadixSelectParams& /*params*/) {});
}

TEST_CASE("sample select takes rows with its own parameters", "[gpu]") {
  Sweep sweep{lengths_around({2, 4096, 32768, 131072}), 3, {1, 2, 5, 33}};
  sweep.max_elements = 1 << 17;
  check_sample_select(sweep, 1, [](SampleSelectParams& /*params*/) {});
}

TEST_CASE("sample select splits rows, and falls back on a miss or an overflow", "[gpu][quick]") {
  const Sweep sweep{{64, 1023, 6000, 9216}, 7, {1, 2, 3}};
  int call = 0;
  const auto check = [&](const std::uint64_t seed, const float deviations,
                         const std::int64_t capacity, const int scratch_capacity) {
    check_sample_select(sweep, seed, [&](SampleSelectParams& params) {
      params.sample_team_size = params.team_size;
      params.sampling = {8, deviations};
      params.log2_draws = call % 5 == 0 ? 2 : 0;
      params.capacity = capacity;
      params.scratch_capacity = scratch_capacity;
      params.log2_segment = 10;
      params.log2_parts = call++ % 3;
      params.log2_bins = 6;
    });
  };
  check(1, 4, 4096, 100);
  check(2, 4, 4096, 4);
  check(3, 0, 4096, 100);
  check(4, 4, 64, 100);
}

void run_gradient_in_tiles(const GradProblem& problem, const int tile) {
  GradParams params = grad_params(problem, launchers().device(), tile);
  params.zeroes_at_once = problem.row_count() % 2 == 1 && !problem.evenly && fills_range(problem);
  launchers().gradient(problem, params);
}

TEST_CASE("the gradient takes whole rows and split ones", "[gpu][quick]") {
  const Sweep sweep{lengths_around({2, 8, 32, 256, 512, 4096}), 8};
  for (const int tile : {tuning::grad_tile, 512}) {
    for (const Case& c : differentiation_cases(seeded(sweep, tile))) {
      check_differentiation(c, gradient_through([&](const GradProblem& problem) {
                              run_gradient_in_tiles(problem, tile);
                            }));
    }
  }
}

TEST_CASE("the gradient reports a bad pair in whole rows and split ones", "[gpu][quick]") {
  const DType type = compiled_types().front();
  const StoredArray x(filled_array(type, {2, 3000}));
  const StoredArray x_grad(filled_array(type, {2, 3000}));
  const StoredArray out_grad(filled_array(type, {2}));
  const Array pairs{DType::i64, {2, 2}, {0, 1, 2, 3000}};
  const StoredArray index(pairs);
  Settings settings;
  settings.axes = Extents{1};
  const GradProblem problem = make_problem(
      gradient_arguments(settings, x.tensor(), index.tensor(), out_grad.tensor(), x_grad.tensor()));
  CHECK_THROWS_AS(run_gradient_in_tiles(problem, tuning::grad_tile), std::out_of_range);
  CHECK_THROWS_AS(run_gradient_in_tiles(problem, 512), std::out_of_range);
}

}  // namespace
}  // namespace kograd::test
