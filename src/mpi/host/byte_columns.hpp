/// \file
/// The counts of a bisection on a CPU, with one row in each SIMD lane. It reads x once for each
/// byte of the keys, and copies that byte of every key. The eight counts for the bits of that byte
/// then read only the copy.
#pragma once

#include "mpi/bisection_kernels.hpp"
#include "mpi/host/column_kernels.hpp"
#include "select/host/grid.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// A reader that gives missing elements the greatest key, and limits all others to `ceiling`.
template <class Key>
host::TileMover<Key> reader_of(const RowBatch<Key>& batch, const Key ceiling = missing_key<Key>()) {
  return host::reader_of(batch.reader.codec.type, batch.rows, batch.reader.indexer,
                         batch.reader.missing, missing_key<Key>(), ceiling);
}

/// It has the same members as WorkItemCounter, and also finds positions.
template <class Key>
class ByteColumns {
 public:
  ByteColumns(const cpu::Host& host, const RowBatch<Key>& batch, const Bisection<Key>& bisection,
              std::uint8_t* bytes);

  void count_values(const Counts& counts) const;
  void start_byte(int shift) const;
  void count_below(TriedBit bit, const Counts& counts) const;
  void find_successors(Word* words) const;

  /// Sets the word of each lookup to the number of its ties on this rank.
  /// \pre The reader has a spare key for missing elements.
  void count_ties(Word* words) const;

  /// Does what Locate does, in a part that starts at `first_position`.
  /// \pre The batch is read in the order of positions.
  void locate(bool skip_nan, std::int64_t first_position, Word* words) const;

 private:
  /// Calls `visit(rows)` for groups of whole blocks of the batch's rows, in parallel.
  template <class Visit>
  void for_each_group(const char* label, std::int64_t width, const Visit& visit) const;

  /// Calls `visit(first step, tile)` for the keys of `rows`, which are the tile's columns.
  template <class Visit>
  void for_each_tile(const host::TileMover<Key>& reader, cpu::Range rows, const Visit& visit) const;

  /// Calls `visit(rows, first lookup, keys)` for the lower and the upper rank of each query, in
  /// groups of rows. The lookups of neighbouring rows are two apart, and `keys` are the keys that
  /// they look for.
  template <class Visit>
  void for_each_side(const char* label, const Visit& visit) const;

  /// The copy for `query` of the block that starts with `row`.
  std::uint8_t* block(std::int64_t query, std::int64_t row) const;

  std::int64_t queries() const { return batch_.work_map.queries.value(); }
  std::int64_t search(const std::int64_t query, const std::int64_t row) const {
    return query * batch_.work_map.rows + row;
  }

  const RowBatch<Key>& batch_;
  Bisection<Key> bisection_;
  std::uint8_t* bytes_;
  const ColumnKernels<Key>& kernels_;
  host::TileMover<Key> reader_;
  cpu::ThreadGroup threads_;
  std::int64_t tile_width_;
};

}  // namespace kograd::impl::mpi
