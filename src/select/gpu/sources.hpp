/// \file
/// What a team streams. A source has a `length`, a `batch_size`, and `load(batch, keys)`, which
/// pads with `missing_key` and may set `batch.dropped`; sources of ties also give `step_in_row`.
#pragma once

#include "primitives/prefetch.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/load.hpp"
#include "select/gpu/search.hpp"
#include "select/gpu/tuning.hpp"

#include <cstdint>

namespace kograd::impl {

/// How the threads of a team share `across` rows. Each warp takes its own piece of a row, so in a
/// contiguous row the steps of a batch are one warp apart, whatever the size of the team.
struct Layout {
  int across;      ///< A power of two.
  int slot;        ///< This thread's row.
  int log2_along;  ///< Of the threads that share a row.
  int place;       ///< This thread among them.
  int log2_gap;    ///< Of those of them that are in one warp.

  /// Neighbouring threads take neighbouring rows.
  template <class Team>
  KOGRAD_FUNCTION static Layout of(const Team& team, const int log2_across) {
    return {1 << log2_across, team.rank() & ((1 << log2_across) - 1),
            ceil_log2(team.size()) - log2_across, team.rank() >> log2_across,
            max(ceil_log2(Team::Warp::width) - log2_across, 0)};
  }

  /// Neighbouring threads take neighbouring steps.
  template <class Team>
  KOGRAD_FUNCTION static Layout along_rows(const Team& team, const int log2_across) {
    const int log2_along = ceil_log2(team.size()) - log2_across;
    return {1 << log2_across, team.rank() >> log2_along, log2_along,
            team.rank() & ((1 << log2_along) - 1), min(ceil_log2(Team::Warp::width), log2_along)};
  }

  /// Calls `visit(batch)` for this thread's share of `length` steps, equally often in all lanes
  /// that share a row.
  template <int Size, class Visit>
  KOGRAD_FUNCTION void for_each_batch(const int length, const Visit& visit) const {
    const int gap = 1 << log2_gap;
    const int lane = place & (gap - 1);
    KOGRAD_NO_UNROLL
    for (int start = (place - lane) * Size; start < length; start += Size << log2_along) {
      visit(
          Batch{start + lane, gap, min((length - start - lane + gap - 1) >> log2_gap, int{Size})});
    }
  }

  /// Calls `visit(batch, keys)` likewise.
  template <class Source, class Visit>
  KOGRAD_FUNCTION void stream(const Source& source, const Visit& visit) const {
    for_each_batch<Source::batch_size>(source.length, [&](Batch batch) {
      typename Source::Key keys[Source::batch_size];
      source.load(batch, keys);
      visit(batch, keys);
    });
  }
};

/// Steps `begin` to `begin + length - 1` of a row, or of its survivors in the workspace.
template <class KeyType>
class RowSource {
 public:
  using Key = KeyType;
  static constexpr int batch_size = gpu_tuning::batch_bytes / sizeof(Key);

  const RowReader<Key>& reader;
  std::int64_t begin;
  int length;

  KOGRAD_FUNCTION RowSource(const RowReader<Key>& row_reader, const std::int64_t row,
                            const std::int64_t first, const int steps,
                            const void* survivors = nullptr)
      : reader(row_reader),
        begin(first),
        length(steps),
        row_(row),
        data_(survivors != nullptr ? survivors : reader.x),
        whole_{first, 1, true} {
    if (survivors == nullptr) {
      whole_ = stretch_of(reader.indexer, row, {first, 1, steps});
    }
  }

  KOGRAD_FUNCTION std::int64_t row() const { return row_; }
  KOGRAD_FUNCTION std::int64_t step_in_row(const std::int64_t step) const { return begin + step; }

  KOGRAD_FUNCTION void load(const Batch& batch, Key (&keys)[batch_size]) const {
    const Batch in_row{begin + batch.first, batch.gap, batch.count};
    const Stretch stretch = whole_.straight ? Stretch{whole_.offset + batch.first * whole_.stride,
                                                      batch.gap * whole_.stride, true}
                                            : stretch_of(reader.indexer, row_, in_row);
    reader.template load<32>(data_, stretch, row_, in_row, keys);
  }

