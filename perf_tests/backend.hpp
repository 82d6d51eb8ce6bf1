/// \file
/// An execution space behind an interface, so that one file alone includes Kokkos.
#pragma once

#include "data.hpp"

#include <kograd/impl/entry/any_arguments.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>
#include <kograd/summation.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace kograd::perf {

using Call = std::function<void()>;

/// All work is queued on one Context, and only `fence` promises to wait for it.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual bool is_gpu() const = 0;
  virtual int concurrency() const = 0;

  /// Not initialised. It must be freed before Kokkos is finalised.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes) const = 0;

  virtual void generate(const Generator& generator) const = 0;
  virtual void copy(void* to, const void* from, std::int64_t bytes) const = 0;
  virtual void launch_nothing() const = 0;
  virtual void run(const impl::AnyArguments& arguments) const = 0;
  virtual impl::PlanHandle make_plan(const impl::ScatterPlanArguments& arguments) const = 0;
  virtual void run(const impl::ScatterArguments& arguments, const impl::PlanHandle& plan) const = 0;
  virtual void fence() const = 0;

  template <class Arguments>
  Call bind(const Arguments& arguments) const {
    return [this, arguments] { run(&arguments); };
  }

  virtual void set_summation(Summation summation) const = 0;
  virtual std::size_t workspace_bytes() const = 0;
  virtual void release_workspace() const = 0;
};

using Backends = std::vector<std::unique_ptr<Backend>>;

/// Runs `body` with one backend for each compiled space, while Kokkos is initialised.
void with_backends(int& argc, char** argv, const std::function<void(const Backends&)>& body);

/// Such as "4.6.1".
std::string kokkos_version();

}  // namespace kograd::perf
