/// \file
/// Long rows that go through the steps together, each in a slot, and those steps.
#pragma once

#include "select/host/long_plan.hpp"
#include "select/host/sieved.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::cpu {

template <class Key>
struct Batch {
  const Selection<Key>& selection;
  const TileMover<Key>& reader;  ///< Follows `by_address`.
  const LongPlan<Key>& plan;
  ThreadGroup threads;
  Range rows;
  std::byte* slots;

  template <class T>
  T* in_slot(const Placed<T> placed, const std::int64_t row) const {
    return placed.in(slots + (row - rows.first) * plan.slot_bytes);
  }

  /// Those of the target that comes `number` in its turn.
  Sieve<Key>& sieve(const std::int64_t row, const int number) const {
    return in_slot(plan.sieves, row)[number];
  }
  Sieve<Key>& second_sieve(const std::int64_t row, const int number) const {
    return in_slot(plan.sieves, row)[plan.turn_size + number];
  }

  /// What a sieve holds, which is not complete if it overflowed.
  Sieved<Key> contents(const Sieve<Key>& sieve) const {
    Tally total;
    for (std::int64_t segment = 0; segment < plan.segments; ++segment) {
      total += sieve.tallies[segment];
    }
    return {sieve.bracket, total, sieve.keys, min(sieve.survivors.load(), sieve.room)};
  }

  SievedSearch<Key> search() const { return {reader, selection.tuning}; }

  /// Calls `visit(row, number)` for numbers 0 to `count` - 1 of each row, in parallel.
  template <class Visit>
  void for_each_of_rows(const char* label, const std::int64_t count, const Visit& visit) const {
    threads.for_each(label, rows.count * count, [&](const std::int64_t item, int /*worker*/) {
      visit(rows.first + item / count, static_cast<int>(item % count));
    });
  }

  /// Tiles vary fastest, as neighbouring ones may share pages.
  template <class Visit>
  void for_each_tile_part(const char* label, const Range range, const std::int64_t length,
                          const Visit& visit) const {
    const std::int64_t tiles = rows.parts(plan.width);
    threads.for_each(label, tiles * range.parts(length),
                     [&](const std::int64_t item, int /*worker*/) {
                       visit(rows.part(item % tiles, plan.width), range.part(item / tiles, length));
                     });
  }
};

/// Samples each row, and from that one sample chooses the brackets of all its targets.
template <class Key>
void choose_brackets(const Batch<Key>& batch);

/// A bracket for `ranks` of what is sieved, from a sample of its keys.
template <class Key>
Pair<Key> narrower_bracket(const Batch<Key>& batch, const Sieved<Key>& sieved,
                           Pair<std::int64_t> ranks);

/// Reads the rows once, and fills a sieve for each target of the turn.
template <class Key>
void filter_rows(const Batch<Key>& batch, Range turn);

/// Fills each second sieve from the survivors in the first, with all threads.
template <class Key>
void filter_survivors(const Batch<Key>& batch, Range turn);

}  // namespace kograd::impl::cpu
