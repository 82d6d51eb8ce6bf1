/// \file
/// Registers SPACE/WORKLOAD with Google Benchmark. Try --benchmark_filter=Cuda/target/.
#include "measure.hpp"

#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>
#include <list>

namespace kograd::perf {
namespace {

/// One short line for each benchmark. --benchmark_out has the rest.
class LineReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf("%-48s %10s %7s %7s %9s %13s\n", "", "ms", "GB/s", "x copy", "x launch",
                "workspace, MB");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const auto counter = [&](const char* name) { return run.counters.at(name).value; };
      const std::string name = run.run_name.function_name + " " + run.aggregate_name;
      std::printf("%-48s %10.4f %7.1f %7.2f %9.1f %13.2f\n", name.c_str(),
                  run.GetAdjustedRealTime(), counter("gb_per_s"), counter("copy_ratio"),
                  counter("launch_ratio"), counter("workspace_bytes") / 1e6);
    }
    std::fflush(stdout);
  }
};

/// Google Benchmark would report a mean, so it gets one iteration: the Meter's median.
void add_benchmark(Meter& meter, const std::string& name, const std::string& label,
                   const std::function<Measurement()>& measure) {
  const auto run = [&meter, label, measure](benchmark::State& state) {
    const double copy_speed = meter.copy().bytes_per_second();
    const Measurement result = measure();
    while (state.KeepRunning()) {
      state.SetIterationTime(result.seconds);
    }
    const double speed = result.bytes_per_second();
    state.counters["gb_per_s"] = speed / 1e9;
    // The time over that which the copy takes for as many bytes.
    state.counters["copy_ratio"] = speed > 0 ? copy_speed / speed : 0;
    state.counters["launch_ratio"] = result.seconds / meter.empty_launch().seconds;
    state.counters["workspace_bytes"] = result.workspace_bytes;
    state.counters["workspace_share"] = result.workspace_share;
    state.counters["on_gpu"] = meter.backend().is_gpu() ? 1 : 0;
    state.counters["concurrency"] = meter.backend().concurrency();
    state.SetLabel(label);
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it.
  benchmark::RegisterBenchmark((meter.backend().name() + "/" + name).c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

/// Returns how many benchmarks matched the filter.
std::size_t run_benchmarks(const Backends& backends) {
  std::list<Meter> meters;
  for (const auto& backend : backends) {
    Meter& meter = meters.emplace_back(*backend);
    add_benchmark(meter, "target/copy", "", [&meter] { return meter.copy(); });
    for (const Workload& workload : list_workloads({backend->is_gpu()})) {
      add_benchmark(meter, workload.name, workload.to_json(),
                    [&meter, workload] { return meter.measure(workload); });
    }
    add_benchmark(meter, "small/empty-launch", "", [&meter] { return meter.empty_launch(); });
  }
  benchmark::AddCustomContext("kokkos", kokkos_version());
  LineReporter reporter;
  return benchmark::RunSpecifiedBenchmarks(&reporter);
}

}  // namespace
}  // namespace kograd::perf

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bool succeeded = false;
  kograd::perf::with_backends(argc, argv, [&](const kograd::perf::Backends& backends) {
    succeeded = !benchmark::ReportUnrecognizedArguments(argc, argv) &&
                kograd::perf::run_benchmarks(backends) > 0;
  });
  benchmark::Shutdown();
  return succeeded ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
