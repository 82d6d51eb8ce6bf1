/// \file
/// The Engine for CPUs. It includes no Kokkos header, and reaches the threads through a Host.
#pragma once

#include "core/index_error.hpp"
#include "scatter/engine.hpp"
#include "scatter/host/masks.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace kograd::impl::scatter::host {

/// The facts of a bad index, or of a mask with the wrong number of true elements.
struct IndexError {
  IndexOrigin origin;
  std::int64_t extent;
  std::int64_t position;
  std::int64_t value;
};

class HostEngine final : public Engine {
 public:
  using Allocate = std::function<std::byte*(std::size_t)>;

  HostEngine(Host& host, Allocate staging, const Tuning& tuning);

  /// After `end`, this is the error that the caller must report.
  const std::optional<IndexError>& error() const { return error_; }

  void begin(std::vector<IndexCheck> checks, bool protect) override;
  void end() override { check_indices(); }
  std::byte* staging(const std::size_t bytes) override { return staging_(bytes); }
  const Constants* place(const Constants& constants) override { return &(constants_ = constants); }
  void set_dry_run(const bool is_dry_run) override { step_.host.is_dry_run = is_dry_run; }

  std::int64_t count_true(const Tensor& mask) override;
  void list(const MaskList& list) override;
  void transfer(const ScatterProblem& problem) override;
  void gather(const ScatterProblem& problem) override;
  void scatter(const ScatterProblem& problem) override;
  void scatter_grad(const ScatterProblem& problem) override;
  void sum(const ScatterProblem& problem) override;
  void replay(const ScatterProblem& problem, const PlannedIndex& plan) override;

 private:
  bool is_stopped() const { return protect_ && error_; }
  bool needs_no_list(const ScatterProblem& problem) const;
  void write_lists();

  /// Runs a step that reads all its indices.
  void run(void (*step)(const Step&, const ScatterProblem&), const ScatterProblem& problem);

  void check_indices();
  void note(const IndexError& error);

  BadIndexFlag bad_index_{false};
  Step step_;
  Allocate staging_;
  Constants constants_;
  std::vector<IndexCheck> checks_;  ///< The checks that have not run yet.
  std::vector<bool> is_read_;
  std::optional<CountedMask> unlisted_;  ///< The last mask is listed only when a step needs that.
  bool protect_ = false;
  std::optional<IndexError> error_;
};

}  // namespace kograd::impl::scatter::host
