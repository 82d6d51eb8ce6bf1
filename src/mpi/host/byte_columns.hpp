/// \file
/// How a host counts for a bisection, with a row in each SIMD lane. It reads x once for each byte
/// of the keys, and the eight counts of that byte read a copy that has one byte for each element.
#pragma once

#include "mpi/bisection_kernels.hpp"
#include "mpi/host/column_kernels.hpp"
#include "select/host/grid.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// Gives missing elements the greatest key, and others at most `ceiling`.
template <class Key>
cpu::TileMover<Key> reader_of(const Scan<Key>& scan, const Key ceiling = missing_key<Key>()) {
  return cpu::reader_of(scan.reader.codec.type, scan.rows, scan.reader.indexer, scan.reader.missing,
                        missing_key<Key>(), ceiling);
}

/// Has the members of LaneCounter, and finds positions.
template <class Key>
class ByteColumns {
 public:
  ByteColumns(const cpu::Host& host, const Scan<Key>& scan, const Bisection<Key>& bisection,
              std::uint8_t* bytes);

  void count_values(const Counts& counts) const;
  void start_byte(int shift) const;
  void count_below(TriedBit bit, const Counts& counts) const;
  void find_successors(Word* words) const;

  /// Gives each seeker's word its ties on this rank. \pre The reader has a key for holes.
  void count_ties(Word* words) const;

  /// As Locate, in a part that starts at `first_position`. \pre The scan walks by position.
  void locate(bool skip_nan, std::int64_t first_position, Word* words) const;

 private:
  /// Calls `visit(rows)` for groups of whole blocks of the batch's rows, in parallel.
  template <class Visit>
  void for_each_group(const char* label, std::int64_t width, const Visit& visit) const;

  /// Calls `visit(first step, tile)` for the keys of `rows`, which are the tile's columns.
  template <class Visit>
  void for_each_tile(const cpu::TileMover<Key>& reader, cpu::Range rows, const Visit& visit) const;

  /// Calls `visit(rows, first seeker, keys)` for each side of each target, in groups of rows. The
  /// seekers of neighbouring rows are two apart, and `keys` are those of their ties.
  template <class Visit>
  void for_each_side(const char* label, const Visit& visit) const;

  /// The copy for `target` of the block that starts with `row`.
  std::uint8_t* block(std::int64_t target, std::int64_t row) const;

  std::int64_t targets() const { return scan_.lanes.targets.value(); }
  std::int64_t probe(const std::int64_t target, const std::int64_t row) const {
    return target * scan_.lanes.rows + row;
  }

  const Scan<Key>& scan_;
  Bisection<Key> bisection_;
  std::uint8_t* bytes_;
  const ColumnKernels<Key>& kernels_;
  cpu::TileMover<Key> reader_;
  cpu::ThreadGroup threads_;
  std::int64_t tile_width_;
};

}  // namespace kograd::impl::distributed
