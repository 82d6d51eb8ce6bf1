/// \file
/// Hands each kind of Request to its entry of the compiled library.
#pragma once

#include "capi/runtime.hpp"

#include <kograd/impl/entry/kron_apply_front_end.hpp>
#include <kograd/impl/entry/kron_front_end.hpp>
#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>
#include <kograd/impl/entry/scatter_front_end.hpp>

#include <utility>

namespace kograd::impl::capi {

template <class Space>
struct Dispatch {
  const Context<Space>& context;

  void operator()(const MedianArguments* call) const { run_median(context, *call); }
  void operator()(const MedianGradArguments* call) const { run_median_grad(context, *call); }
  void operator()(const QuantileArguments* call) const { run_quantile(context, *call); }
  void operator()(const QuantileGradArguments* call) const { run_quantile_grad(context, *call); }
  void operator()(const KthValueArguments* call) const { run_kth_value(context, *call); }
  void operator()(const KthValueGradArguments* call) const { run_kth_value_grad(context, *call); }
  void operator()(const KronArguments* call) const { run_kron(context, *call); }
  void operator()(const KronGradArguments* call) const { run_kron_grad(context, *call); }
  void operator()(const KronApplyArguments* call) const { run_kron_apply(context, *call); }
  void operator()(const KronApplyGradArguments* call) const { run_kron_apply_grad(context, *call); }

  void operator()(const ScatterRequest& request) const {
    context.set_summation(summation());
    if (request.plan != nullptr) {
      run_planned_scatter(context, request.arguments, request.plan->handle);
    } else {
      run_scatter(context, request.arguments);
    }
  }

  void operator()(const ShapeRequest& request) const {
    request.shape = run_indexed_shape(context, request.arguments);
  }

  void operator()(const PlanRequest& request) const {
    PlanHandle handle = make_scatter_plan(context, request.arguments);
    request.plan = new kograd_scatter_plan{std::move(handle), {}};
  }
};

}  // namespace kograd::impl::capi
