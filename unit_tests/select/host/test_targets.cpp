/// \file
/// The kernels of each instruction set that is compiled and that this processor has.
#include "select/host/forced.hpp"
#include "select/host/kernels.hpp"
#include "support/catch.hpp"

#include <hwy/targets.h>

#include <string>

namespace kograd::test {
namespace {

/// Hides some targets from Highway's dispatch while it lives.
struct HiddenTargets {
  explicit HiddenTargets(const std::int64_t targets) { hwy::DisableTargets(targets); }
  ~HiddenTargets() { hwy::DisableTargets(0); }
};

TEST_CASE("the kernels of every SIMD target match the reference", "[host][simd]") {
#ifdef __aarch64__
  const std::string chosen = impl::select::host::best_kernels().instruction_set;
#if __ARM_FEATURE_SVE_BITS
  REQUIRE(chosen.rfind("SVE", 0) == 0);
#else
  REQUIRE(chosen == hwy::TargetName(HWY_NEON));
#endif
#else
  // A better target has a lower bit. The last stands for the portable vectors.
  const std::int64_t target = GENERATE(HWY_AVX3, HWY_AVX2, HWY_EMU128);
  const std::string name = hwy::TargetName(target);
  if (target != HWY_EMU128 && (hwy::SupportedTargets() & target) == 0) {
    WARN("this processor has no " << name << ", so its kernels are not tested");
    return;
  }
  const HiddenTargets hidden(target - 1);
  const std::string chosen = impl::select::host::best_kernels().instruction_set;
  INFO("target " << chosen);
  REQUIRE((target == HWY_EMU128 ? chosen.rfind("AVX", 0) != 0 : chosen == name));
#endif

  Sweep networks{{}, 4};
  for (const int size : impl::select::host::network_sizes) {
    networks.lengths.push_back(2 * size - size % 2);
  }
  check_forward_sweep(networks, in_short_rows(finely_divided()));
  check_forward_sweep({{65, 100, 150, 256, 600}, 4, {17}}, network_only());
  check_vector_results();
  Sweep sweep{{3, 17, 33, 100, 257, 1500}, 10};
  sweep.max_elements = 1 << 13;
  check_forward_sweep(sweep, pivot_only());
  check_forward_sweep(sweep, sample_only());
  check_gradient_sweep(sweep, Ties::evenly, finely_divided());
  check_gradient_sweep({{100, 2500}, 5, {1, 3}}, Ties::evenly, streamed_and_flagged());
}

}  // namespace
}  // namespace kograd::test
