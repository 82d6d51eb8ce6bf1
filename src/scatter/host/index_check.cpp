#include "scatter/host/index_check.hpp"

#include "primitives/simd/avx2.hpp"
#include "scatter/host/tensor_reader.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <type_traits>
#include <utility>

namespace kograd::impl::scatter::host {
namespace {

/// The sign bit is set if `index` is bad. Baseline x86-64 has no comparison of 64-bit vectors.
/// \pre extent <= the greatest Integer + 1
template <class Integer, class Unsigned = std::make_unsigned_t<Integer>>
Integer badness(const Integer index, const Unsigned extent) {
  const auto folded = static_cast<Unsigned>(index ^ (index >> (8 * sizeof(Integer) - 1)));
  return static_cast<Integer>(~(folded - extent));
}

/// Reads the indices in their own width.
template <class Integer>
std::optional<BadIndex> first_bad_in(const TensorReader& reader, const std::int64_t given_extent) {
  using Unsigned = std::make_unsigned_t<Integer>;
  const auto extent = static_cast<Unsigned>(
      min<std::uint64_t>(given_extent, std::uint64_t{std::numeric_limits<Integer>::max()} + 1));
  std::mutex mutex;
  std::optional<BadIndex> first;
  reader.for_each_chunk("kograd::scatter::check", [&](const std::int64_t chunk) {
    bool is_found = false;
    reader.for_each_block<Integer>(
        chunk, [&](const Integer* const indices, const Range block, const Lookahead ahead) {
          Integer any = 0;
          cpu::with_widest_vectors([=, &any] {
            Integer own = 0;
            for_each_ahead<Integer>(block.count, {ahead}, [=, &own](const auto i) {
              own |= badness(indices[i], extent);
            });
            any = own;
          });
          if (is_found || any >= 0) {
            return;
          }
          is_found = true;
          const Integer* const bad =
              std::find_if(indices, indices + block.count,
                           [&](const Integer index) { return badness(index, extent) < 0; });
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
  const auto first_bad = [&](const TensorReader::Order order) {
    const TensorReader reader(step, distinct, order);
    return distinct.type == DType::i32 ? first_bad_in<std::int32_t>(reader, check.extent)
                                       : first_bad_in<std::int64_t>(reader, check.extent);
  };
  if (!first_bad(TensorReader::Order::any)) {
    return std::nullopt;
  }
  std::optional<BadIndex> bad = first_bad(TensorReader::Order::row_major);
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
