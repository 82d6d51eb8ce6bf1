/// \file
/// The Engine of GPUs: plans each step, launches it, and sees to it that every index is checked.
#pragma once

#include "core/call.hpp"
#include "scatter/engine.hpp"
#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/listing.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/route.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace kograd::impl::gpu {

/// `Space` runs the kernels. It is `CallSpace`, except for a simulated GPU.
template <class Space, class CallSpace = Space>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Space& space, Call<CallSpace>& call, const Tuning& tuning)
      : launcher_{space},
        call_(call),
        setting_(setting_for(space, tuning,
                             [&call](const std::size_t bytes) { return call.workspace(bytes); })) {}

  void begin(std::vector<IndexCheck> checks, const bool protect) override {
    checks_ = std::move(checks);
    protect_ = protect && !call_.defers_index_errors();
    for (const IndexCheck& check : checks_) {
      errors_.push_back(errors_for(check.extent, {check.item, false}));
    }
  }

  void end() override {
    // Where the call waits anyway, the host can see that there is nothing to look for.
    const bool may_wait = has_read_indices_ && !checks_.empty() && !call_.defers_index_errors();
    if (!may_wait || call_.wait_for_index_errors()) {
      check(has_read_indices_);
    }
  }

  std::byte* staging(const std::size_t bytes) override { return call_.staging(bytes); }

  const Constants* place(const Constants& constants) override {
    static_assert(sizeof(Constants) <= Call<CallSpace>::constant_bytes);
    auto* const place = reinterpret_cast<Constants*>(call_.constants());
    place_constants(launcher_, constants, place);
    return place;
  }

  void set_dry_run(const bool is_dry_run) override { launcher_.is_dry_run = is_dry_run; }

  std::int64_t count_true(const Tensor& mask) override {
    const MaskPlan plan = plan_mask({mask, 0, 0, false, {}, nullptr}, setting_);
    count_mask(launcher_, plan);
    return static_cast<std::int64_t>(read_back(call_.space(), plan.scan.row(plan.scan.rows)));
  }

  void list(const MaskList& list) override {
    const IndexErrorSink errors = errors_for(list.count, {list.item, true});
    const ListingPlan plan = plan_listing(list, setting_);
    copy(plan.repacking.before);
    count_mask(launcher_, plan.mask);
    list_mask(launcher_, plan.mask, errors);
  }

  void transfer(const ScatterProblem& problem) override {
    prepare_to_write();
    gpu::transfer(launcher_, plan_transfer(problem, setting_));
  }

  void gather(const ScatterProblem& problem) override {
    run(problem, plan_direct(problem, DirectPlan::Action::gather, setting_));
  }

  void scatter(const ScatterProblem& problem) override { route(problem); }
  void share(const ScatterProblem& problem) override { route(problem); }

  void sum(const ScatterProblem& problem) override {
    prepare_to_write();
    gpu::sum(launcher_, problem, setting_);
    note_reading(problem);
  }

 private:
  void route(const ScatterProblem& problem) {
    const RoutePlan plan = plan_route(problem, setting_);
    copy(plan.repacking.before);
    std::visit([&](const auto& route) { this->run(problem, route); }, plan.route);
    copy(plan.repacking.after);
  }

  void copy(const std::vector<CopyPlan>& plans) {
    for (const CopyPlan& plan : plans) {
      if (const auto* transposition = std::get_if<TransposePlan>(&plan)) {
        transpose(launcher_, *transposition);
      } else {
        gpu::transfer(launcher_, std::get<TransferPlan>(plan));
      }
    }
  }

  void run(const ScatterProblem& problem, const DirectPlan& plan) {
    prepare_to_write();
    if (plan.action != DirectPlan::Action::gather && !problem.hits_only) {
      transfer(region_copy(problem));
    }
    go_directly(launcher_, plan);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const TallyPlan& plan) {
    prepare_to_write();
    if (!problem.hits_only) {
      transfer(region_copy(problem));
    }
    tally(launcher_, plan);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const TilePlan& plan) {
    prepare_to_write();
    (problem.out_grad ? share_in_tiles<Space> : scatter_in_tiles<Space>)(launcher_, problem, plan);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const PartitionPlan& plan) {
    make_keys(launcher_, plan.keys);
    sort(launcher_, plan.sort);
    note_reading(problem);
    run(problem, plan.tiles);
    if (plan.delivery) {
      sort(launcher_, plan.delivery->sort);
      go_directly(launcher_, plan.delivery->direct);
    }
    if (plan.verdicts) {
      read_verdicts(launcher_, problem, *plan.verdicts);
    }
  }

  void run(const ScatterProblem& problem, const RunsPlan& plan) {
    make_keys(launcher_, plan.keys);
    sort(launcher_, plan.sort);
    note_reading(problem);
    prepare_to_write();
    (problem.out_grad ? share_in_runs<Space> : scatter_in_runs<Space>)(launcher_, problem,
                                                                       plan.runs);
  }

  IndexErrorSink errors_for(const std::int64_t extent, const IndexOrigin origin) {
    IndexErrorSink errors = call_.index_errors(extent);
    errors.origin = origin;
    if (setting_.guard.suspect == nullptr) {
      setting_.guard = {&errors.record->suspect, errors.raised, errors.call, protect_};
    }
    return errors;
  }

  /// A kernel that reads all indices notices a bad one, which spares a pass over them.
  void note_reading(const ScatterProblem& problem) {
    if (launcher_.is_dry_run) {
      return;
    }
    const auto is_read = [&](const IndexCheck& check) {
      return std::any_of(problem.indices, problem.indices + problem.index_count,
                         [&](const Index& index) {
                           return index.data == check.index.data && index.extent == check.extent;
                         });
    };
    has_read_indices_ = has_read_indices_ || std::all_of(checks_.begin(), checks_.end(), is_read);
  }

  void prepare_to_write() {
    if (protect_ && !has_read_indices_ && !launcher_.is_dry_run) {
      check(false);
    }
  }

  void check(const bool only_if_noticed) {
    for (std::size_t i = 0; i < checks_.size(); ++i) {
      check_indices(launcher_, plan_check(checks_[i].index, only_if_noticed, setting_), errors_[i]);
    }
    checks_.clear();
  }

  TeamLauncher<Space> launcher_;
  Call<CallSpace>& call_;
  Setting setting_;
  std::vector<IndexCheck> checks_;  ///< Those that no kernel has been launched for yet.
  std::vector<IndexErrorSink> errors_;
  bool protect_ = false;
  bool has_read_indices_ = false;
};

}  // namespace kograd::impl::gpu
