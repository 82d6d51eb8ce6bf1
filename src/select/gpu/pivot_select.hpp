/// \file
/// Quickselect by counting (see pivot_search.hpp), for the plain median of rows that fit the
/// registers of 4 to 32 lanes. If a whole warp holds the row, a histogram narrows the range first.
/// It reads x once, and needs no workspace.
#pragma once

#include "select/gpu/median_rows.hpp"
#include "select/gpu/pivot_search.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/row_histogram.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl::select::gpu {

template <class Key, int Width, int Size>
struct PivotSelect {
  static constexpr int max_threads = tuning::register_team_size;
  static constexpr int registers = tuning::registers_with_keys(Size * sizeof(Key));

  /// With fewer lanes a warp holds several rows, which share the cost of choosing each pivot.
  static constexpr bool has_histogram = Width == 32;
  using Histogram = RowHistogram<Key, Width>;
  using ThreadBins = typename Histogram::ThreadBins;
  using Sizes = PivotSearchSizes<Width, Size>;

  /// The PivotSearch reuses the shared memory of the histogram.
  static constexpr int row_scratch_bytes =
      has_histogram ? Width * sizeof(ThreadBins) : Sizes::scratch_keys * sizeof(Key);

  MedianRows<Key> io;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const LaneGroup<typename Team::Warp, Width> group(team.rank());
    const std::int64_t number = team.number() * (team.size() / Width) + team.rank() / Width;
    std::byte* const scratch = team.scratch() + team.rank() / Width * row_scratch_bytes;
    const RowReader<Key>& reader = io.reader;
    const std::int64_t row = io.start(number);

    Key sample[Sizes::samples / Width];
    reader.gather(row, sample_steps<Size>(group, io.length()), sample);
    const Batch batch = lane_batch<Size>(group, io.length());
    Key keys[Size];
    reader.template load<Width>(row, batch, keys);
    reader.encode(sample);
    put_nans_last(reader.codec, Sizes::samples / Width, sample);
    const int values = group.sum(put_any_nans_last(group, reader.codec, batch.count, keys));
    const Pair<int> ranks = io.rule.ranks(0, values);
    const bool wanted = !io.rule.is_undefined(values, io.length());

    PivotSearch<LaneGroup<typename Team::Warp, Width>, Key, Size> search(
        group, reader, row, keys, values, reinterpret_cast<Key*>(scratch));
    if constexpr (has_histogram) {
      const KeyBins<Key> bins = Histogram::place_bins(group, reader.codec, sample, Width);
      int sample_bin[1] = {};
      bins.for_each_bin(sample, [&](const int bin) {
        sample_bin[0] = sample[0] == missing_key<Key>() ? missing_key<int>() : bin;
      });
      if (count_equal_pairs(group, sample_bin) < tuning::crowded_sample_pairs && wanted) {
        auto* const counts = reinterpret_cast<ThreadBins*>(scratch);
        counts[group.lane()] = {};
        group.sync();
        const Histogram histogram(reader.codec, bins, Width, counts);
        histogram.count(group, group.lane(), keys);
        const KeyRange<Key> range = histogram.around(group, ranks, values);
        group.sync();
        search.restrict_to(range);
      }
    }
    io.write(group, number, values, search.select(sample, ranks, wanted),
             [&]() -> const Key(&)[Size] { return keys; });
  }
};

template <class Key, class Space>
void launch_pivot_select(const Space& space, const SelectProblem& problem) {
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    using Kernel = PivotSelect<Key, Shape::lanes, Shape::size>;
    launch_rows<Shape::lanes>(space, "kograd::select::pivot", problem.row_count(),
                              Kernel::row_scratch_bytes, Kernel{MedianRows<Key>(problem)});
  };
  const std::int64_t length = problem.row_length();
  if constexpr (sizeof(Key) == 4) {
    // The shapes have few lanes with many keys each, because a warp runs the searches of all its
    // rows at once.
    with_first_fit<RegisterShape<4, 48>, RegisterShape<8, 32>, RegisterShape<8, 48>,
                   RegisterShape<8, 64>, RegisterShape<16, 48>, RegisterShape<32, 32>,
                   RegisterShape<32, 48>, RegisterShape<32, 64>>(length, launch);
  } else {
    with_first_fit<RegisterShape<4, 32>, RegisterShape<8, 24>, RegisterShape<8, 32>,
                   RegisterShape<16, 24>, RegisterShape<16, 32>, RegisterShape<32, 24>,
                   RegisterShape<32, 32>>(length, launch);
  }
}

template <class Space>
void pivot_select(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type,
                [&](auto key) { launch_pivot_select<decltype(key)>(space, problem); });
}

}  // namespace kograd::impl::select::gpu
