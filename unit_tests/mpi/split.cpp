#include "mpi/split.hpp"

#include "core/axes.hpp"
#include "core/broadcast.hpp"
#include "core/tensor.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <type_traits>

namespace kograd::test {
namespace {

/// This rank's share of the first reduced axis.
class Slice {
 public:
  explicit Slice(const Case& c) {
    const auto rank = static_cast<std::int64_t>(c.shape.size());
    axis_ = c.axes ? rank : 0;
    for (const std::int64_t axis : c.axes.value_or(Extents{})) {
      axis_ = std::min(axis_, (axis + rank) % rank);
    }
    const std::int64_t extent = c.shape.at(axis_);
    Random random(c.seed + 1);
    const double kind = random.uniform();
    Extents cuts{0, extent};
    for (int cut = 1; cut < world_size(); ++cut) {
      const Extents choices{cut * extent / world_size(), random.between(0, extent),
                            random.chance(0.5) ? 0 : extent};
      cuts.push_back(choices[kind < 0.3 ? 0 : (kind < 0.85 ? 1 : 2)]);
    }
    std::sort(cuts.begin(), cuts.end());
    first_ = cuts[world_rank()];
    extent_ = cuts[world_rank() + 1] - first_;
  }

  void cut(impl::Tensor& tensor) const {
    tensor.shape.extents[axis_] = extent_;
    tensor.data = impl::element_count(tensor.shape) == 0
                      ? nullptr
                      : static_cast<std::byte*>(tensor.data) +
                            first_ * tensor.strides[axis_] * size_of(tensor.type);
  }

  void cut(impl::Tensor& x, impl::MissingData& missing) const {
    if (missing.mask) {
      missing.mask = impl::broadcast_to("test", "mask", *missing.mask, x.shape);
      cut(*missing.mask);
    }
    cut(x);
  }

 private:
  std::int64_t axis_;
  std::int64_t first_;
  std::int64_t extent_;
};

Case with_own_layouts(Case c) {
  Random random(c.seed + 2 + world_rank());
  // A broadcast would change the values.
  if (c.layout != Layout::broadcast && random.chance(0.3)) {
    c.layout = random.pick(output_layouts());
    c.result_layout = random.pick(output_layouts());
  }
  return c;
}

/// Gives `tensor` the changes that `change` makes to it on every rank. Those that two ranks make
/// cancel, and so fail the test.
template <class Change>
void merge_changes(const impl::Tensor& tensor, const Change& change) {
  auto* start = static_cast<std::byte*>(tensor.data);
  std::size_t bytes = size_of(tensor.type);
  for (int axis = 0; axis < tensor.shape.rank; ++axis) {
    const std::int64_t span =
        (tensor.shape.extents[axis] - 1) * tensor.strides[axis] * size_of(tensor.type);
    start += std::min<std::int64_t>(span, 0);
    bytes += std::abs(span);
  }
  std::vector<unsigned char> before(bytes);
  std::vector<unsigned char> after(bytes);
  const auto flip = [&] {
    std::transform(after.begin(), after.end(), before.begin(), after.begin(), std::bit_xor<>());
  };
  backend_memory().copy_out(before.data(), start, bytes);
  change();
  backend_memory().copy_out(after.data(), start, bytes);
  flip();
  MPI_Allreduce(MPI_IN_PLACE, after.data(), static_cast<int>(bytes), MPI_BYTE, MPI_BXOR, world());
  flip();
  backend_memory().copy_in(start, after.data(), bytes);
}

}  // namespace

void check_split_selection(const Case& c, const Tuning& tuning) {
  INFO("rank " << world_rank() << " of " << world_size());
  const auto run = [&](auto part) {
    if constexpr (std::is_same_v<decltype(part), impl::KthValueArguments>) {
      Slice(c).cut(part.x);
    } else {
      Slice(c).cut(part.x, part.missing);
    }
    select_on(world(), part, tuning);
  };
  check_selection(with_own_layouts(c), [&](const SelectCall& call) { std::visit(run, call); });
}

void check_split_gradient(const Case& c, const Tuning& tuning) {
  INFO("rank " << world_rank() << " of " << world_size());
  const auto run = [&](auto part) {
    const impl::Tensor whole = part.x_grad.tensor;
    Slice(c).cut(part.x_grad.tensor);
    if constexpr (std::is_same_v<decltype(part), impl::MedianGradArguments>) {
      if (part.x) {
        Slice(c).cut(*part.x, part.missing);
      }
    }
    const auto differentiate = [&] { differentiate_on(world(), part, tuning); };
    if (impl::element_count(whole.shape) == 0) {
      differentiate();
    } else {
      merge_changes(whole, differentiate);
    }
  };
  check_differentiation(with_own_layouts(c), [&](const GradCall& call) { std::visit(run, call); });
}

}  // namespace kograd::test
