#include "scatter/host/index_check.hpp"

#include "primitives/simd/avx2.hpp"
#include "scatter/host/tensor_reader.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace kograd::impl::scatter::host {
namespace {

/// The sign bit is set if `index` is bad. Baseline x86-64 has no comparison of 64-bit vectors.
std::uint64_t badness(const std::int64_t index, const std::int64_t extent) {
  const auto folded = static_cast<std::uint64_t>(index ^ (index >> 63));
  return ~(folded - extent);
}

std::optional<BadIndex> first_bad_in(const TensorReader& reader, const std::int64_t extent) {
  std::mutex mutex;
  std::optional<BadIndex> first;
  reader.for_each_chunk("kograd::scatter::check", [&](const std::int64_t chunk) {
    bool is_found = false;
    reader.for_each_block<std::int64_t>(chunk, [&](const std::int64_t* const indices,
                                                   const Range block, const Lookahead ahead) {
      std::uint64_t any = 0;
      cpu::with_widest_vectors([=, &any] {
        std::uint64_t own = 0;
        for_each_ahead<std::int64_t>(
            block.count, {ahead}, [=, &own](const auto i) { own |= badness(indices[i], extent); });
        any = own;
      });
      if (is_found || any >> 63 == 0) {
        return;
      }
      is_found = true;
      const std::int64_t* const bad =
          std::find_if(indices, indices + block.count,
                       [&](const std::int64_t index) { return badness(index, extent) >> 63 != 0; });
      const std::int64_t position = block.first + (bad - indices);
      const std::lock_guard<std::mutex> lock(mutex);
      if (!first || position < first->position) {
        first = {position, *bad};
      }
    });
  });
  return first;
}

}  // namespace

std::optional<BadIndex> first_bad_index(const Step& step, const IndexCheck& check) {
  // The first element along a broadcast axis stands for all. Most tensors have no bad index, which
  // is seen fastest in the order of memory.
  Tensor distinct = check.index;
  for (int axis = 0; axis < distinct.shape.rank; ++axis) {
    if (distinct.strides[axis] == 0) {
      distinct.shape.extents[axis] = 1;
    }
  }
  if (!first_bad_in(TensorReader(step, distinct, TensorReader::Order::any), check.extent)) {
    return std::nullopt;
  }
  std::optional<BadIndex> bad =
      first_bad_in(TensorReader(step, distinct, TensorReader::Order::row_major), check.extent);
  if (bad) {
    std::int64_t rest = std::exchange(bad->position, 0);
    std::int64_t weight = 1;
    for (int axis = distinct.shape.rank - 1; axis >= 0; --axis) {
      bad->position += rest % distinct.shape.extents[axis] * weight;
      rest /= distinct.shape.extents[axis];
      weight *= check.index.shape.extents[axis];
    }
  }
  return bad;
}

}  // namespace kograd::impl::scatter::host
