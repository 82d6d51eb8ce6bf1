/// \file
/// The tuning of the regimes for CPUs. Measurements are of float32, on a Zen 3 core with AVX2
/// unless they name a Xeon, which has AVX-512.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kograd::impl::cpu {

/// The sizes of the sorting networks; steps of a quarter bound the padding. Merges join blocks of
/// the largest. Larger ones gain little on that, and would take minutes to compile. With vectors of
/// 16 bytes, that holds from a smaller size.
inline constexpr int network_sizes[] = {1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32};
inline constexpr int max_network_size = 32;
inline constexpr int max_narrow_network_size = 16;

/// Rows up to this length are sorted on the stack, whatever their number.
inline constexpr int max_short_length = 128;

/// The most rows in a tile on the stack. Of interleaved rows, it reads 2 KiB at a stretch.
inline constexpr int max_tile_rows = 512;

/// The keys of a tile on the stack take at most this, and those of a slice that is transposed.
inline constexpr int tile_bytes = 64 << 10;
inline constexpr int slice_bytes = 16 << 10;

/// Other middle rows are read so many bytes at a time, whose prefetches overlap their searches.
inline constexpr int middle_batch_bytes = 2 << 10;

/// The tile of interleaved middle rows should stay in a core's second-level cache.
inline constexpr int middle_tile_bytes = 256 << 10;

/// Rows that start closer than this are read together. Alone, runs of 64 bytes take 2.5 times as
/// long.
inline constexpr int near_row_bytes = 256;

/// Shorter runs are read through tables of offsets, for so many rows and steps at a time.
inline constexpr int least_run_length = 8;
inline constexpr int gather_extent = 256;

/// How far loads ask ahead: about the latency of memory times the bandwidth of a core.
inline constexpr int prefetch_bytes = 2048;

/// A search takes its pivots from so many keys, and ranks all pairs of so many candidates.
inline constexpr int search_sample_size = 16;
inline constexpr int search_finish_size = 32;

/// Several targets share a sample of so many keys. The brackets that it gives hold up to 30% of the
/// keys, and miss once in 10 times; wider ones cost more than the misses.
inline constexpr int guess_sample_size = 32;
inline constexpr float guess_deviations = 1.6F;
inline constexpr int least_guessed_count = 8 * guess_sample_size;

/// Long rows are cut into at most so many segments, which threads share. Only one is read again
/// for a position, and only those with ties for a gradient.
inline constexpr int max_segments = 256;

/// A tile of interleaved long rows is this wide in keys: two cache lines, which load as a pair.
inline constexpr int long_tile_bytes = 128;

/// To fit such a tile into the workspace, its sample may grow to one in so many steps.
inline constexpr int least_steps_per_sample = 8;

/// The steps of a long row that are read, then filtered. The prefetches of a longer stretch no
/// longer overlap the filtering.
inline constexpr int filter_steps = 256;

/// A row that is read alone takes as many bytes at a time if its elements are smaller than keys.
inline constexpr int max_filter_steps = 4 * filter_steps;

/// One pass tests so many brackets together, whose constants still fit the registers. One read of
/// a long row serves two such groups; one of interleaved rows, whose queues fill the stack, one.
inline constexpr int max_group_size = 4;
inline constexpr int max_turn_size = 2 * max_group_size;

/// A second filter samples so many survivors. Its bracket then holds 9% of them, give or take
/// 0.7%, and has room for an eighth.
inline constexpr int max_second_sample_size = 2048;
inline constexpr int second_room_divisor = 8;

/// A round of the fallback finds so many bits of a key; its counts fit the first-level cache.
inline constexpr int histogram_bits = 11;

/// The choices that tests force.
struct Tuning {
  /// Rows up to this length go through a network. \pre At most max_short_length.
  std::int64_t short_length = max_short_length;

  /// Longer rows are sorted too, up to this length for each SIMD lane and target, as the sort
  /// serves them all, and `sorted_length` in all; wide keys get half of that. A median sorts less.
  /// Interleaved rows, which only a search must transpose, get half as much again. With AVX2 and
  /// with AVX-512, sorting and searching take the same time there.
  std::int64_t sorted_length_per_lane = 16;
  std::int64_t halved_length_per_lane = 20;
  std::int64_t sorted_length = 4 << 10;

  /// So many targets are each searched for in all keys of a middle row. More split the keys.
  int unsplit_targets = 3;

  /// Longer rows are sampled and filtered: their keys would leave the second-level cache. As
  /// the filter pays for each target, the length grows by the factor 1 + 2 + ... + targets.
  std::int64_t middle_length = 32 << 10;

  /// So are rows from this length, if the tiles of the middle regime exceed the workspace or are
  /// too few for the threads.
  std::int64_t crowded_length = 4 << 10;

  /// A thread is started for so many elements, about 10 microseconds of work.
  std::int64_t elements_per_thread = 16 << 10;

  /// The least steps in a segment of a long row.
  std::int64_t segment_length = 1024;

  /// The bracket of a long row reaches this many standard deviations to either side of the rank in
  /// the sample. At 4 it misses once in 16,000 rows.
  double bracket_deviations = 4;

  /// Scales the room for a long row's survivors.
  double survivor_room = 1;

  /// From this length, threads that would wait for the search of the survivors filter them again.
  std::int64_t second_filter_length = 2 << 20;

  /// \pre From 1 to max_second_sample_size.
  int second_sample_size = max_second_sample_size;

  /// After so many rounds that remove under a quarter of the candidates, a search divides the
  /// range of keys instead of sampling, which bounds its time.
  int barren_rounds = 3;

  /// A gradient of so many bytes, in rows of at least `streamed_row_bytes`, is stored past the
  /// caches. That takes a third less time on a Xeon.
  std::int64_t streamed_bytes = 32 << 20;
  std::int64_t streamed_row_bytes = 4 << 10;

  /// From so many bytes, a tile of a gradient does not stay in the cache between two passes.
  std::int64_t uncached_tile_bytes = 1 << 20;

  /// The workspace may take a tenth of the input, or this.
  std::int64_t least_workspace_bytes = 1'000'000;

  std::int64_t workspace_limit(const std::int64_t input_bytes) const {
    return std::max(input_bytes / 10, least_workspace_bytes);
  }
};

}  // namespace kograd::impl::cpu