  KOGRAD_FUNCTION void prefetch(const int step) const {
    if (whole_.straight && step < length) {
      prefetch_to_l2(static_cast<const std::byte*>(data_) +
                     (whole_.offset + step * whole_.stride) * reader.codec.size);
    }
  }

 private:
  std::int64_t row_;
  const void* data_;
  Stretch whole_;
};

/// A RowSource of a job. If it `Drops`, that is without the missing elements; survivors have none.
/// Kernels are compiled both ways, as the registers for it would slow the others by a fifth.
template <class KeyType, bool Drops>
class ValidSource : public RowSource<KeyType> {
 public:
  using Key = KeyType;

  KOGRAD_FUNCTION ValidSource(const SelectJob<Key>& job, const std::int64_t row_number,
                              const std::int64_t first, const int steps,
                              const void* survivors = nullptr)
      : RowSource<Key>(job.reader, job.rows(row_number)[row_x], first, steps, survivors),
        job_(job),
        drops_(Drops && survivors == nullptr),
        mask_row_(drops_ ? job.rows.offset(row_number, row_mask) : 0) {}

  KOGRAD_FUNCTION void load(Batch& batch, Key (&keys)[RowSource<Key>::batch_size]) const {
    RowSource<Key>::load(batch, keys);
    if (Drops && drops_) {
      batch.dropped =
          job_.missing.drop(mask_row_, {this->begin + batch.first, batch.gap, batch.count}, keys);
    }
  }

 private:
  const SelectJob<Key>& job_;
  bool drops_;
  std::int64_t mask_row_;
};

/// A whole row, for a team that streams it alone. It asks for each batch while the one before is
/// searched (interleaved rows of 1024: 1.00 ms against 1.09). The filter is slower that way.
template <class KeyType, bool Drops>
class ReadAheadSource : public ValidSource<KeyType, Drops> {
 public:
  using Key = KeyType;
  static constexpr int batch_size = RowSource<Key>::batch_size;

  KOGRAD_FUNCTION ReadAheadSource(const SelectJob<Key>& job, const std::int64_t row_number,
                                  const Layout& layout)
      : ValidSource<Key, Drops>(job, row_number, 0, static_cast<int>(job.reader.length())),
        // One step from each thread reaches every 64 bytes of its warp's batch.
        ahead_((batch_size << layout.log2_along) +
               (((layout.place * layout.across + layout.slot) % batch_size) << layout.log2_gap)) {}

  KOGRAD_FUNCTION void load(Batch& batch, Key (&keys)[batch_size]) const {
    ValidSource<Key, Drops>::load(batch, keys);
    this->prefetch(static_cast<int>(batch.first) + ahead_);
  }

 private:
  int ahead_;
};

/// Keys in scratch, with the steps of the row that they came from if positions are wanted.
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

/// The keys that tie with one: itself, or all NaNs for the `missing_key` of a floating type.
template <class Key>
class TieTest {
 public:
  KOGRAD_FUNCTION TieTest(const KeyCodec<Key>& codec, const Key key) : first_(key) {
    if (codec.is_nan(key)) {
      first_ = codec.greatest + 1;
      width_ = distance<Key>(first_, codec.least - 1);
    }
  }

  /// Bit i tells whether key i, of the first `count`, ties.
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

/// Finding positions is a selection too, with positions as keys. This source gives the positions of
/// the ties of `lower`, less `origin`, and those of `upper`, if it differs, plus `span`. In that
/// order they stand as in a stable sort, in whatever order `source` is read.
template <class Source>
struct TieSource {
  using Key = typename Source::Key;
  static constexpr int batch_size = Source::batch_size;

  Source source;
  const StridedIndexer<1>& positions;  ///< Of the steps of the row.
  int length;
  TieTest<Key> lower;
  Key upper;
  bool has_upper;
  std::int64_t origin;
  int span;

  /// `found` is done, and its ties are among the `span` positions from `origin`.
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

}  // namespace kograd::impl
