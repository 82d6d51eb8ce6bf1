/// \file
/// Runs the steps, and turns the bad indices that they notice into one report.
#include "scatter/host/engine.hpp"

#include "scatter/host/index_check.hpp"
#include "scatter/host/masks.hpp"
#include "scatter/host/steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace kograd::impl::host_scatter {
namespace {

std::int64_t distinct_elements(const Shape& shape, const std::int64_t* const strides) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) {
    count *= strides[axis] != 0 ? shape.extents[axis] : 1;
  }
  return count;
}

/// The indices of a problem are views of the user's, so one with as many elements has them all.
bool reads_all(const ScatterProblem& problem, const IndexCheck& check) {
  const Tensor& tensor = check.index;
  return std::any_of(problem.indices, problem.indices + problem.index_count, [&](const Index& own) {
    return own.data == tensor.data && own.type == tensor.type && own.extent == check.extent &&
           distinct_elements(problem.shape, own.strides) ==
               distinct_elements(tensor.shape, tensor.strides);
  });
}

class HostEngine final : public Engine {
 public:
  HostEngine(Host& host, Caller& caller, const Tuning& tuning)
      : step_{host, tuning, alarm_}, caller_(caller) {}

  void begin(std::vector<IndexCheck> checks, const bool protect) override {
    checks_ = std::move(checks);
    is_read_.assign(checks_.size(), false);
    protect_ = protect;
    if (protect) {
      check_indices();
    }
  }

  void end() override {
    check_indices();
    if (error_) {
      caller_.report(*error_);
    }
  }

  std::byte* staging(const std::size_t bytes) override { return caller_.staging(bytes); }

  const Constants* place(const Constants& constants) override {
    constants_ = constants;
    return &constants_;
  }

  void set_dry_run(const bool is_dry_run) override { step_.host.is_dry_run = is_dry_run; }

  std::int64_t count_true(const Tensor& mask) override {
    return host_scatter::count_true(step_, mask);
  }

  void list(const MaskList& list) override {
    write_lists();
    const CountedMask& mask = unlisted_.emplace(step_, list);
    if (!mask.is_total_right()) {
      note({{list.item, true}, list.count, 0, mask.total()});
    }
  }

  void transfer(const ScatterProblem& problem) override { run(host_scatter::transfer, problem); }

  void gather(const ScatterProblem& problem) override {
    if (needs_no_list(problem)) {
      unlisted_->gather(problem);
    } else {
      run(host_scatter::gather, problem);
    }
  }

  void scatter(const ScatterProblem& problem) override {
    if (needs_no_list(problem)) {
      unlisted_->scatter(problem);
    } else {
      run(host_scatter::scatter, problem);
    }
  }

  void sum(const ScatterProblem& problem) override { run(host_scatter::sum, problem); }

  void share(const ScatterProblem& problem) override {
    if (problem.result || !is_mere_copy(problem)) {
      run(host_scatter::share, problem);
    } else if (!is_stopped()) {
      host_scatter::share(step_, problem);
    }
  }

 private:
  bool is_stopped() const { return protect_ && error_; }

  bool needs_no_list(const ScatterProblem& problem) const {
    return !is_stopped() && unlisted_ && unlisted_->can_stand_in_for_list(problem);
  }

  void write_lists() {
    if (unlisted_) {
      // Even a dry run samples the indices.
      const bool was_dry_run = std::exchange(step_.host.is_dry_run, false);
      unlisted_->write_lists();
      step_.host.is_dry_run = was_dry_run;
      unlisted_.reset();
    }
  }

  /// Runs a step that reads all its indices.
  void run(void (*const step)(const Step&, const ScatterProblem&), const ScatterProblem& problem) {
    if (is_stopped()) {
      return;
    }
    if (problem.index_count > 0) {
      write_lists();
    }
    step(step_, problem);
    for (std::size_t check = 0; check < checks_.size(); ++check) {
      is_read_[check] = is_read_[check] || reads_all(problem, checks_[check]);
    }
  }

  void check_indices() {
    for (std::size_t number = 0; number < checks_.size(); ++number) {
      const IndexCheck& check = checks_[number];
      if (is_read_[number] && !alarm_) {
        continue;
      }
      if (const std::optional<BadIndex> bad = first_bad_index(step_, check)) {
        note({{check.item, false}, check.extent, bad->position, bad->value});
        break;
      }
    }
    checks_.clear();
  }

  void note(const IndexError& error) {
    if (!error_ || error.origin.item < error_->origin.item) {
      error_ = error;
    }
  }

  Alarm alarm_{false};
  Step step_;
  Caller& caller_;
  Constants constants_;
  std::vector<IndexCheck> checks_;  ///< Those that are still open.
  std::vector<bool> is_read_;
  std::optional<CountedMask> unlisted_;  ///< The last mask is listed only when a step needs that.
  bool protect_ = false;
  std::optional<IndexError> error_;
};

}  // namespace

void run_engine(cpu::Host& host, Caller& caller, const Tuning& tuning, const EngineTask& task) {
  HostEngine engine(host, caller, tuning);
  task(engine);
}

}  // namespace kograd::impl::host_scatter
