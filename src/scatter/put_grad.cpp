#include "scatter/put_grad.hpp"

#include "core/tensor.hpp"
#include "core/workspace_layout.hpp"
#include "scatter/put_and_take.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl {
namespace {

using Store = Gradient::Store;

/// How `value_grad` comes about.
enum class ValueRoute : std::uint8_t {
  skip,
  read,           ///< Each point takes all of `out_grad` at its target, into an element of its own.
  sum,            ///< The same, summed over the uses of an element.
  sum_winners,    ///< The same, but of the points that a byte for each slice marks as winners.
  share,          ///< Each point's share goes to an element of its own.
  share_and_sum,  ///< The shares go to a temporary, which is summed.
};

/// What `x_grad` gets at a target that is hit. All other targets get `out_grad`.
enum class HitRule : std::uint8_t { all, nothing, share };

ValueRoute choose_route(const Selection& selection, const PutGrad& grad) {
  if (grad.value_grad.store == Store::skip || selection.is_empty()) {
    return ValueRoute::skip;
  }
  const bool is_summed =
      selection.is_filtered() || selection.is_stretched(grad.value_grad_at_points);
  const bool assigns = grad.reduce == Reduce::assign;
  if (grad.reduce == Reduce::add || (assigns && selection.is_unique())) {
    if (is_summed) {
      return ValueRoute::sum;
    }
    // A gather cannot add.
    const bool adds_by_index = grad.value_grad.store == Store::add && selection.has_index();
    return adds_by_index ? ValueRoute::share : ValueRoute::read;
  }
  if (is_summed) {
    return assigns ? ValueRoute::sum_winners : ValueRoute::share_and_sum;
  }
  return ValueRoute::share;
}

HitRule choose_rule(const PutGrad& grad) {
  if (grad.reduce == Reduce::assign || !grad.include_self) {
    return HitRule::nothing;
  }
  return grad.reduce == Reduce::add ? HitRule::all : HitRule::share;
}

/// The shares of 16-bit floats are summed before they are rounded.
DType type_of_shares(const DType type) {
  return type == DType::f16 || type == DType::bf16 ? DType::f32 : type;
}

/// What is decided before the first step.
struct Plan {
  Plan(const Selection& selection, const PutGrad& grad)
      : route(choose_route(selection, grad)),
        rule(selection.is_empty() ? HitRule::all : choose_rule(grad)),
        adds(grad.x_grad.store == Store::add),
        in_place(grad.x_grad.store == Store::overwrite &&
                 is_same_tensor(grad.out_grad, grad.x_grad.tensor)),
        hits_only(in_place || !selection.is_dense_cover()) {
    const DType type = grad.out_grad.type;
    if (route == ValueRoute::sum_winners) {
      for_value = layout.add<std::byte>(selection.point_count() / selection.slice_size());
    } else if (route == ValueRoute::share_and_sum) {
      for_value = layout.add<std::byte>(selection.point_count() * size_of(type_of_shares(type)));
    }
    if (adds && hits_only && rule != HitRule::all) {
      saved = layout.add<std::byte>(selection.point_count() * size_of(type));
    }
  }

  ValueRoute route;
  HitRule rule;
  bool adds;  ///< This and the next two are about `x_grad`.
  bool in_place;
  bool hits_only;

  WorkspaceLayout layout;
  Placed<std::byte> for_value{};
  Placed<std::byte> saved{};
};

/// `value_grad` comes before `x_grad`, or in the same step, as that may overwrite `out_grad`.
class Backward {
 public:
  Backward(Steps& steps, const PutGrad& grad, const Plan& plan)
      : steps_(steps),
        selection_(steps.selection()),
        grad_(grad),
        plan_(plan),
        type_(grad.out_grad.type) {}

  void run() {
    if (grad_.value_grad.store == Store::overwrite) {
      clear_unused_values();
    }
    if (grad_.x_grad.store != Store::skip) {
      start_x_grad();
    }
    write_value_grad();
    if (x_grad_is_due_) {
      finish_x_grad();
    }
  }

 private:
  void clear(const Tensor& tensor) { steps_.copy(steps_.zeros(type_, tensor.shape), tensor); }

  /// Peels the excess off one axis after the other.
  void clear_unused_values() {
    Tensor rest = grad_.value_grad.tensor;
    if (selection_.is_empty()) {
      clear(rest);
      return;
    }
    const int padding = selection_.shape().rank - rest.shape.rank;
    for (int axis = std::max(-padding, 0); axis < rest.shape.rank; ++axis) {
      const std::int64_t used = selection_.shape().extents[padding + axis];
      if (rest.shape.extents[axis] > used) {
        Tensor excess = rest;
        excess.data =
            static_cast<std::byte*>(rest.data) + used * rest.strides[axis] * size_of(type_);
        excess.shape.extents[axis] -= used;
        clear(excess);
        rest.shape.extents[axis] = used;
      }
    }
  }

  /// Gives `x_grad` all that no step at the targets will.
  void start_x_grad() {
    const Tensor& x_grad = grad_.x_grad.tensor;
    if (plan_.rule == HitRule::all) {
      if (!plan_.in_place) {
        steps_.copy(grad_.out_grad, x_grad, plan_.adds);
      }
      return;
    }
    if (plan_.hits_only && plan_.adds) {
      add_where_not_hit();
    } else if (plan_.hits_only && !plan_.in_place) {
      steps_.copy(grad_.out_grad, x_grad);
    }
    const bool hits_every_target = !selection_.has_index() && !selection_.is_filtered();
    const bool adds_nothing =
        plan_.adds && plan_.rule == HitRule::nothing && (plan_.hits_only || hits_every_target);
    x_grad_is_due_ = !adds_nothing;
  }

