/// \file
/// The sequences of keys that a team can stream, and how its threads divide one.
///
/// A *source* has a `length`, a `batch_size`, and `load(batch, keys)`, which pads with
/// `missing_key` and may set `batch.dropped`. A source in which ties are looked for also has
/// `step_in_row`.
#pragma once

#include "primitives/prefetch.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/load.hpp"
#include "select/gpu/radix_search.hpp"
#include "select/gpu/tuning.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// Maps the threads of a team to a tile of neighbouring rows. Each warp takes its own piece of a
/// row. So in a contiguous row the steps of a batch are one warp apart, whatever the size of the
/// team.
struct ThreadMap {
  int tile_rows;         ///< A power of two.
  int row;               ///< This thread's row in the tile.
  int log2_row_threads;  ///< The threads that share a row.
  int thread;            ///< This thread's number among those.
  int log2_gap;          ///< How many of those are in one warp.

  /// Neighbouring threads take neighbouring rows.
  template <class Team>
  KOGRAD_FUNCTION static ThreadMap of(const Team& team, const int log2_tile_rows) {
    return {1 << log2_tile_rows, team.rank() & ((1 << log2_tile_rows) - 1),
            ceil_log2(team.size()) - log2_tile_rows, team.rank() >> log2_tile_rows,
            max(ceil_log2(Team::Warp::width) - log2_tile_rows, 0)};
  }

  /// Neighbouring threads take neighbouring steps.
  template <class Team>
  KOGRAD_FUNCTION static ThreadMap along_rows(const Team& team, const int log2_tile_rows) {
    const int log2_row_threads = ceil_log2(team.size()) - log2_tile_rows;
    return {1 << log2_tile_rows, team.rank() >> log2_row_threads, log2_row_threads,
            team.rank() & ((1 << log2_row_threads) - 1),
            min(ceil_log2(Team::Warp::width), log2_row_threads)};
  }

  /// Calls `visit(batch)` for this thread's part of `length` steps. All lanes that share a row make
  /// the same number of calls.
  template <int Size, class Visit>
  KOGRAD_FUNCTION void for_each_batch(const int length, const Visit& visit) const {
    const int gap = 1 << log2_gap;
    const int lane = thread & (gap - 1);
    KOGRAD_NO_UNROLL
    for (int start = (thread - lane) * Size; start < length; start += Size << log2_row_threads) {
      visit(
          Batch{start + lane, gap, min((length - start - lane + gap - 1) >> log2_gap, int{Size})});
    }
  }

  /// The same, but it loads each batch from `source`, and calls `visit(batch, keys)`.
  template <class Source, class Visit>
  KOGRAD_FUNCTION void stream(const Source& source, const Visit& visit) const {
    for_each_batch<Source::batch_size>(source.length, [&](Batch batch) {
      typename Source::Key keys[Source::batch_size];
      source.load(batch, keys);
      visit(batch, keys);
    });
  }
};

/// Steps `begin` to `begin + length - 1` of a row, or of its candidates in the workspace.
template <class KeyType>
class RowSource {
 public:
  using Key = KeyType;
  static constexpr int batch_size = tuning::batch_bytes / sizeof(Key);

  const RowReader<Key>& reader;
  std::int64_t begin;
  int length;

  KOGRAD_FUNCTION RowSource(const RowReader<Key>& row_reader, const std::int64_t row,
                            const std::int64_t first, const int steps,
                            const void* candidates = nullptr)
      : reader(row_reader),
        begin(first),
        length(steps),
        row_(row),
        data_(candidates != nullptr ? candidates : reader.x),
        whole_{first, 1, true} {
    if (candidates == nullptr) {
      whole_ = address_of(reader.indexer, row, {first, 1, steps});
    }
  }

  KOGRAD_FUNCTION std::int64_t row() const { return row_; }
  KOGRAD_FUNCTION std::int64_t step_in_row(const std::int64_t step) const { return begin + step; }

  KOGRAD_FUNCTION void load(const Batch& batch, Key (&keys)[batch_size]) const {
    const Batch in_row{begin + batch.first, batch.gap, batch.count};
    const BatchAddress where = whole_.is_affine
                                   ? BatchAddress{whole_.offset + batch.first * whole_.stride,
                                                  batch.gap * whole_.stride, true}
                                   : address_of(reader.indexer, row_, in_row);
    reader.template load<32>(data_, where, row_, in_row, keys);
  }

  KOGRAD_FUNCTION void prefetch(const int step) const {
    if (whole_.is_affine && step < length) {
      prefetch_to_l2(static_cast<const std::byte*>(data_) +
                     (whole_.offset + step * whole_.stride) * reader.codec.size);
    }
  }

 private:
  std::int64_t row_;
  const void* data_;
  BatchAddress whole_;
};

/// A RowSource for a SelectJob. If `HasMissing`, it drops the missing elements of x; stored
/// candidates include none. Kernels are compiled both ways, because the extra registers would slow
/// down other calls by a fifth.
template <class KeyType, bool HasMissing>
class ValidSource : public RowSource<KeyType> {
 public:
  using Key = KeyType;

  KOGRAD_FUNCTION ValidSource(const SelectJob<Key>& job, const std::int64_t row_number,
                              const std::int64_t first, const int steps,
                              const void* candidates = nullptr)
      : RowSource<Key>(job.reader, job.rows(row_number)[row_x], first, steps, candidates),
        job_(job),
        drops_(HasMissing && candidates == nullptr),
        mask_row_(drops_ ? job.rows.offset(row_number, row_mask) : 0) {}

