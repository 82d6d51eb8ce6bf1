/// \file
/// Staging: a warp loads short contiguous rows with coalesced accesses, and transposes them in
/// shared memory.
#pragma once

#include "select/gpu/register_row.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// For rows of `Width` lanes with `Size` keys each. A warp's tile has `Size + 1` keys for each
/// lane.
template <class Key, int Width, int Size>
class Staging {
 public:
  explicit Staging(const int length)
      : length_(length),
        padding_((Width - length) & (2 * Width - 1)),
        reciprocal_(~std::uint32_t{0} / length + 1) {}

  /// Copies the words of the warp's rows to `tile`, and returns the address that this lane passes
  /// to `fetch`. The rest of the tile keeps its old contents, and no result that is computed from
  /// those is ever written.
  template <class Warp>
  KOGRAD_FUNCTION const Key* stage(const RowIndexer& all_rows, const RowReader<Key>& reader,
                                   const int warp_lane, const std::int64_t first_row,
                                   Key* const tile, Key (&words)[Size]) const {
    const auto rows =
        static_cast<int>(clamp<std::int64_t>(all_rows.size - first_row, 0, Warp::width / Width));
    const int count = lane_batch<Size>(LaneGroup<Warp>(warp_lane), rows * length_).count;
    const auto step = [&](const int i) { return warp_lane + i * Warp::width; };
    const auto row = [&](const int i) {
      return static_cast<int>((std::uint64_t{reciprocal_} * static_cast<std::uint32_t>(step(i))) >>
                              32);
    };
    const std::int64_t row_stride = all_rows.run_stride(row_x);
    const int row_gap = static_cast<int>(row_stride) - length_;
    const std::int64_t start =
        all_rows.origin[row_x] + first_row * row_stride + reader.indexer.origin[0] + warp_lane;
    with_bits<Key>(reader.codec.size, [&](auto bits) {
      const auto* const x = static_cast<const decltype(bits)*>(reader.x);
      if (sizeof(bits) == sizeof(Key) && row_gap == 0) {
        const auto address = [&](const int i) { return x + start + i * Warp::width; };
        load_most_words(count, address, words);
      } else {
        const auto address = [&](const int i) {
          return x + (start + (row(i) * row_gap + i * Warp::width));
        };
        load_words<0>(count, address, words);
      }
    });
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      // Without `pin`, nvcc moves this arithmetic behind a branch for each store.
      int place = step(i) + row(i) * padding_;
      pin(place);
      if (i < count) {
        tile[place] = words[i];
      }
    }
    Warp::sync();
    return tile + (warp_lane / Width * (length_ + padding_) + warp_lane % Width);
  }

  /// Reads the `count` keys of a lane from the tile, as RowReader::load would give them.
  KOGRAD_FUNCTION static void fetch(const RowReader<Key>& reader, const Key* const place,
                                    const int count, Key (&keys)[Size]) {
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      keys[i] = i < count ? place[i * Width] : missing_key<Key>();
    }
    reader.encode(keys);
  }

 private:
  int length_;
  int padding_;  // Follows each row in the tile, so that the lanes of a warp read different banks.
  // 2^32 / length, rounded up. Multiplying by it divides the steps of a warp exactly.
  std::uint32_t reciprocal_;
};

}  // namespace kograd::impl::select::gpu
