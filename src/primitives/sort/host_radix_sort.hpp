/// \file
/// A stable radix sort by key for the threads of a host, least significant digit first.
#pragma once

#include "primitives/thread_group.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace kograd::impl::cpu {

/// The most bits of a digit. The counts of its bins then stay in the first-level cache.
inline constexpr int max_digit_bits = 11;

/// The keys, and where each was at first. Null places stand for 0, 1, 2 and so on.
template <class Key>
struct SortBuffers {
  Key* keys;
  Key* places;
};

/// One pass, in which each thread counts and then moves a contiguous part of the keys.
template <class Key>
void sort_by_digit(const ThreadGroup& threads, const std::int64_t size, const int shift,
                   const int bits, const SortBuffers<Key> from, const SortBuffers<Key> to) {
  const Range all{0, size};
  const std::int64_t length = ceil_div(size, threads.size());
  const std::int64_t spans = all.parts(length);
  const std::int64_t bins = std::int64_t{1} << bits;
  std::vector<std::int64_t> counts(spans * bins);
  const auto for_each_key = [&](const char* label, const auto& visit) {
    threads.for_each(label, spans, [&](const std::int64_t number, int /*worker*/) {
      std::int64_t* const own = counts.data() + number * bins;
      const Range span = all.part(number, length);
      for (std::int64_t i = span.first; i < span.end(); ++i) {
        visit(i, own[(from.keys[i] >> shift) & (bins - 1)]++);
      }
    });
  };
  for_each_key("kograd::sort::count_digits", [](std::int64_t, std::int64_t) {});
  for (std::int64_t bin = 0, start = 0; bin < bins; ++bin) {
    for (std::int64_t number = 0; number < spans; ++number) {
      start += std::exchange(counts[number * bins + bin], start);
    }
  }
  for_each_key("kograd::sort::move_keys", [=](const std::int64_t i, const std::int64_t at) {
    to.keys[at] = from.keys[i];
    to.places[at] = from.places != nullptr ? from.places[i] : static_cast<Key>(i);
  });
}

/// Sorts the `size` keys of `from`, which are below `key_count`. Returns the one of the two buffers
/// that then holds the keys and their first places.
template <class Key>
SortBuffers<Key> radix_sort(const ThreadGroup& threads, const std::int64_t size,
                            const std::int64_t key_count, SortBuffers<Key> from,
                            SortBuffers<Key> to) {
  const int key_bits = max(ceil_log2(key_count), 1);
  const int bits = ceil_div(key_bits, ceil_div(key_bits, max_digit_bits));
  for (int shift = 0; shift < key_bits; shift += bits) {
    sort_by_digit(threads, size, shift, bits, {from.keys, shift == 0 ? nullptr : from.places}, to);
    std::swap(from, to);
  }
  return from;
}

}  // namespace kograd::impl::cpu
