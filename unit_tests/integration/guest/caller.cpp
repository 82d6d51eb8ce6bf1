#include "integration/guest/caller.hpp"

#include "support/test_space.hpp"

#include <kograd/kograd.hpp>

#ifdef KOGRAD_TEST_CALLS_SPARSE_KRON
#include <kograd/sparse_kron.hpp>
#endif

#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace kograd::test {
namespace {

using namespace impl;
using TestContext = Context<TestSpace>;

TestSpace make_instance([[maybe_unused]] const Caller::Instance instance) {
#if KOKKOS_VERSION >= 40000
  if (instance == Caller::Instance::fresh) {
    return Kokkos::Experimental::partition_space(TestSpace(), 1).front();
  }
#endif
  return {};
}

#ifdef KOGRAD_TEST_CALLS_SPARSE_KRON

using Device = Kokkos::Device<TestSpace, TestMemorySpace>;
using Matrix = KokkosSparse::CrsMatrix<float, int, Device, void, std::int64_t>;

template <class View = Matrix::values_type>
View view_of(const Tensor& tensor) {
  return View(static_cast<typename View::value_type*>(tensor.data), tensor.shape.extents[0]);
}

Matrix matrix_of(const SparseTensors& tensors) {
  return {"test",
          static_cast<int>(tensors.row_map.shape.extents[0] - 1),
          tensors.column_count,
          tensors.values.shape.extents[0],
          view_of(tensors.values),
          view_of<Matrix::row_map_type>(tensors.row_map),
          view_of<Matrix::index_type>(tensors.columns)};
}

Returned call_sparse(const TestContext& context, const SparseKronArguments& call) {
  const auto product =
      std::make_shared<Matrix>(sparse_kron(context, matrix_of(call.a), matrix_of(call.b)));
  return {{},
          {},
          {impl::erase(product->graph.row_map), impl::erase(product->graph.entries),
           impl::erase(product->values)},
          product};
}

Returned call_sparse(const TestContext& context, const SparseKronGradArguments& call) {
  sparse_kron_grad(context, matrix_of(call.factors.a), matrix_of(call.factors.b),
                   view_of(call.out_grad), add_to(view_of(call.a_grad)), view_of(call.b_grad));
  return {};
}

#else

template <class Arguments>
Returned call_sparse(const TestContext& /*context*/, const Arguments& /*call*/) {
  throw std::runtime_error("this executable has no sparse_kron");
}

#endif

struct Dispatch {
  const TestContext& context;
  Returned& returned;

  template <class Arguments>
  void operator()(const Arguments& call) const {
    impl::run(context, call);
  }
  void operator()(const SparseKronArguments& call) const { returned = call_sparse(context, call); }
  void operator()(const SparseKronGradArguments& call) const { call_sparse(context, call); }

  void operator()(const PlannedArguments& call) const { run(context, call.arguments, call.plan); }
  void operator()(const IndexedShapeArguments& call) const {
    returned.shape = run_indexed_shape(context, call);
  }
  void operator()(const ScatterPlanArguments& call) const {
    returned.plan = make_scatter_plan(context, call);
  }
};

template <class Space>
std::function<void()> capture(const Space& /*space*/, const std::function<void()>& call) {
  return call;
}

#ifdef KOKKOS_ENABLE_CUDA
void require_success(const cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA says: ") + cudaGetErrorString(error));
  }
}

/// In the strictest mode, in which a wait or an allocation anywhere in the process is an error.
[[maybe_unused]] std::function<void()> capture(const Kokkos::Cuda& space,
                                               const std::function<void()>& call) {
  require_success(cudaStreamBeginCapture(space.cuda_stream(), cudaStreamCaptureModeGlobal));
  call();
  cudaGraph_t graph = nullptr;
  require_success(cudaStreamEndCapture(space.cuda_stream(), &graph));
  cudaGraphExec_t instantiated = nullptr;
  require_success(cudaGraphInstantiateWithFlags(&instantiated, graph, 0));
  require_success(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner(instantiated, cudaGraphExecDestroy);
  return [space, owner] { require_success(cudaGraphLaunch(owner.get(), space.cuda_stream())); };
}
#endif

}  // namespace

bool can_call_sparse_kron() {
#ifdef KOGRAD_TEST_CALLS_SPARSE_KRON
  return true;
#else
  return false;
#endif
}

struct Caller::State {
  TestSpace space;
  std::optional<TestContext> own;

  TestContext context() const { return own ? *own : to_context(space); }
};

Caller::Caller(const Handle handle, const Instance instance) {
  const TestSpace space = make_instance(instance);
  state_ = std::make_shared<State>(
      State{space, handle == Handle::context ? std::optional(TestContext(space)) : std::nullopt});
}

Returned Caller::operator()(const AnyArguments& arguments) const {
  Returned returned;
  std::visit(Dispatch{state_->context(), returned}, arguments);
  return returned;
}

std::function<void()> Caller::record(const AnyArguments& arguments) const {
  return capture(state_->space, [caller = *this, arguments] { caller(arguments); });
}

void Caller::defer_index_errors(const bool defer) const {
  state_->context().defer_index_errors(defer);
}

void Caller::set_summation(const Summation summation) const {
  state_->context().set_summation(summation);
}

void Caller::check() const { state_->context().check(); }

void Caller::release_workspace() const { state_->context().release_workspace(); }

}  // namespace kograd::test
