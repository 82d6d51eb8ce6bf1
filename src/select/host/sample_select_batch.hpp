/// \file
/// The rows that go through sample select together, and the steps that they go through.
#pragma once

#include "select/host/candidates.hpp"
#include "select/host/sample_select_params.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::select::host {

template <class Key>
struct RowBatch {
  const SelectJob<Key>& job;
  const TileMover<Key>& reader;  ///< Follows `by_address`.
  const SampleSelectParams<Key>& params;
  ThreadGroup threads;
  Range rows;
  std::byte* slots;

  template <class T>
  T* in_slot(const Placed<T> placed, const std::int64_t row) const {
    return placed.in(slots + (row - rows.first) * params.slot_bytes);
  }

  /// The buffers of query `number` among those of the current read.
  CandidateBuffer<Key>& buffer(const std::int64_t row, const int number) const {
    return in_slot(params.buffers, row)[number];
  }
  CandidateBuffer<Key>& second_buffer(const std::int64_t row, const int number) const {
    return in_slot(params.buffers, row)[params.queries_per_read + number];
  }

  /// The contents of a buffer. They are not complete if it overflowed.
  Candidates<Key> contents(const CandidateBuffer<Key>& buffer) const {
    BracketCounts total;
    for (std::int64_t segment = 0; segment < params.segments; ++segment) {
      total += buffer.segment_counts[segment];
    }
    return {buffer.bracket, total, buffer.keys, min(buffer.candidates.load(), buffer.room)};
  }

  CandidateSearch<Key> search() const { return {reader, job.tuning}; }

  /// Calls `visit(row, number)` for numbers 0 to `count` - 1 of each row, in parallel.
  template <class Visit>
  void for_each_of_rows(const char* label, const std::int64_t count, const Visit& visit) const {
    threads.for_each(label, rows.count * count, [&](const std::int64_t item, int /*worker*/) {
      visit(rows.first + item / count, static_cast<int>(item % count));
    });
  }

  /// Calls `visit(rows of a tile, part of range)` in parallel. The tile changes fastest, because
  /// neighbouring tiles may share pages.
  template <class Visit>
  void for_each_tile_part(const char* label, const Range range, const std::int64_t length,
                          const Visit& visit) const {
    const std::int64_t tiles = rows.parts(params.width);
    threads.for_each(
        label, tiles * range.parts(length), [&](const std::int64_t item, int /*worker*/) {
          visit(rows.part(item % tiles, params.width), range.part(item / tiles, length));
        });
  }
};

/// Samples each row, and from that one sample chooses the brackets of all its queries.
template <class Key>
void choose_brackets(const RowBatch<Key>& batch);

/// A narrower bracket for `ranks`, from a sample of the candidates.
template <class Key>
Pair<Key> narrower_bracket(const RowBatch<Key>& batch, const Candidates<Key>& candidates,
                           Pair<std::int64_t> ranks);

/// Reads the rows once, and fills the buffer of each query in `read`.
template <class Key>
void filter_rows(const RowBatch<Key>& batch, Range read);

/// Filters the candidates again, with all threads, from each first buffer into the second.
template <class Key>
void filter_candidates(const RowBatch<Key>& batch, Range read);

}  // namespace kograd::impl::select::host
