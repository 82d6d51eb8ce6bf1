/// \file
/// Runs the steps, and turns the bad indices that they notice into one report.
#include "scatter/host/engine.hpp"

#include "scatter/host/index_check.hpp"
#include "scatter/host/steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace kograd::impl::scatter::host {
namespace {

std::int64_t distinct_elements(const Shape& shape, const std::int64_t* const strides) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) {
    count *= strides[axis] != 0 ? shape.extents[axis] : 1;
  }
  return count;
}

/// The indices of a problem are views of the user's, so one with as many elements reads them all.
bool reads_all(const ScatterProblem& problem, const IndexCheck& check) {
  const Tensor& tensor = check.index;
  return std::any_of(problem.indices, problem.indices + problem.index_count, [&](const Index& own) {
    return own.data == tensor.data && own.type == tensor.type && own.extent == check.extent &&
           distinct_elements(problem.shape, own.strides) ==
               distinct_elements(tensor.shape, tensor.strides);
  });
}

}  // namespace

HostEngine::HostEngine(Host& host, Allocate staging, const Tuning& tuning)
    : step_{host, tuning, bad_index_}, staging_(std::move(staging)) {}

void HostEngine::begin(std::vector<IndexCheck> checks, const bool protect) {
  checks_ = std::move(checks);
  is_read_.assign(checks_.size(), false);
  protect_ = protect;
  if (protect) {
    check_indices();
  }
}

std::int64_t HostEngine::count_true(const Tensor& mask) { return host::count_true(step_, mask); }

void HostEngine::list(const MaskList& list) {
  write_lists();
  const CountedMask& mask = unlisted_.emplace(step_, list);
  if (!mask.is_total_right()) {
    note({{list.item, true}, list.count, 0, mask.total()});
  }
}

void HostEngine::transfer(const ScatterProblem& problem) { run(host::transfer, problem); }

void HostEngine::gather(const ScatterProblem& problem) {
  if (needs_no_list(problem)) {
    unlisted_->gather(problem);
  } else {
    run(host::gather, problem);
  }
}

void HostEngine::scatter(const ScatterProblem& problem) {
  if (needs_no_list(problem)) {
    unlisted_->scatter(problem);
  } else {
    run(host::scatter, problem);
  }
}

void HostEngine::scatter_grad(const ScatterProblem& problem) {
  if (problem.result || !is_mere_copy(problem)) {
    run(host::scatter_grad, problem);
  } else if (!is_stopped()) {
    host::scatter_grad(step_, problem);
  }
}

void HostEngine::sum(const ScatterProblem& problem) { run(host::sum, problem); }

void HostEngine::replay(const ScatterProblem& problem, const PlannedIndex& plan) {
  host::replay(step_.host, problem, plan);
}

bool HostEngine::needs_no_list(const ScatterProblem& problem) const {
  return !is_stopped() && unlisted_ && unlisted_->can_stand_in_for_list(problem);
}

void HostEngine::write_lists() {
  if (unlisted_) {
    // Even a dry run samples the indices.
    const bool was_dry_run = std::exchange(step_.host.is_dry_run, false);
    unlisted_->write_lists();
    step_.host.is_dry_run = was_dry_run;
    unlisted_.reset();
  }
}

void HostEngine::run(void (*const step)(const Step&, const ScatterProblem&),
                     const ScatterProblem& problem) {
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

void HostEngine::check_indices() {
  for (std::size_t number = 0; number < checks_.size(); ++number) {
    const IndexCheck& check = checks_[number];
    if (is_read_[number] && !bad_index_) {
      continue;
    }
    if (const std::optional<BadIndex> bad = first_bad_index(step_, check)) {
      note({{check.item, false}, check.extent, bad->position, bad->value});
      break;
    }
  }
  checks_.clear();
}

void HostEngine::note(const IndexError& error) {
  if (!error_ || error.origin.item < error_->origin.item) {
    error_ = error;
  }
}

}  // namespace kograd::impl::scatter::host
