/// \file
/// The gradients of Reduce::add and Reduce::mean: all operands of a target get the same.
#include "scatter/host/grad_kernel.hpp"

#include <type_traits>

namespace kograd::impl::scatter::host {
namespace {

template <class T>
class SumGradKernel final : public GradKernel<T, T> {
 public:
  explicit SumGradKernel(const ScatterProblem& problem) : GradKernel<T, T>(problem, true) {}

  void write_value_grad(const Tile& tile, const States states, std::int64_t /*piece*/,
                        const PointSource& points) const override {
    const Cells<const T> shares{this->cells_of(tile, states[0]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, shares); });
  }

 private:
  void grad_at_targets(const TargetBlock<T>& block) const override {
    const auto keep = [shares = this->cells_of(block, 0), x_grad = block.x_grad](
                          const auto i, const T share) { shares[i] = x_grad[i] = share; };
    // Narrower integers are words, which are only moved.
    if constexpr (std::is_floating_point_v<T> || sizeof(T) == sizeof(std::int64_t)) {
      if (this->problem_.reduce == Reduce::mean) {
        const std::int64_t* const hits = hits_in(block.states[0]) + block.cells.first;
        const std::int64_t self = this->problem_.include_self ? 1 : 0;
        divide_each(
            block.out_grad, block.cells.count, block.streams,
            [=](const auto i) { return hits[i] + self; }, keep);
        return;
      }
    }
    for_each_ahead<T>(block.cells.count, block.streams,
                      [keep, out_grad = block.out_grad](const auto i) { keep(i, out_grad[i]); });
  }
};

}  // namespace

void grad_of_sum(const Step& step, const ScatterProblem& problem) {
  with_word_or_number(
      problem.type, problem.reduce == Reduce::mean || converts_grads(problem),
      [&](auto carrier) { run_kernel(step, problem, SumGradKernel<decltype(carrier)>(problem)); });
}

}  // namespace kograd::impl::scatter::host
