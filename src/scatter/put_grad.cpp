#include "scatter/put_grad.hpp"

#include "core/tensor.hpp"
#include "primitives/workspace_layout.hpp"
#include "scatter/put_and_take.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl::scatter {
namespace {

using Store = Gradient::Store;

/// The ways in which `value_grad` is computed.
enum class ValueRoute : std::uint8_t {
  skip,
  read,          ///< Each point gathers `out_grad` at its target, into an element of its own.
  sum,           ///< The gathered gradients are summed over the uses of a broadcast element.
  sum_winners,   ///< They are summed only over the points that win their assignment.
  scatter_grad,  ///< `scatter_grad` writes each point's gradient to an element of its own.
  scatter_grad_and_sum,  ///< `scatter_grad` writes to a temporary, which is then summed.
};

/// What `x_grad` gets at a target that is hit. All other targets get `out_grad`.
enum class HitRule : std::uint8_t { all, nothing, share };

ValueRoute choose_route(const IndexMap& index_map, const PutGrad& grad) {
  if (grad.value_grad.store == Store::skip || index_map.is_empty()) {
    return ValueRoute::skip;
  }
  const bool is_summed =
      index_map.is_filtered() || index_map.is_stretched(grad.value_grad_at_points);
  const bool assigns = grad.reduce == Reduce::assign;
  if (grad.reduce == Reduce::add || (assigns && index_map.is_unique())) {
    if (is_summed) {
      return ValueRoute::sum;
    }
    // A gather cannot add.
    const bool adds_by_index = grad.value_grad.store == Store::add && index_map.has_index();
    return adds_by_index ? ValueRoute::scatter_grad : ValueRoute::read;
  }
  if (is_summed) {
    return assigns ? ValueRoute::sum_winners : ValueRoute::scatter_grad_and_sum;
  }
  return ValueRoute::scatter_grad;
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

/// The choices that are made before the first step.
struct Strategy {
  Strategy(const IndexMap& index_map, const PutGrad& grad)
      : route(choose_route(index_map, grad)),
        rule(index_map.is_empty() ? HitRule::all : choose_rule(grad)),
        adds(grad.x_grad.store == Store::add),
        in_place(grad.x_grad.store == Store::overwrite &&
                 is_same_tensor(grad.out_grad, grad.x_grad.tensor)),
        hits_only(in_place || !index_map.is_dense_cover()) {
    const DType type = grad.out_grad.type;
    if (route == ValueRoute::sum_winners) {
      for_value = layout.add<std::byte>(index_map.point_count() / index_map.slice_size());
    } else if (route == ValueRoute::scatter_grad_and_sum) {
      for_value = layout.add<std::byte>(index_map.point_count() * size_of(type_of_shares(type)));
    }
    if (adds && hits_only && rule != HitRule::all) {
      saved = layout.add<std::byte>(index_map.point_count() * size_of(type));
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

/// Runs the steps of the gradient. `value_grad` is written before `x_grad` or in the same step,
/// because `x_grad` may overwrite `out_grad`.
class Backward {
 public:
  Backward(Steps& steps, const PutGrad& grad, const Strategy& strategy)
      : steps_(steps),
        index_map_(steps.index_map()),
        grad_(grad),
        strategy_(strategy),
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

  /// Zeroes the part of `value_grad` that lies beyond the selection, one axis after the other.
  void clear_unused_values() {
    Tensor rest = grad_.value_grad.tensor;
    if (index_map_.is_empty()) {
      clear(rest);
      return;
    }
    const int padding = index_map_.shape().rank - rest.shape.rank;
    for (int axis = std::max(-padding, 0); axis < rest.shape.rank; ++axis) {
      const std::int64_t used = index_map_.shape().extents[padding + axis];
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

  /// Writes the part of `x_grad` that no later step will write.
  void start_x_grad() {
    const Tensor& x_grad = grad_.x_grad.tensor;
    if (strategy_.rule == HitRule::all) {
      if (!strategy_.in_place) {
        steps_.copy(grad_.out_grad, x_grad, strategy_.adds);
      }
      return;
    }
    if (strategy_.hits_only && strategy_.adds) {
      add_where_not_hit();
    } else if (strategy_.hits_only && !strategy_.in_place) {
      steps_.copy(grad_.out_grad, x_grad);
    }
    const bool hits_every_target = !index_map_.has_index() && !index_map_.is_filtered();
    const bool adds_nothing = strategy_.adds && strategy_.rule == HitRule::nothing &&
                              (strategy_.hits_only || hits_every_target);
    x_grad_is_due_ = !adds_nothing;
  }

  /// Adds everywhere and restores what is hit, which needs no map of the size of `x`.
  void add_where_not_hit() {
    const Tensor& x_grad = grad_.x_grad.tensor;
    const Operand saved = temporary(strategy_.saved, type_);
    read_targets(steps_, x_grad, saved);
    steps_.copy(grad_.out_grad, x_grad, true);

    ScatterProblem problem = index_map_.problem(type_);
    problem.out = index_map_.at_targets(x_grad);
    if (index_map_.has_index() || index_map_.is_filtered()) {
      problem.x = problem.out;
      problem.value = saved;
      problem.hits_only = true;
      problem.is_conflict_free = true;
    } else {
      problem.x = saved;
    }
    index_map_.has_index() ? steps_.scatter(problem) : steps_.transfer(problem);
  }

  void write_value_grad() {
    if (strategy_.route == ValueRoute::read) {
      read_targets(steps_, grad_.out_grad, value_grad());
    } else if (strategy_.route == ValueRoute::sum) {
      sum_out_grad({});
    } else if (strategy_.route == ValueRoute::sum_winners) {
      sum_out_grad(mark_winners());
    } else if (strategy_.route == ValueRoute::scatter_grad) {
      scatter_grad(value_grad());
    } else if (strategy_.route == ValueRoute::scatter_grad_and_sum) {
      const Operand shares = temporary(strategy_.for_value, type_of_shares(type_));
      scatter_grad(shares);
      sum_shares(shares);
    }
  }

  void finish_x_grad() {
    if (strategy_.rule == HitRule::share || (strategy_.adds && index_map_.has_index())) {
      scatter_grad({});
      return;
    }
    const Operand zeros{steps_.zeros(type_).data, type_};
    const Tensor& x_grad = grad_.x_grad.tensor;
    if (strategy_.adds) {
      ScatterProblem problem = index_map_.problem(type_);
      problem.x = index_map_.at_targets(grad_.out_grad);
      problem.value = zeros;
      include_x_grad(problem);
      steps_.transfer(problem);
    } else {
      write_targets(steps_, strategy_.hits_only ? x_grad : grad_.out_grad, zeros, x_grad,
                    Reduce::assign);
    }
  }

  /// Has the step write what is still due of `x_grad`.
  void include_x_grad(ScatterProblem& problem) {
    if (x_grad_is_due_) {
      problem.out = index_map_.at_targets(grad_.x_grad.tensor);
      problem.out.add = strategy_.adds;
      problem.hits_only = strategy_.hits_only;
      x_grad_is_due_ = false;
    }
  }

  void scatter_grad(const Operand& result) {
    ScatterProblem problem = index_map_.problem(type_);
    problem.out_grad = index_map_.at_targets(grad_.out_grad);
    problem.result = result;
    include_x_grad(problem);
    // An `x` that takes nothing where it is hit has the gradient that it has under assign.
    problem.reduce = !result && strategy_.rule == HitRule::nothing ? Reduce::assign : grad_.reduce;
    problem.include_self = grad_.include_self;
    if (reads_operands(problem.reduce)) {
      problem.x = index_map_.at_targets(
          grad_.x != nullptr ? *grad_.x : steps_.zeros(type_, grad_.out_grad.shape));
      problem.value = steps_.value(type_);
    }
    steps_.scatter(problem);
  }

  /// Marks the last point of each target, as the one that gets a gradient of 1 under assign.
  Operand mark_winners() {
    Operand winners = temporary(strategy_.for_value, DType::i8, false);
    ScatterProblem problem = index_map_.problem(DType::i8);
    for (int axis = 0; axis < problem.shape.rank; ++axis) {
      if (problem.roles[axis] == Role::slice) {
        problem.shape.extents[axis] = 1;
      }
    }
    problem.out_grad = steps_.one(DType::i8);
    problem.result = winners;
    steps_.scatter(problem);
    winners.type = DType::boolean;
    return winners;
  }

  void sum_out_grad(const Operand& winners) {
    ScatterProblem problem = index_map_.problem(type_);
    problem.x = index_map_.at_targets(grad_.out_grad);
    problem.result = value_grad();
    if (winners) {
      problem.mask = winners;
    } else if (index_map_.is_filtered()) {
      include_x_grad(problem);
    }
    steps_.sum(problem);
  }

  void sum_shares(const Operand& shares) {
    ScatterProblem problem;
    problem.shape = index_map_.problem(type_).shape;
    std::fill_n(problem.roles, problem.shape.rank, Role::slice);
    problem.type = type_;
    problem.x = shares;
    problem.result = value_grad();
    steps_.sum(problem);
  }

  Operand value_grad() const {
    Operand operand = index_map_.at_points(grad_.value_grad_at_points);
    operand.add = grad_.value_grad.store == Store::add;
    return operand;
  }

  Operand temporary(const Placed<std::byte> placed, const DType type,
                    const bool with_slices = true) const {
    return index_map_.packed(placed.in(steps_.temporaries()), type, grad_.out_grad, with_slices);
  }

  Steps& steps_;
  const IndexMap& index_map_;
  const PutGrad& grad_;
  const Strategy& strategy_;
  DType type_;
  bool x_grad_is_due_ = false;
};

}  // namespace

bool put_grad(Engine& engine, const Summation summation, IndexMap& index_map,
              const PutGrad& arguments) {
  const Strategy strategy(index_map, arguments);
  const bool protect =
      strategy.in_place || strategy.adds || arguments.value_grad.store == Store::add;
  Steps steps(engine, summation, index_map, protect, arguments.value, strategy.layout.bytes());
  if (protect) {
    // A lack of memory must throw before a tensor that has to survive it has changed.
    Steps copy = steps;  // So that `steps` still places the constants.
    engine.set_dry_run(true);
    Backward(copy, arguments, strategy).run();
    engine.set_dry_run(false);
  }
  Backward(steps, arguments, strategy).run();
  return steps.finish();
}

}  // namespace kograd::impl::scatter
