/// \file
/// Every path of the CPU engine of `kron_apply`, and the calls that a BLAS gets.
#include "kron/apply/case.hpp"
#include "kron/apply/host/engine.hpp"
#include "kron/apply/host/kernels.hpp"
#include "kron/simd_targets.hpp"
#include "kron/thread_host.hpp"
#include "support/catch.hpp"

#include <set>

namespace kograd::test {
namespace {

using impl::kron::apply::Blas;
using impl::kron::apply::Gemm;
using impl::kron::apply::host::Tuning;

ApplyRunner host_runner(const Tuning& tuning, const int threads, const Blas& blas = {}) {
  return runner_of(
      [=](const impl::kron::apply::Problem& problem, ApplySteps& steps) {
        ThreadHost host(threads);
        impl::kron::apply::host::HostEngine engine(host, exact_blocks(host_memory()), tuning);
        RecordingEngine recorder(engine, steps);
        solve(problem, recorder, blas);
      },
      host_memory());
}

/// Small tensors get what large ones do: many tiles, blocks, parts and chunks.
Tuning draw_tuning(Random& random) {
  Tuning tuning;
  tuning.max_fused_side = random.pick<int>({0, 3, 64, 64});
  tuning.tile_bytes = random.pick<int>({1, 4000, 64 << 10});
  tuning.min_large_panels = random.pick<int>({0, 1});
  tuning.block_rows = random.pick<int>({16, 128});
  tuning.block_columns = random.pick<int>({16, 256});
  tuning.block_depth = random.pick<int>({5, 128});
  tuning.max_shared_bytes = random.pick<int>({0, 1 << 30});
  tuning.max_parts = random.pick<int>({3, 64});
  tuning.min_part_depth = random.pick<int>({7, 512});
  tuning.workspace_bytes = random.pick<int>({5000, 1 << 30});
  tuning.cached_bytes = random.pick<int>({5000, 1 << 30});
  tuning.work_per_thread = 1;
  return tuning;
}

void check_random_cases(const std::uint64_t seed, const int trials, const std::int64_t elements) {
  Random random(seed);
  std::size_t passes = 0;
  std::size_t products = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const ApplyRunner runner = host_runner(draw_tuning(random), 1);
    check_kron_apply(random_apply_case(elements, 40, random), runner);
    passes += runner.steps->passes.size();
    products += runner.steps->products.size();
  }
  CHECK(passes > 0);
  CHECK(products > 0);
}

/// What the reference BLAS does for complex numbers.
template <class Real>
void plain_gemm(const Gemm& gemm) {
  const auto at = [](const Gemm::Operand& matrix, const std::int64_t i, const std::int64_t j) {
    auto* const data = static_cast<std::complex<Real>*>(matrix.data);
    return matrix.op == 'N' ? &data[i + j * matrix.pitch] : &data[j + i * matrix.pitch];
  };
  const auto entry = [&](const Gemm::Operand& matrix, const std::int64_t i, const std::int64_t j) {
    return matrix.op == 'C' ? std::conj(*at(matrix, i, j)) : *at(matrix, i, j);
  };
  for (std::int64_t i = 0; i < gemm.c.rows; ++i) {
    for (std::int64_t j = 0; j < gemm.c.columns; ++j) {
      std::complex<Real> sum = gemm.add ? *at(gemm.c, i, j) : 0;
      for (std::int64_t k = 0; k < (gemm.a.op == 'N' ? gemm.a.columns : gemm.a.rows); ++k) {
        sum += entry(gemm.a, i, k) * entry(gemm.b, k, j);
      }
      *at(gemm.c, i, j) = sum;
    }
  }
}

}  // namespace

TEST_CASE("the CPU engine of kron_apply takes tiles, blocks and chunks", "[kron_apply][quick]") {
  check_random_cases(1, 40, 1000);
}

TEST_CASE("the CPU engine of kron_apply takes any shapes, types and strides", "[kron_apply]") {
  check_random_cases(2, 300, 5000);
}

TEST_CASE("kron_apply gives the same bits at any thread count", "[kron_apply]") {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    const Tuning tuning = draw_tuning(random);
    const ApplyCase c = random_apply_case(5000, 70, random);
    CHECK((check_kron_apply(c, host_runner(tuning, 1)) ==
           check_kron_apply(c, host_runner(tuning, 2 + trial % 4))));
  }
}

