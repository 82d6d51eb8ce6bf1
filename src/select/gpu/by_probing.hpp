/// \file
/// The plain median of middle rows that some lanes of a warp hold in registers and probe. A whole
/// warp starts from a histogram. One read, no workspace.
#pragma once

#include "select/gpu/median_rows.hpp"
#include "select/gpu/prober.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/row_histogram.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key, int Lanes, int Size>
struct SelectByProbing {
  static constexpr int max_threads = gpu_tuning::register_team_size;
  static constexpr int registers = gpu_tuning::registers_with_keys(Size * sizeof(Key));

  /// With fewer lanes, a warp pays for each probe's aim once for several rows.
  static constexpr bool has_histogram = Lanes == 32;
  using Histogram = RowHistogram<Key, Lanes>;
  using ThreadBins = typename Histogram::ThreadBins;
  using Sizes = ProberSizes<Lanes, Size>;

  /// The Prober takes the place of the histogram.
  static constexpr int row_scratch_bytes =
      has_histogram ? Lanes * sizeof(ThreadBins) : Sizes::scratch_keys * sizeof(Key);

  MedianRows<Key> io;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const LaneGroup<typename Team::Warp, Lanes> group(team.rank());
    const std::int64_t number = team.number() * (team.size() / Lanes) + team.rank() / Lanes;
    std::byte* const scratch = team.scratch() + team.rank() / Lanes * row_scratch_bytes;
    const RowReader<Key>& reader = io.reader;
    const std::int64_t row = io.start(number);

    Key sample[Sizes::samples / Lanes];
    reader.gather(row, sample_steps<Size>(group, io.length()), sample);
    const Batch batch = lane_batch<Size>(group, io.length());
    Key keys[Size];
    reader.template load<Lanes>(row, batch, keys);
    reader.encode(sample);
    put_nans_last(reader.codec, Sizes::samples / Lanes, sample);
    const int values = group.sum(put_any_nans_last(group, reader.codec, batch.count, keys));
    const Pair<int> ranks = io.rule.ranks(0, values);
    const bool wanted = !io.rule.is_undefined(values, io.length());

    Prober<LaneGroup<typename Team::Warp, Lanes>, Key, Size> prober(
        group, reader, row, keys, values, reinterpret_cast<Key*>(scratch));
    if constexpr (has_histogram) {
      const KeyBins<Key> bins = Histogram::place_bins(group, reader.codec, sample, Lanes);
      int sample_bin[1] = {};
      bins.for_each_bin(sample, [&](const int bin) {
        sample_bin[0] = sample[0] == missing_key<Key>() ? missing_key<int>() : bin;
      });
      if (count_equal_pairs(group, sample_bin) < gpu_tuning::crowded_sample_pairs && wanted) {
        auto* const counts = reinterpret_cast<ThreadBins*>(scratch);
        counts[group.lane()] = {};
        group.sync();
        const Histogram histogram(reader.codec, bins, Lanes, counts);
        histogram.count(group, group.lane(), keys);
        const KeyRange<Key> range = histogram.around(group, ranks, values);
        group.sync();
        prober.restrict_to(range);
      }
    }
    io.write(group, number, values, prober.select(sample, ranks, wanted),
             [&]() -> const Key(&)[Size] { return keys; });
  }
};

template <class Key, class Space>
void launch_probing(const Space& space, const SelectProblem& problem) {
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    using Kernel = SelectByProbing<Key, Shape::lanes, Shape::size>;
    const int team_size = Teams<Space>::device(space).team_size(
        Kernel::max_threads, ceil_div<std::size_t>(Kernel::row_scratch_bytes, Shape::lanes),
        Kernel::registers);
    const int team_rows = team_size / Shape::lanes;
    Teams<Space>::launch(space, "kograd::select::probing",
                         {ceil_div(problem.row_count(), team_rows), team_size,
                          static_cast<std::size_t>(team_rows) * Kernel::row_scratch_bytes},
                         Kernel{MedianRows<Key>(problem)});
  };
  const std::int64_t length = problem.row_length();
  if constexpr (sizeof(Key) == 4) {
    // Few lanes with many keys each, as a warp pays for the search once for all its rows.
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
void select_by_probing(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) { launch_probing<decltype(key)>(space, problem); });
}

}  // namespace kograd::impl
