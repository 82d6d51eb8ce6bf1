/// \file
/// Hands each kind of Request to its entry of the compiled library.
#pragma once

#include "capi/runtime.hpp"

#include <kograd/kograd.hpp>

#include <utility>
#include <variant>

namespace kograd::impl::capi {

template <class Space>
struct Dispatch {
  const Context<Space>& context;

  void operator()(const AnyArguments& any) const {
    std::visit([this](const auto* arguments) { run(context, *arguments); }, any);
  }

  void operator()(const ScatterRequest& request) const {
    context.set_summation(summation());
    if (request.plan != nullptr) {
      run(context, request.arguments, request.plan->handle);
    } else {
      run(context, request.arguments);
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