TEST_CASE("the CPU engine of kron_apply keeps long sums accurate", "[kron_apply]") {
  Tuning tuning;
  tuning.max_parts = 1;
  tuning.tile_bytes = 1;
  const ApplyRunner fused = host_runner(tuning, 1);
  check_equal_terms({{{2, 2}}, 100000}, fused);  // Many tiles.
  CHECK(fused.steps->products.empty());
  tuning.tile_bytes = 1 << 20;
  check_equal_terms({{{2, 2}}, 100000}, host_runner(tuning, 1));  // One long tile.
  tuning.max_fused_side = 0;
  tuning.block_depth = 16;
  const ApplyRunner unfused = host_runner(tuning, 1);
  check_equal_terms({{{2, 2}}, 100000}, unfused);  // Many blocks.
  check_equal_terms({{{2, 100000}}}, unfused);
  CHECK(unfused.steps->passes.empty());
}

TEST_CASE("kron_apply_grad adds up any number of chunks", "[kron_apply]") {
  Tuning tuning;
  tuning.max_fused_side = 0;
  tuning.workspace_bytes = 1;
  const ApplyRunner runner = host_runner(tuning, 1);
  check_equal_terms({{{2, 2}, {2, 2}}, 5000}, runner);
  CHECK(!runner.steps->folds.empty());  // Subtotals were passed up.
  Random random(6);
  for (const std::int64_t batch : {32, 33, 64, 70, 1025, 1100}) {
    tuning.max_fused_side = random.pick<int>({0, 2});
    check_kron_apply(varied({{{2, 3}, {2, 2}}, batch}, random), host_runner(tuning, 1));
  }
}

TEST_CASE("a BLAS gets no deep sum of floats", "[kron_apply]") {
  Tuning unfused;
  unfused.max_fused_side = 0;
  const Blas blas{[](const Gemm& /*gemm*/) { FAIL("the BLAS was called"); }};
  ApplyCase c{{{1, 513, false, false, Store::skip}}};
  c.x_store = Store::skip;
  const ApplyRunner runner = host_runner(unfused, 1, blas);
  check_kron_apply(c, runner);
  CHECK(!runner.steps->products.empty());
}

TEST_CASE("sums of floats are accurate beside a BLAS that adds term by term", "[kron_apply]") {
  Tuning unfused;
  unfused.max_fused_side = 0;
  int calls = 0;
  const Blas blas{[&](const Gemm& gemm) {
    ++calls;
    plain_gemm<float>(gemm);
  }};
  const ApplyRunner runner = host_runner(unfused, 1, blas);
  const auto filled = [&](const std::int64_t rows, const std::int64_t columns, const float value) {
    const DenseMatrix matrix(rows, columns, value);
    return StoredArray(to_array(matrix, DType::c64), Layout::row_major, 1, *runner.memory);
  };
  constexpr float term = 0.1F;
  for (const std::int64_t depth : {256, 1024, 4096}) {
    const StoredArray factor = filled(1, depth, 1);
    const StoredArray x = filled(depth, 1, term);
    const StoredArray out = filled(1, 1, 0);
    runner.forward({{{factor.tensor()}}, x.tensor(), out.tensor(), {}});
    const double exact = double{term} * static_cast<double>(depth);
    CHECK(std::abs(to_dense(out.current()).entries[0] / exact - 1.0) <= 1e-5);
  }
  CHECK(calls > 0);
}

TEST_CASE("the calls that kron_apply makes of a BLAS give its results", "[kron_apply][quick]") {
  std::set<char> ops;
  const Blas blas{[&](const Gemm& gemm) {
    for (const Gemm::Operand& matrix : {gemm.a, gemm.b, gemm.c}) {
      REQUIRE(matrix.pitch >= matrix.rows);
      ops.insert(matrix.op);
    }
    plain_gemm<double>(gemm);
  }};
  Tuning unfused;
  unfused.max_fused_side = 0;
  Random random(4);
  for (int trial = 0; trial < 40; ++trial) {
    ApplyCase c = random_apply_case(200, 6, random);
    c.type = DType::c128;
    check_kron_apply(c, host_runner(unfused, 1, blas));
  }
  CHECK(ops == std::set<char>{'C', 'N', 'T'});
}

#ifdef KOGRAD_ENABLE_HIGHWAY
TEST_CASE("kron_apply is right without the wider instruction sets", "[kron_apply]") {
  const bool has_choice = chooses_target(HWY_AVX2);
  std::set<const impl::kron::apply::host::KernelSet*> kernel_sets;
  // A better target has a lower bit.
  for (const std::int64_t target : {HWY_AVX2, HWY_EMU128}) {
    hwy::DisableTargets(target - 1);
    check_random_cases(5, 40, 2000);
    kernel_sets.insert(&impl::kron::apply::host::best_kernels());
  }
  hwy::DisableTargets(0);
  if (has_choice) {
    CHECK(kernel_sets.size() == 2);
  }
}
#endif

}  // namespace kograd::test
