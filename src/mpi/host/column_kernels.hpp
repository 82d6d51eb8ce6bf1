/// \file
/// The SIMD inner loops of ByteColumns, which are compiled for each instruction set and chosen at
/// run time. They take the columns of a tile in whole blocks, so their arrays need room for whole
/// blocks.
#pragma once

#include "mpi/work_map.hpp"
#include "select/host/kernels.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// One byte for each element of some rows. Each block of `block_rows` rows is contiguous, with the
/// rows of one step next to each other.
struct ByteBlocks {
  const std::uint8_t* bytes;
  std::int64_t rows;
  std::int64_t length;
};

template <class Key>
struct ColumnKernels {
  /// Adds to the count of each column its keys up to `limit`.
  void (*count_up_to)(const host::Tile<Key>& tile, Key limit, Key* counts);

  /// Writes the byte at `shift` of each key's distance above its column's entry in `lows`, as
  /// ByteBlocks with rows of `length`. A lesser key gives 0, and one that is too far above gives
  /// 255.
  void (*copy_bytes)(const host::Tile<Key>& tile, const Key* lows, int shift, std::uint8_t* to,
                     std::int64_t length);

  /// Stores, for each row, how many of its bytes are less than its `bits | mask`.
  void (*count_below)(const ByteBlocks& blocks, const std::uint8_t* bits, std::uint8_t mask,
                      void* counts, int count_size);

  /// Lowers `least` to the least key of each column that is above its entry in `lows`.
  void (*lower_to_successors)(const host::Tile<Key>& tile, const Key* lows, Key* least);

  /// Subtracts the ties of each column's key from `skips`. It adds to `steps` the number of lines
  /// after which the skip is not yet negative.
  void (*advance_to_ties)(const host::Tile<Key>& tile, const Key* keys, Key* skips, Key* steps);
};

struct ColumnKernelSet {
  ColumnKernels<std::int32_t> narrow;
  ColumnKernels<std::int64_t> wide;
};

const ColumnKernelSet& best_column_kernels();

template <class Key>
const ColumnKernels<Key>& column_kernels_for() {
  if constexpr (sizeof(Key) == 8) {
    return best_column_kernels().wide;
  } else {
    return best_column_kernels().narrow;
  }
}

}  // namespace kograd::impl::mpi
