#include "scatter/gpu/listing.hpp"

#include "core/tensor.hpp"

#include <algorithm>
#include <utility>

namespace kograd::impl::scatter::gpu {

ListingParams listing_params(const MaskList& list, const LaunchSetup& setup) {
  const Tuning& tuning = setup.tuning;
  const Shape& shape = list.mask.shape;
  if (shape.rank < 2 || list.count <= tuning.max_points_of_small_call ||
      element_count(shape) / tuning.max_copied_mask_share > list.count) {
    return {mask_params(list, setup), {}};
  }
  // The mask stands for the values of a problem whose slices are its rows.
  ScatterProblem rows;
  rows.shape = shape;
  rows.roles[shape.rank - 1] = Role::slice;
  rows.value = {list.mask.data, DType::i8};
  std::copy_n(list.mask.strides, shape.rank, rows.value.strides);
  Repacker repacker(rows, Packing::slices, setup);
  MaskList packed = list;
  std::copy_n(repacker.problem().value.strides, shape.rank, packed.mask.strides);
  packed.mask.data = repacker.bytes() > 0 ? nullptr : list.mask.data;  // As aligned as the copy.
  MaskParams params = mask_params(packed, repacker.setup());
  Repacking repacking = repacker.place();
  params.mask.bytes = static_cast<std::byte*>(repacker.problem().value.data);
  return {params, std::move(repacking)};
}

}  // namespace kograd::impl::scatter::gpu
