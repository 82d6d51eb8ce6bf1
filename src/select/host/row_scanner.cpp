#include "select/host/row_scanner.hpp"

#include <array>
#include <mutex>

namespace kograd::impl::select::host {
namespace {

using Histogram = std::array<std::int64_t, std::size_t{1} << histogram_bits>;

/// The shift that maps 0 to `greatest` onto the bins.
int bin_shift(const std::uint64_t greatest) { return max(bit_width(greatest) - histogram_bits, 0); }

}  // namespace

template <class Key>
struct RowScanner<Key>::Bin {
  std::int64_t number = 0;
  std::int64_t below = 0;  ///< The total of the bins before it.
  std::int64_t size = 0;
};

/// Sums what `count(segment, its steps, histogram)` adds, and returns the bin that holds `rank`.
template <class Key>
template <class Count>
typename RowScanner<Key>::Bin RowScanner<Key>::find_bin(const char* label, const std::int64_t rank,
                                                        const Count& count) const {
  Histogram total{};
  std::mutex mutex;
  const Range segments{0, job_.steps().parts(segment_length_)};
  const std::int64_t share = ceil_div(segments.count, threads_.size());
  threads_.for_each(label, segments.parts(share), [&](const std::int64_t number, int /*worker*/) {
    Histogram histogram{};
    const Range own = segments.part(number, share);
    for (std::int64_t segment = own.first; segment < own.end(); ++segment) {
      count(segment, job_.steps().part(segment, segment_length_), histogram);
    }
    const std::lock_guard<std::mutex> lock(mutex);
    for (std::size_t bin = 0; bin < total.size(); ++bin) {
      total[bin] += histogram[bin];
    }
  });
  Bin bin;
  while (bin.below + total[bin.number] <= rank) {
    bin.below += total[bin.number++];
  }
  bin.size = total[bin.number];
  return bin;
}

template <class Key>
Selected<Key> RowScanner<Key>::select(const Pair<std::int64_t> ranks) const {
  Key low = reader_.codec.least;
  Unsigned<Key> width = distance(low, reader_.codec.greatest);
  std::int64_t below = 0;
  std::int64_t ties = 0;
  while (width != 0) {
    const int shift = bin_shift(width);
    const auto count = [&](std::int64_t /*segment*/, const Range steps, Histogram& histogram) {
      scan(steps, [&histogram, low, width, shift](const Key* keys, const Range part) {
        for (std::int64_t i = 0; i < part.count; ++i) {
          if (distance(low, keys[i]) <= width) {
            ++histogram[distance(low, keys[i]) >> shift];
          }
        }
        return true;
      });
    };
    const Bin bin = find_bin("kograd::select::fallback", ranks.lower - below, count);
    const Unsigned<Key> passed = static_cast<Unsigned<Key>>(bin.number) << shift;
    low = step_up(low, passed);
    width = min<Unsigned<Key>>(width - passed, (Unsigned<Key>{1} << shift) - 1);
    below += bin.below;
    ties = bin.size;
  }
  const bool upper_ties = ranks.upper < below + ties;
  return {{low, upper_ties ? low : select({ranks.upper, ranks.upper}).keys.lower}, below};
}

template <class Key>
void RowScanner<Key>::count_ties(const Key key, SegmentTies& ties) const {
  const auto count_segment = [&](const std::int64_t segment, int /*worker*/) {
    std::int64_t total = 0;
    scan(job_.steps().part(segment, segment_length_), [&](Key* keys, const Range part) {
      Key found = 0;
      reader_.kernels.count_ties({keys, 1, part.count, part.count}, false, &key, &found);
      total += found;
      return true;
    });
    ties[segment] = total;
  };
  threads_.for_each("kograd::select::count_ties", job_.steps().parts(segment_length_),
                    count_segment);
}

template <class Key>
std::int64_t RowScanner<Key>::find_tie(const Key key, std::int64_t skip,
                                       const SegmentTies& ties) const {
  const SelectProblem& problem = job_.problem;
  const Range all = job_.steps();
  if (is_in_position_order(problem)) {
    std::int64_t segment = 0;
    while (ties[segment] <= skip) {
      skip -= ties[segment++];
    }
    return find_tie_in_row(reader_, problem.x, row_, all.part(segment, segment_length_), key, skip);
  }
  // Reading in the order of positions would use one element of each cache line. So a pass in the
  // order of memory builds a histogram of the ties' positions, and only one bin of it is read in
  // the order of positions.
  const int shift = bin_shift(all.count - 1);
  const std::int64_t stride = problem.by_address.run_stride(element_position);
  const auto count = [&](const std::int64_t segment, const Range steps, Histogram& histogram) {
    scan({steps.first, ties[segment] == 0 ? 0 : steps.count},
         [&](const Key* keys, const Range part) {
           for_each_run(problem.by_address, part, [&](const Range run, const auto& start) {
             const Key* const run_keys = keys + (run.first - part.first);
             for (std::int64_t i = 0; i < run.count; ++i) {
               if (run_keys[i] == key) {
                 ++histogram[(start[element_position] + i * stride) >> shift];
               }
             }
           });
           return true;
         });
  };
  const Bin bin = find_bin("kograd::select::bin_ties", skip, count);
  return find_tie_in_row(job_.reader(problem.by_position), problem.x, row_,
                         all.part(bin.number, std::int64_t{1} << shift), key, skip - bin.below);
}

template class RowScanner<std::int32_t>;
template class RowScanner<std::int64_t>;

}  // namespace kograd::impl::select::host
