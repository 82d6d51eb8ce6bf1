/// \file
/// Runs an operator with a plan: the usual composition, on an Engine that finds no duplicates.
#include "core/axes.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/argument_check.hpp"
#include "scatter/compose.hpp"
#include "scatter/plan/planned_index.hpp"

#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace kograd::impl::planned {
namespace {

/// Replays the steps in which points meet, and leaves the others to the backend's own Engine.
class PlannedEngine final : public Engine {
 public:
  PlannedEngine(Engine& engine, Kernels& kernels, const PlannedIndex& plan)
      : engine_(engine), kernels_(kernels), plan_(plan) {}

  void begin(std::vector<IndexCheck> /*checks*/, bool /*protect*/) override {
    engine_.begin({}, false);
  }
  void end() override { engine_.end(); }

  std::byte* staging(const std::size_t bytes) override { return engine_.staging(bytes); }
  const Constants* place(const Constants& constants) override { return engine_.place(constants); }
  void set_dry_run(const bool is_dry_run) override {
    engine_.set_dry_run(is_dry_run);
    kernels_.set_dry_run(is_dry_run);
  }
  std::int64_t count_true(const Tensor& mask) override { return engine_.count_true(mask); }
  void list(const MaskList& list) override { engine_.list(list); }
  void transfer(const ScatterProblem& problem) override { engine_.transfer(problem); }

  void scatter(const ScatterProblem& problem) override { kernels_.replay(problem, plan_); }
  void share(const ScatterProblem& problem) override { kernels_.replay(problem, plan_); }

  void gather(const ScatterProblem& problem) override {
    if (!kernels_.gathers_by_target(problem)) {
      engine_.gather(problem);
      return;
    }
    ScatterProblem shared = problem;
    shared.out_grad = problem.x;
    shared.reduce = Reduce::add;
    share(shared);
  }

  /// Each backend groups these sums in its own way, which only the portable sum does not show.
  void sum(const ScatterProblem& problem) override {
    ScatterProblem portable = problem;
    portable.summation = Summation::portable;
    engine_.sum(portable);
  }

 private:
  Engine& engine_;
  Kernels& kernels_;
  const PlannedIndex& plan_;
};

/// The argument of an operator that has the shape of `x`.
NamedTensor like_x(const PutAlongAxisArguments& call) { return {"x", &call.x}; }
NamedTensor like_x(const PutAlongAxisGradArguments& call) { return {"out_grad", &call.out_grad}; }
NamedTensor like_x(const TakeAlongAxisArguments& call) { return {"x", &call.x}; }
NamedTensor like_x(const TakeAlongAxisGradArguments& call) {
  return {"x_grad", tensor_of(call.x_grad)};
}

template <class Arguments, class = void>
constexpr bool is_along_axis = false;
template <class Arguments>
constexpr bool is_along_axis<Arguments, std::void_t<decltype(Arguments::axis)>> = true;

void check_fit(const char* op, const NamedTensor x, const std::int64_t axis,
               const PlanHandle& plan) {
  if (!plan) {
    refuse(op, "the plan was not built from an index, or was moved from");
  }
  check_same_shape(op, x, "the x of the plan", plan->x);
  if (wrap_axis(op, axis, plan->x) != plan->axis) {
    refuse(op, "axis is " + std::to_string(axis) + ", but the plan is for axis " +
                   std::to_string(plan->axis));
  }
}

}  // namespace

void compose_with_plan(Engine& engine, Kernels& kernels, ScatterArguments arguments,
                       const PlanHandle& plan, const Summation summation) {
  std::visit(
      [&](auto& call) {
        if constexpr (is_along_axis<std::decay_t<decltype(call)>>) {
          check_fit(call.op, like_x(call), call.axis, plan);
          call.index = plan->index;
        } else {
          refuse(call.op, "a plan cannot stand in for a key");
        }
      },
      arguments);
  PlannedEngine planned(engine, kernels, *plan);
  compose(planned, arguments, summation);
}

}  // namespace kograd::impl::planned
