/// \file
/// The gradients of Reduce::add and Reduce::mean: all operands of a target get the same.
#include "scatter/host/share_kernel.hpp"

#include <type_traits>

namespace kograd::impl::host_scatter {
namespace {

template <class T>
class ShareEvenly final : public Share<T, T> {
 public:
  explicit ShareEvenly(const ScatterProblem& problem) : Share<T, T>(problem, true) {}

  void hand_out(const Tile& tile, const States states, std::int64_t /*piece*/,
                const Stream& points) const override {
    const Cells<const T> shares{this->cells_of(tile, states[0]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, shares); });
  }

 private:
  void split(const Settling<T>& block) const override {
    const auto keep = [shares = this->cells_of(block, 0), own_shares = block.own_shares](
                          const auto i, const T share) { shares[i] = own_shares[i] = share; };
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

void share_evenly(const Step& step, const ScatterProblem& problem) {
  with_carrier(
      problem.type, problem.reduce == Reduce::mean || converts_shares(problem),
      [&](auto carrier) { run_kernel(step, problem, ShareEvenly<decltype(carrier)>(problem)); });
}

}  // namespace kograd::impl::host_scatter
