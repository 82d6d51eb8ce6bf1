/// \file
/// The Engine for GPUs. It computes the parameters of each step, launches its kernels, and makes
/// sure that some kernel checks every index.
#pragma once

#include "core/call.hpp"
#include "scatter/engine.hpp"
#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/listing.hpp"
#include "scatter/gpu/route.hpp"
#include "scatter/gpu/setup.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace kograd::impl::scatter::gpu {

/// `Space` runs the kernels. It is `CallSpace`, except for a simulated GPU.
template <class Space, class CallSpace = Space>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Space& space, Call<CallSpace>& call, const Tuning& tuning)
      : launcher_{space},
        call_(call),
        setup_(setup_for(space, tuning,
                         [&call](const std::size_t bytes) { return call.workspace(bytes); })) {}

  void begin(std::vector<IndexCheck> checks, const bool protect) override {
    checks_ = std::move(checks);
    protect_ = protect && !call_.defers_index_errors();
    for (const IndexCheck& check : checks_) {
      errors_.push_back(errors_for(check.extent, {check.item, false}));
    }
  }

  void end() override {
    // If the call waits anyway, the search for a bad index is launched only after a kernel has
    // noticed one.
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
    const MaskParams params = mask_params({mask, 0, 0, false, {}, nullptr}, setup_);
    count_mask(launcher_, params);
    return static_cast<std::int64_t>(read_back(call_.space(), params.scan.row(params.scan.rows)));
  }

  void list(const MaskList& list) override {
    const IndexErrorSink errors = errors_for(list.count, {list.item, true});
    const ListingParams params = listing_params(list, setup_);
    copy(params.repacking.before);
    count_mask(launcher_, params.mask);
    list_mask(launcher_, params.mask, errors);
  }

  void transfer(const ScatterProblem& problem) override {
    prepare_to_write();
    gpu::transfer(launcher_, transfer_params(problem, setup_));
  }

  void gather(const ScatterProblem& problem) override {
    run(problem, direct_params(problem, DirectParams::Action::gather, setup_));
  }

  void scatter(const ScatterProblem& problem) override { route(problem); }
  void scatter_grad(const ScatterProblem& problem) override { route(problem); }

  void sum(const ScatterProblem& problem) override {
    prepare_to_write();
    gpu::sum(launcher_, problem, setup_);
    note_reading(problem);
  }

  void replay(const ScatterProblem& problem, const PlannedIndex& plan) override {
    gpu::replay(launcher_, problem, plan, setup_);
  }

  /// That holds for wide targets that are read several times and would not stay in the cache.
  bool gathers_faster_by_replay(const ScatterProblem& problem) const override {
    return has_wide_slices(problem, setup_.tuning.min_wide_slice_bytes) &&
           problem.count(Role::entry) > 2 * problem.slot_count() &&
           problem.target_count() * size_of(problem.type) > setup_.tuning.cache_bytes;
  }

 private:
  void route(const ScatterProblem& problem) {
    const RouteParams params = choose_route(problem, setup_);
    copy(params.repacking.before);
    std::visit([&](const auto& route) { this->run(problem, route); }, params.route);
    copy(params.repacking.after);
  }

  void copy(const std::vector<CopyParams>& copies) {
    for (const CopyParams& params : copies) {
      if (const auto* transposition = std::get_if<TransposeParams>(&params)) {
        transpose(launcher_, *transposition);
      } else {
        gpu::transfer(launcher_, std::get<TransferParams>(params));
      }
    }
  }

  void run(const ScatterProblem& problem, const DirectParams& params) {
    prepare_to_write();
    if (params.action != DirectParams::Action::gather && !problem.hits_only) {
      transfer(region_copy(problem));
    }
    run_direct(launcher_, params);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const AtomicAddParams& params) {
    prepare_to_write();
    if (!problem.hits_only) {
      transfer(region_copy(problem));
    }
    add_integers(launcher_, params);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const TileParams& params) {
    prepare_to_write();
    (problem.out_grad ? grad_in_tiles<Space> : scatter_in_tiles<Space>)(launcher_, problem, params);
    note_reading(problem);
  }

  void run(const ScatterProblem& problem, const PartitionParams& params) {
    make_keys(launcher_, params.keys);
    radix_sort(launcher_, params.sort);
    note_reading(problem);
    run(problem, params.tiles);
    if (params.unsort) {
      radix_sort(launcher_, params.unsort->sort);
      run_direct(launcher_, params.unsort->direct);
    }
    if (params.target_grads) {
      gather_target_grads(launcher_, problem, *params.target_grads);
    }
  }

  void run(const ScatterProblem& problem, const SegmentedReduceParams& params) {
    make_keys(launcher_, params.keys);
    radix_sort(launcher_, params.sort);
    note_reading(problem);
    prepare_to_write();
    (problem.out_grad ? grad_by_segments<Space> : scatter_by_segments<Space>)(launcher_, problem,
                                                                              params.segments);
  }

  IndexErrorSink errors_for(const std::int64_t extent, const IndexOrigin origin) {
    IndexErrorSink errors = call_.index_errors(extent);
    errors.origin = origin;
    if (setup_.guard.suspect == nullptr) {
      setup_.guard = {&errors.record->suspect, errors.raised, errors.call, protect_};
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
      check_indices(launcher_, check_params(checks_[i].index, only_if_noticed, setup_), errors_[i]);
    }
    checks_.clear();
  }

  TeamLauncher<Space> launcher_;
  Call<CallSpace>& call_;
  LaunchSetup setup_;
  std::vector<IndexCheck> checks_;  ///< Those that no kernel has been launched for yet.
  std::vector<IndexErrorSink> errors_;
  bool protect_ = false;
  bool has_read_indices_ = false;
};

}  // namespace kograd::impl::scatter::gpu
