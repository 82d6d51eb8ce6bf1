/// \file
/// The scatter operators: open the call, run the composition on the space's Engine, report.
#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "scatter/compose.hpp"

#include <kograd/impl/scatter_front_end.hpp>

#include <variant>

namespace kograd::impl {
namespace {

class ComposeTask final : public EngineTask {
 public:
  ComposeTask(const ScatterArguments& arguments, const Summation summation, bool& may_have_failed)
      : arguments_(arguments), summation_(summation), may_have_failed_(may_have_failed) {}

  void operator()(Engine& engine) const override {
    may_have_failed_ = compose(engine, arguments_, summation_);
  }

 private:
  const ScatterArguments& arguments_;
  Summation summation_;
  bool& may_have_failed_;
};

class ShapeTask final : public EngineTask {
 public:
  ShapeTask(const IndexedShapeArguments& arguments, Shape& shape)
      : arguments_(arguments), shape_(shape) {}

  void operator()(Engine& engine) const override { shape_ = indexed_shape_on(engine, arguments_); }

 private:
  const IndexedShapeArguments& arguments_;
  Shape& shape_;
};

template <class ExecSpace>
void run_on_engine(Call<ExecSpace>& call, const EngineTask& task) {
  if constexpr (runs_on_host<ExecSpace>) {
    run_on_host_engine(call, task);
  } else {
    run_on_gpu_engine(call, task);
  }
}

}  // namespace

template <class ExecSpace>
void run_scatter(const Context<ExecSpace>& context, const ScatterArguments& arguments) {
  Call<ExecSpace> call(context, std::visit([](const auto& any) { return any.op; }, arguments));
  bool may_have_failed = false;
  run_on_engine(call, ComposeTask(arguments, call.summation(), may_have_failed));
  if (may_have_failed) {
    call.report_index_errors();
  }
}

template <class ExecSpace>
Shape run_indexed_shape(const Context<ExecSpace>& context, const IndexedShapeArguments& arguments) {
  Call<ExecSpace> call(context, IndexedShapeArguments::op);
  Shape shape;
  run_on_engine(call, ShapeTask(arguments, shape));
  return shape;
}

#define KOGRAD_INSTANTIATE(Space)                                            \
  template void run_scatter(const Context<Space>&, const ScatterArguments&); \
  template Shape run_indexed_shape(const Context<Space>&, const IndexedShapeArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
