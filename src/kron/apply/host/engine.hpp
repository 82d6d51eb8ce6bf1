/// \file
/// The Engine for CPUs. The result for a column is the same in any tile, and shapes alone decide
/// how sums over columns are cut into parts, so the number of threads changes no bit.
#pragma once

#include "kron/apply/host/tuning.hpp"
#include "kron/apply/steps.hpp"
#include "primitives/thread_group.hpp"

#include <utility>

namespace kograd::impl::kron::apply::host {

class HostEngine final : public Engine {
 public:
  HostEngine(cpu::Host& host, Allocate staging, const Tuning& tuning = {})
      : host_(host), staging_(std::move(staging)), tuning_(tuning) {}

  bool can_fuse(const FusionCandidate& candidate) const override;
  ChunkLimits chunk_limits() const override {
    return {tuning_.workspace_bytes, tuning_.cached_bytes};
  }
  std::byte* staging(const std::size_t bytes) override { return staging_(bytes); }

  void run(const Pass& pass) override;
  void run(const MatrixProduct& product) override;
  void run(const Fold& fold) override;
  void set_dry_run(const bool is_dry) override { host_.is_dry_run = is_dry; }
  bool is_dry_run() const override { return host_.is_dry_run; }

 private:
  cpu::Host& host_;
  Allocate staging_;
  Tuning tuning_;
};

}  // namespace kograd::impl::kron::apply::host