  /// Adds everywhere and restores what is hit, which needs no map of the size of `x`.
  void add_where_not_hit() {
    const Tensor& x_grad = grad_.x_grad.tensor;
    const Operand saved = temporary(plan_.saved, type_);
    read_targets(steps_, x_grad, saved);
    steps_.copy(grad_.out_grad, x_grad, true);

    ScatterProblem problem = selection_.problem(type_);
    problem.out = selection_.at_targets(x_grad);
    if (selection_.has_index() || selection_.is_filtered()) {
      problem.x = problem.out;
      problem.value = saved;
      problem.hits_only = true;
      problem.is_conflict_free = true;
    } else {
      problem.x = saved;
    }
    selection_.has_index() ? steps_.scatter(problem) : steps_.transfer(problem);
  }

  void write_value_grad() {
    if (plan_.route == ValueRoute::read) {
      read_targets(steps_, grad_.out_grad, value_grad());
    } else if (plan_.route == ValueRoute::sum) {
      sum_out_grad({});
    } else if (plan_.route == ValueRoute::sum_winners) {
      sum_out_grad(mark_winners());
    } else if (plan_.route == ValueRoute::share) {
      share(value_grad());
    } else if (plan_.route == ValueRoute::share_and_sum) {
      const Operand shares = temporary(plan_.for_value, type_of_shares(type_));
      share(shares);
      sum_shares(shares);
    }
  }

  void finish_x_grad() {
    if (plan_.rule == HitRule::share || (plan_.adds && selection_.has_index())) {
      share({});
      return;
    }
    const Operand zeros{steps_.zeros(type_).data, type_};
    const Tensor& x_grad = grad_.x_grad.tensor;
    if (plan_.adds) {
      ScatterProblem problem = selection_.problem(type_);
      problem.x = selection_.at_targets(grad_.out_grad);
      problem.value = zeros;
      include_x_grad(problem);
      steps_.transfer(problem);
    } else {
      write_targets(steps_, plan_.hits_only ? x_grad : grad_.out_grad, zeros, x_grad,
                    Reduce::assign);
    }
  }

  /// Has the step write what is still due of `x_grad`.
  void include_x_grad(ScatterProblem& problem) {
    if (x_grad_is_due_) {
      problem.out = selection_.at_targets(grad_.x_grad.tensor);
      problem.out.add = plan_.adds;
      problem.hits_only = plan_.hits_only;
      x_grad_is_due_ = false;
    }
  }

  void share(const Operand& result) {
    ScatterProblem problem = selection_.problem(type_);
    problem.out_grad = selection_.at_targets(grad_.out_grad);
    problem.result = result;
    include_x_grad(problem);
    // An `x` that takes nothing where it is hit has the gradient that it has under assign.
    problem.reduce = !result && plan_.rule == HitRule::nothing ? Reduce::assign : grad_.reduce;
    problem.include_self = grad_.include_self;
    if (reads_operands(problem.reduce)) {
      problem.x = selection_.at_targets(
          grad_.x != nullptr ? *grad_.x : steps_.zeros(type_, grad_.out_grad.shape));
      problem.value = steps_.value(type_);
    }
    steps_.share(problem);
  }

  /// The winners are those that take a share of a gradient of ones.
  Operand mark_winners() {
    Operand winners = temporary(plan_.for_value, DType::i8, false);
    ScatterProblem problem = selection_.problem(DType::i8);
    for (int axis = 0; axis < problem.shape.rank; ++axis) {
      if (problem.roles[axis] == Role::slice) {
        problem.shape.extents[axis] = 1;
      }
    }
    problem.out_grad = steps_.one(DType::i8);
    problem.result = winners;
    steps_.share(problem);
    winners.type = DType::boolean;
    return winners;
  }

  void sum_out_grad(const Operand& winners) {
    ScatterProblem problem = selection_.problem(type_);
    problem.x = selection_.at_targets(grad_.out_grad);
    problem.result = value_grad();
    if (winners) {
      problem.mask = winners;
    } else if (selection_.is_filtered()) {
      include_x_grad(problem);
    }
    steps_.sum(problem);
  }

  void sum_shares(const Operand& shares) {
    ScatterProblem problem;
    problem.shape = selection_.problem(type_).shape;
    std::fill_n(problem.roles, problem.shape.rank, Role::slice);
    problem.type = type_;
    problem.x = shares;
    problem.result = value_grad();
    steps_.sum(problem);
  }

  Operand value_grad() const {
    Operand operand = selection_.at_points(grad_.value_grad_at_points);
    operand.add = grad_.value_grad.store == Store::add;
    return operand;
  }

  Operand temporary(const Placed<std::byte> placed, const DType type,
                    const bool with_slices = true) const {
    return selection_.packed(placed.in(steps_.temporaries()), type, grad_.out_grad, with_slices);
  }

  Steps& steps_;
  const Selection& selection_;
  const PutGrad& grad_;
  const Plan& plan_;
  DType type_;
  bool x_grad_is_due_ = false;
};

}  // namespace

bool put_grad(Engine& engine, const Summation summation, Selection& selection,
              const PutGrad& arguments) {
  const Plan plan(selection, arguments);
  const bool protect = plan.in_place || plan.adds || arguments.value_grad.store == Store::add;
  Steps steps(engine, summation, selection, protect, arguments.value, plan.layout.bytes());
  if (protect) {
    // A lack of memory must throw before a tensor that has to survive it has changed.
    Steps copy = steps;  // So that `steps` still places the constants.
    engine.set_dry_run(true);
    Backward(copy, arguments, plan).run();
    engine.set_dry_run(false);
  }
  Backward(steps, arguments, plan).run();
  return steps.finish();
}

}  // namespace kograd::impl
