/// \file
/// Calls any operator on the space under test, for tests that include no Kokkos header.
#pragma once

#include <kograd/impl/entry/kron_apply_arguments.hpp>
#include <kograd/impl/entry/kron_arguments.hpp>
#include <kograd/impl/entry/quantile_arguments.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>
#include <kograd/summation.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

namespace kograd::test {

struct PlannedArguments {
  impl::ScatterArguments arguments;
  impl::PlanHandle plan;
};

struct SparseTensors {
  impl::Tensor row_map;  ///< i64
  impl::Tensor columns;  ///< i32
  impl::Tensor values;   ///< f32
  int column_count;
};

struct SparseKronArguments {
  SparseTensors a;
  SparseTensors b;
};

struct SparseKronGradArguments {
  SparseKronArguments factors;
  impl::Tensor out_grad;
  impl::Tensor a_grad;  ///< It is added to.
  impl::Tensor b_grad;
};

/// It is compiled with its caller, and so only for one space, in a build with Kokkos Kernels.
bool can_call_sparse_kron();

using AnyArguments =
    std::variant<impl::MedianArguments, impl::MedianGradArguments, impl::QuantileArguments,
                 impl::QuantileGradArguments, impl::KthValueArguments, impl::KthValueGradArguments,
                 impl::ScatterArguments, impl::IndexedShapeArguments, impl::ScatterPlanArguments,
                 PlannedArguments, impl::KronArguments, impl::KronGradArguments,
                 impl::KronApplyArguments, impl::KronApplyGradArguments, SparseKronArguments,
                 SparseKronGradArguments>;

/// What an operator returns, if anything.
struct Returned {
  impl::Shape shape{};
  impl::PlanHandle plan{};
  std::vector<impl::Tensor> arrays{};   ///< The row map, columns and values of a sparse matrix.
  std::shared_ptr<const void> owner{};  ///< Of the arrays.
};

/// The first argument of a call.
class Caller {
 public:
  enum class Handle : std::uint8_t { bare, context };

  /// A `fresh` instance has its own stream on a GPU. Kokkos 3 has only the default one.
  enum class Instance : std::uint8_t { by_default, fresh };

  explicit Caller(Handle handle = Handle::context, Instance instance = Instance::by_default);

  /// Does not wait for the kernels.
  Returned operator()(const AnyArguments& arguments) const;

  /// On CUDA, captures the call in a graph, and returns what launches that. Elsewhere it returns
  /// what makes the call. \pre The instance is fresh, as CUDA cannot capture its default stream.
  std::function<void()> record(const AnyArguments& arguments) const;

  /// Those of Context.
  void defer_index_errors(bool defer = true) const;
  void set_summation(Summation summation) const;
  void check() const;
  void release_workspace() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace kograd::test
