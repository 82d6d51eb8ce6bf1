/// \file
/// The inner loops of ByteColumns, compiled for each instruction set and chosen at run time. They
/// take the columns of a tile in whole blocks, so their arrays need room for those.
#pragma once

#include "mpi/tuning.hpp"
#include "select/host/kernels.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// One byte for each element of some rows. A block of `block_rows` rows lies together, step by
/// step.
struct ByteBlocks {
  const std::uint8_t* bytes;
  std::int64_t rows;
  std::int64_t length;
};

template <class Key>
struct ColumnKernels {
  /// Adds to the count of each column its keys up to `limit`.
  void (*count_up_to)(const cpu::Tile<Key>& tile, Key limit, Key* counts);

  /// Writes the byte at `shift` of how far each key lies above the low of its column, as blocks of
  /// rows of `length`. Lesser keys give 0, and those too far above 255.
  void (*copy_bytes)(const cpu::Tile<Key>& tile, const Key* lows, int shift, std::uint8_t* to,
                     std::int64_t length);

  /// Stores how many bytes of each row are less than its `bits` with `mask` set.
  void (*count_below)(const ByteBlocks& blocks, const std::uint8_t* bits, std::uint8_t mask,
                      void* counts, int count_size);

  /// Lowers `least` to the least key of each column above its low.
  void (*lower_to_successors)(const cpu::Tile<Key>& tile, const Key* lows, Key* least);

  /// Takes the ties of each column's key from `skips`, and counts in `steps` the lines after which
  /// that is not yet negative.
  void (*advance_to_ties)(const cpu::Tile<Key>& tile, const Key* keys, Key* skips, Key* steps);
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

}  // namespace kograd::impl::distributed