  KOGRAD_FUNCTION void load(Batch& batch, Key (&keys)[RowSource<Key>::batch_size]) const {
    RowSource<Key>::load(batch, keys);
    if (HasMissing && drops_) {
      batch.dropped =
          job_.missing.drop(mask_row_, {this->begin + batch.first, batch.gap, batch.count}, keys);
    }
  }

 private:
  const SelectJob<Key>& job_;
  bool drops_;
  std::int64_t mask_row_;
};

/// A whole row that one team streams alone. It prefetches the next batch while the current one is
/// searched (interleaved rows of 1024: 1.00 ms against 1.09). The filter of sample select is slower
/// with such prefetches.
template <class KeyType, bool HasMissing>
class ReadAheadSource : public ValidSource<KeyType, HasMissing> {
 public:
  using Key = KeyType;
  static constexpr int batch_size = RowSource<Key>::batch_size;

  KOGRAD_FUNCTION ReadAheadSource(const SelectJob<Key>& job, const std::int64_t row_number,
                                  const ThreadMap& map)
      : ValidSource<Key, HasMissing>(job, row_number, 0, static_cast<int>(job.reader.length())),
        // With one step from each thread, the warp touches every 64 bytes of its next batch.
        ahead_((batch_size << map.log2_row_threads) +
               (((map.thread * map.tile_rows + map.row) % batch_size) << map.log2_gap)) {}

  KOGRAD_FUNCTION void load(Batch& batch, Key (&keys)[batch_size]) const {
    ValidSource<Key, HasMissing>::load(batch, keys);
    this->prefetch(static_cast<int>(batch.first) + ahead_);
  }

 private:
  int ahead_;
};

/// Keys in shared memory, with the steps of the row that they came from if positions are wanted.
template <class KeyType>
struct ScratchSource {
  using Key = KeyType;
  static constexpr int batch_size = 4;

  const Key* stored;
  int length;
  const std::uint32_t* steps = nullptr;

  KOGRAD_FUNCTION void load(const Batch& batch, Key (&keys)[batch_size]) const {
    KOGRAD_UNROLL
    for (int i = 0; i < batch_size; ++i) {
      keys[i] = i < batch.count ? stored[static_cast<int>(batch.step(i))] : missing_key<Key>();
    }
  }

  KOGRAD_FUNCTION std::int64_t step_in_row(const std::int64_t step) const { return steps[step]; }
};

/// Tests for the ties of one key. For the `missing_key` of a floating type, those are all NaNs.
template <class Key>
class TieTest {
 public:
  KOGRAD_FUNCTION TieTest(const KeyCodec<Key>& codec, const Key key) : first_(key) {
    if (codec.is_nan(key)) {
      first_ = codec.greatest + 1;
      width_ = distance<Key>(first_, codec.least - 1);
    }
  }

  /// Bit i of the result tells whether key i is a tie, for i below `count`.
  template <int Size>
  KOGRAD_FUNCTION std::uint32_t operator()(const Key (&keys)[Size], const int count) const {
    std::uint32_t ties = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      count_if(distance(first_, keys[i]) <= width_, ties, 1U << i);
    }
    return ties & ((1U << count) - 1);
  }

 private:
  Key first_;
  Unsigned<Key> width_ = 0;
};

/// Finding a position is a selection too, in which the keys are positions. For each tie of `lower`,
/// this source gives its position minus `origin`. For each tie of a different `upper`, it gives the
/// same plus `span`. These keys order the ties as a stable sort would, in whatever order `source`
/// is read.
template <class Source>
struct TieSource {
  using Key = typename Source::Key;
  static constexpr int batch_size = Source::batch_size;

  Source source;
  const StridedIndexer<1>& positions;  ///< Maps the steps of the row to positions.
  int length;
  TieTest<Key> lower;
  Key upper;
  bool has_upper;
  std::int64_t origin;
  int span;

  /// `found` has the selected keys, whose ties lie among the `count` positions from `first` on.
  KOGRAD_FUNCTION TieSource(const Source& elements, const StridedIndexer<1>& positions_of_steps,
                            const KeyCodec<Key>& codec, const Pair<Key> found,
                            const std::int64_t first, const int count)
      : source(elements),
        positions(positions_of_steps),
        length(elements.length),
        lower(codec, found.lower),
        upper(found.upper),
        has_upper(found.upper != found.lower),
        origin(first),
        span(count) {}

  KOGRAD_FUNCTION void load(Batch batch, Key (&keys)[batch_size]) const {
    source.load(batch, keys);
    const std::uint32_t lower_ties = lower(keys, batch.count);
    std::uint32_t upper_ties = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < batch_size; ++i) {
      count_if(keys[i] == upper, upper_ties, 1U << i);
      keys[i] = missing_key<Key>();
    }
    std::uint32_t ties = lower_ties | (has_upper ? upper_ties & ((1U << batch.count) - 1) : 0);
    ties &= ~batch.dropped;
    for (int found = 0; ties != 0; ties &= ties - 1, ++found) {
      const int i = lowest_bit(ties);
      const auto key = static_cast<Key>(positions(source.step_in_row(batch.step(i)))[0] - origin +
                                        (((lower_ties >> i) & 1U) != 0 ? 0 : span));
      KOGRAD_UNROLL
      for (int slot = 0; slot < batch_size; ++slot) {
        keys[slot] = slot == found ? key : keys[slot];
      }
    }
  }
};

}  // namespace kograd::impl::select::gpu
