/// \file
/// The Engine for GPUs. Its `run` functions are defined in launches.hpp, and compiled for the GPU
/// spaces by launches.cpp. The tests also compile them for a simulated GPU.
#pragma once

#include "kron/apply/gpu/program.hpp"
#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"
#include "primitives/team.hpp"

#include <utility>
#include <vector>

namespace kograd::impl::kron::apply::gpu {

template <class Space>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Space& space, Allocate workspace, Allocate staging, const Tuning& tuning = {})
      : launch_{space},
        workspace_(std::move(workspace)),
        staging_(std::move(staging)),
        tuning_(tuning) {
    const std::size_t scratch =
        Teams<Space>::device(space).scratch_bytes(tuning.team_size, fused_registers);
    tuning_.scratch_bytes = min(tuning.scratch_bytes, static_cast<int>(scratch));
  }

  bool can_fuse(const FusionCandidate& candidate) const override {
    return fits_a_tile(candidate, tuning_);
  }
  ChunkLimits chunk_limits() const override {
    return {tuning_.workspace_bytes, tuning_.cached_bytes};
  }
  std::byte* staging(const std::size_t bytes) override { return staging_(bytes); }

  void run(const Pass& pass) override;
  void run(const MatrixProduct& product) override;
  void run(const Fold& fold) override { run_folds({fold}); }
  void set_dry_run(const bool is_dry) override { launch_.is_dry_run = is_dry; }
  bool is_dry_run() const override { return launch_.is_dry_run; }

 private:
  /// Runs all of `folds` in one launch.
  /// \pre They have the same type and the same number of partial sums.
  void run_folds(const std::vector<Fold>& folds);

  TeamLauncher<Space> launch_;
  Allocate workspace_;
  Allocate staging_;
  Tuning tuning_;
};

}  // namespace kograd::impl::kron::apply::gpu
