/// \file
/// Drops the elements that a fill value or a mask marks as missing, while they are loaded.
///
/// They get `missing_key`, and so count as NaNs. For int32 and int64 that key is also a value, so
/// code that counts values or looks for ties must also check which keys were dropped.
#pragma once

#include "select/gpu/lane_mask.hpp"
#include "select/gpu/load.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The argument `row` is always the offset of a row's start in the mask.
template <class Key>
class MissingReader {
 public:
  /// `elements` is the indexer whose steps the batches refer to.
  MissingReader(const Missing& missing, const ElementIndexer& elements)
      : mask_(missing.mask),
        fill_(static_cast<Key>(missing.fill_key)),
        has_fill_(missing.has_fill),
        any_(missing.any()),
        indexer_(indexer_of(elements, element_mask)) {}

  KOGRAD_FUNCTION bool any() const { return any_; }

  /// Gives the missing keys of a batch `missing_key`, and returns their mask.
  template <int Size>
  KOGRAD_FUNCTION LaneMask<Size> drop(const std::int64_t row, const Batch& batch,
                                      Key (&keys)[Size]) const {
    LaneMask<Size> dropped = mask_ != nullptr ? masked<Size>(row, batch) : 0;
    if (has_fill_) {
      dropped |= mark_if<Size>([&](const int i) { return keys[i] == fill_; });
    }
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      keys[i] = (dropped & (LaneMask<Size>{1} << i)) != 0 ? missing_key<Key>() : keys[i];
    }
    return dropped & first_keys<Size>(batch.count);
  }

  /// The same for one key of a sample.
  KOGRAD_FUNCTION bool drop(const std::int64_t row, const std::int64_t step, Key& key) const {
    const bool is_missing = (has_fill_ && key == fill_) ||
                            (mask_ != nullptr && mask_[row + indexer_.offset(step, 0)] != 0);
    key = is_missing ? missing_key<Key>() : key;
    return is_missing;
  }

 private:
  template <int Size>
  KOGRAD_FUNCTION LaneMask<Size> masked(const std::int64_t row, const Batch& batch) const {
    const BatchAddress where = address_of(indexer_, row, batch);
    LaneMask<Size> marks = 0;
    if (!where.is_affine) {
      KOGRAD_NO_UNROLL
      for (int i = 0; i < batch.count; ++i) {
        marks |= LaneMask<Size>{mask_[row + indexer_.offset(batch.step(i), 0)] != 0} << i;
      }
      return marks;
    }
    // The mask is read in parts, because the keys leave few registers free.
    constexpr int together = min(Size, 16);
    std::int64_t offset = where.offset;
    KOGRAD_NO_UNROLL
    for (int first = 0; first < batch.count; first += together) {
      std::uint8_t bytes[together];
      KOGRAD_UNROLL
      for (int i = 0; i < together; ++i, offset += where.stride) {
        bytes[i] = first + i < batch.count ? mask_[offset] : 0;
      }
      marks |= LaneMask<Size>{mark_if<together>([&](const int i) { return bytes[i] != 0; })}
               << first;
    }
    return marks;
  }

  const std::uint8_t* mask_;
  Key fill_;
  bool has_fill_;
  bool any_;
  StridedIndexer<1> indexer_;
};

}  // namespace kograd::impl::select::gpu
