/// \file
/// The tuning constants of the regimes for CPUs. Measurements are for float32, on a Zen 3 core with
/// AVX2, unless they name a Xeon, which has AVX-512.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kograd::impl::select::host {

/// The numbers of wires for which there is a sorting network. Each is about a quarter more than the
/// last, which bounds the padding.
inline constexpr int network_sizes[] = {1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32};

/// The largest network, whose blocks the merges join. Larger ones gain little, and would take
/// minutes to compile.
inline constexpr int max_network_size = 32;

/// The same for vectors of 16 bytes, where larger ones stop paying sooner.
inline constexpr int max_narrow_network_size = 16;

/// Rows up to this length are sorted on the stack, whatever their number.
inline constexpr int max_short_length = 128;

/// The most rows in a tile on the stack. Interleaved rows are then read 2 KiB at a time.
inline constexpr int max_tile_rows = 512;

/// The most bytes of keys in a tile on the stack.
inline constexpr int tile_bytes = 64 << 10;

/// The most bytes of keys in a slice that is transposed, or that must stay in the first-level
/// cache.
inline constexpr int slice_bytes = 16 << 10;

/// The bytes of contiguous rows that pivot select loads at a time, so that the prefetches overlap
/// the searches.
inline constexpr int middle_batch_bytes = 2 << 10;

/// The most bytes in a tile of longer interleaved rows, which should stay in a core's second-level
/// cache.
inline constexpr int middle_tile_bytes = 256 << 10;

/// Rows that start fewer than this many bytes apart are read together. Read alone, runs of 64 bytes
/// take 2.5 times as long.
inline constexpr int near_row_bytes = 256;

/// Runs of fewer elements than this are read through tables of offsets.
inline constexpr int least_run_length = 8;

/// The number of rows, and of steps, in one such table.
inline constexpr int gather_extent = 256;

/// The prefetch distance in bytes: about the latency of memory times the bandwidth of a core.
inline constexpr int prefetch_bytes = 2048;

/// The keys in the sample from which a search takes its pivots.
inline constexpr int search_sample_size = 16;

/// The number of candidates at which a search stops, and ranks them by comparing all pairs.
inline constexpr int search_finish_size = 32;

/// The keys in the sample that several queries share for their first brackets.
inline constexpr int guess_sample_size = 32;

/// Half the width of such a bracket, in standard deviations. It holds up to 30% of the keys, and
/// misses once in 10 times. A wider one would cost more than the misses do.
inline constexpr float guess_deviations = 1.6F;

/// That sample is drawn only if there are more values than this.
inline constexpr int least_guessed_count = 8 * guess_sample_size;

/// The most segments into which a long row is cut for the threads. Only one segment is read again
/// for a position, and only those with ties for a gradient.
inline constexpr int max_segments = 256;

/// The width of a tile of interleaved long rows, in bytes of keys: two cache lines, which
/// processors load as a pair.
inline constexpr int long_tile_bytes = 128;

/// To fit such a tile into the workspace, its sample may grow to one key for this many steps.
inline constexpr int least_steps_per_sample = 8;

/// The steps of a long row that are loaded and then filtered. With more, the prefetches no longer
/// overlap the filtering.
inline constexpr int filter_steps = 256;

/// The most steps for a row that is read alone. If its elements are smaller than keys, it takes
/// more steps, to read the same number of bytes.
inline constexpr int max_filter_steps = 4 * filter_steps;

/// The most brackets that one pass tests together. Their constants still fit the registers.
inline constexpr int max_group_size = 4;

/// The most queries that one read of a long row serves: two groups. Interleaved rows get only one,
/// because their queues fill the stack.
inline constexpr int max_queries_per_read = 2 * max_group_size;

/// The candidates that the second filter samples. Its bracket then holds 9% of them, give or take
/// 0.7%.
inline constexpr int max_second_sample_size = 2048;

/// The second buffer has the capacity of the first divided by this.
inline constexpr int second_room_divisor = 8;

/// The bits of a key that one pass of radix select finds. Its histogram fits the first-level cache.
inline constexpr int histogram_bits = 11;

/// The constants that tests change to force a regime.
struct Tuning {
  /// Rows up to this length always go through a network. \pre It is at most `max_short_length`.
  std::int64_t short_length = max_short_length;

  /// Longer rows are sorted too, up to this many elements for each SIMD lane and query, because one
  /// sort serves all queries. Interleaved rows get half as much again, because only a search must
  /// transpose them. At that length sorting and searching take the same time, with AVX2 and with
  /// AVX-512.
  std::int64_t sorted_length_per_lane = 16;

  /// The same for a median, which needs only part of a sort.
  std::int64_t halved_length_per_lane = 20;

  /// The longest rows that are ever sorted, in elements. With 64-bit keys it is half of this.
  std::int64_t sorted_length = 4 << 10;

  /// The most queries that pivot select searches for in all keys of a row. With more, it partitions
  /// the keys.
  int unsplit_queries = 3;

  /// The longest rows for pivot select, in elements: the keys of longer ones would leave the
  /// second-level cache. Sample select pays for each query, so the limit grows by the factor 1 + 2
  /// + ... + queries.
  std::int64_t middle_length = 32 << 10;

  /// From this length, in elements, sample select also takes over if the tiles of pivot select
  /// exceed the workspace, or are too few for the threads.
  std::int64_t crowded_length = 4 << 10;

  /// The elements for which one more thread is used: about 10 microseconds of work.
  std::int64_t elements_per_thread = 16 << 10;

  /// The fewest steps in a segment of a long row.
  std::int64_t segment_length = 1024;

  /// The bracket of a long row reaches this many standard deviations to either side of the rank in
  /// the sample. At 4 it misses once in 16,000 rows.
  double bracket_deviations = 4;

  /// A factor on the capacity of the candidate buffers.
  double candidate_room = 1;

  /// From this row length, threads that would be idle during the final search filter the candidates
  /// again.
  std::int64_t second_filter_length = 2 << 20;

  /// The sample of that second filter. \pre It is from 1 to `max_second_sample_size`.
  int second_sample_size = max_second_sample_size;

  /// After this many rounds that remove under a quarter of the candidates, a search divides the
  /// range of keys instead of sampling. That bounds its time.
  int max_stalled_rounds = 3;

  /// The smallest gradient, in bytes, that is written with non-temporal stores. They take a third
  /// less time on a Xeon.
  std::int64_t streamed_bytes = 32 << 20;

  /// The shortest rows of such a gradient, in bytes.
  std::int64_t streamed_row_bytes = 4 << 10;

  /// From this many bytes, a tile of a gradient does not stay in the cache between two passes.
  std::int64_t uncached_tile_bytes = 1 << 20;

  /// The workspace may take a tenth of the input, or this many bytes if that is more.
  std::int64_t least_workspace_bytes = 1'000'000;

  std::int64_t workspace_limit(const std::int64_t input_bytes) const {
    return std::max(input_bytes / 10, least_workspace_bytes);
  }
};

}  // namespace kograd::impl::select::host
