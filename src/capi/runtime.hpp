/// \file
/// Runs the calls of the C interface: starts Kokkos, and finds each call a space and a Context.
#pragma once

#include <kograd/impl/entry/any_arguments.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>
#include <kograd/summation.hpp>

#include <cstdint>
#include <optional>
#include <variant>

struct kograd_scatter_plan {
  kograd::impl::PlanHandle handle;  ///< Null once Kokkos is finalised.
  std::optional<int> gpu;           ///< Empty for a plan on the CPU.
};

namespace kograd::impl::capi {

/// Where a call runs.
struct Place {
  bool is_on_gpu = false;
  std::optional<int> gpu;  ///< Empty if any GPU will do.
  void* stream = nullptr;
  std::int64_t elements = 0;  ///< In the largest tensor
};

struct ScatterRequest {
  const ScatterArguments& arguments;
  const kograd_scatter_plan* plan;  ///< May be null.
};

struct ShapeRequest {
  const IndexedShapeArguments& arguments;
  Shape& shape;
};

struct PlanRequest {
  const ScatterPlanArguments& arguments;
  kograd_scatter_plan*& plan;
};

using Request = std::variant<AnyArguments, ScatterRequest, ShapeRequest, PlanRequest>;

bool has_gpu_space();

void execute(const char* op, const Place& place, const Request& request);

void destroy_plan(kograd_scatter_plan* plan);
void release_contexts(const char* op);

Summation summation();
void set_summation(Summation summation);

int thread_count(const char* op);
void set_thread_count(const char* op, int count);

}  // namespace kograd::impl::capi
