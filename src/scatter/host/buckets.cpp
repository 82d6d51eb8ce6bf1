#include "scatter/host/buckets.hpp"

#include "scatter/host/pieces.hpp"
#include "scatter/host/sorted_points.hpp"

#include <algorithm>
#include <new>
#include <vector>

namespace kograd::impl::scatter::host {
namespace {

std::int64_t strip_of(const IterationSpace& whole) {
  return even_strip(whole.columns().extent, block_size);
}

/// The logarithm of the rows in a bucket that fits the cache and leaves ample buckets.
int bucket_shift(const std::int64_t rows, const std::int64_t row_bytes,
                 const std::int64_t tile_bytes) {
  const std::int64_t fitting = min(tile_bytes / row_bytes, rows / ample_items);
  return bit_width(max<std::int64_t>(fitting, 1)) - 1;
}

/// Every piece clears and merges a state, so these buckets are smaller.
int skewed_shift(const Tuning& tuning, const IterationSpace& whole, const Kernel& kernel) {
  return bucket_shift(whole.target_rows(), strip_of(whole) * kernel.needs().whole_cell_bytes,
                      tuning.tile_bytes / 4);
}

/// The rows of a hash table that has room for one target for each point.
std::int64_t hashed_rows(const IterationSpace& whole) { return whole.point_rows() * 3 / 2 + 1; }

int choose_shift(const Tuning& tuning, const ThreadGroup& threads, const IterationSpace& whole,
                 const Kernel& kernel, const Bucketing bucketing) {
  // The tiles of all workers take at most 16 bytes for each point.
  const std::int64_t tile_bytes =
      min(tuning.tile_bytes, 16 * whole.point_rows() * whole.columns().extent / threads.size());
  if (bucketing == Bucketing::hashed) {
    // Few points need not be spread over ample buckets.
    return bucket_shift(hashed_rows(whole) * (threads.size() == 1 ? ample_items : 1),
                        strip_of(whole) * kernel.needs().cell_bytes,
                        min(tile_bytes, tuning.tile_bytes / 4));
  }
  if (bucketing == Bucketing::in_out) {
    return bucket_shift(whole.target_rows(), 1, std::int64_t{1} << 31);
  }
  return bucketing == Bucketing::skewed
             ? skewed_shift(tuning, whole, kernel)
             : bucket_shift(whole.target_rows(), strip_of(whole) * kernel.needs().whole_cell_bytes,
                            tile_bytes);
}

class Buckets {
 public:
  Buckets(const Step& step, const ThreadGroup& threads, const ScatterProblem& problem,
          const IterationSpace& whole, const Kernel& kernel, Bucketing bucketing);

  void run() const;

 private:
  /// Some chunks of a bucket with many points.
  struct Cut {
    std::int64_t bucket;
    Range chunks;
    std::int64_t number;
    std::int64_t count;  ///< Of the pieces of its bucket.
  };

  void allocate(Host& host, Bucketing bucketing);
  void sort() const;
  std::vector<Cut> cut_crowded_buckets() const;
  Tile tile(std::int64_t bucket, std::int64_t strip) const;
  Range rows_of(const std::int64_t bucket) const {
    return rows_.part(bucket, std::int64_t{1} << shift_);
  }

  const ThreadGroup& threads_;
  const ScatterProblem& problem_;
  const IterationSpace& whole_;
  const Kernel& kernel_;

  Range columns_;
  Range rows_;  ///< Of the targets, or of the hash table.
  std::int64_t strip_;
  std::int64_t strip_count_;
  int shift_;
  std::int64_t bucket_count_;
  std::int64_t piece_length_ = 0;  ///< 0 unless crowded buckets are cut.

  WorkspaceLayout layout_;
  SortedPoints sorted_;
  HashTable table_;
  std::byte* notes_ = nullptr;
  States piece_states_{};

  /// The memory of each worker. It serves first for the chunk that it sorts, and later for its
  /// tile.
  States sorting_{};
  States tile_states_{};
};

Buckets::Buckets(const Step& step, const ThreadGroup& threads, const ScatterProblem& problem,
                 const IterationSpace& whole, const Kernel& kernel, const Bucketing bucketing)
    : threads_(threads),
      problem_(problem),
      whole_(whole),
      kernel_(kernel),
      columns_{0, whole.columns().extent},
      rows_{0, bucketing == Bucketing::hashed ? hashed_rows(whole) : whole.target_rows()},
      strip_(strip_of(whole)),
      strip_count_(columns_.parts(strip_)),
      shift_(choose_shift(step.tuning, threads, whole, kernel, bucketing)),
      bucket_count_(rows_.parts(std::int64_t{1} << shift_)),
      sorted_(step.tuning, problem, whole, kernel.needs(), shift_, bucket_count_, layout_) {
  if (bucketing == Bucketing::hashed) {
    table_.size = rows_.count;
  } else if (bucketing == Bucketing::skewed) {
    // The states of the pieces take at most 32 bytes for each point.
    piece_length_ = max(ceil_div(whole.point_rows(), ample_items),
                        max(kernel.needs().cell_bytes / 16, std::int64_t{1}) << shift_);
  }
  allocate(step.host, bucketing);
}

void Buckets::allocate(Host& host, const Bucketing bucketing) {
  const Kernel::Needs& needs = kernel_.needs();
  const std::int64_t points = whole_.point_rows();
  const std::int64_t tile_cells = strip_ << shift_;
  std::int64_t cell_bytes = table_.size > 0 ? needs.cell_bytes : needs.whole_cell_bytes;
  if (bucketing == Bucketing::in_out) {
    cell_bytes = 0;
  }
  sorting_.stride = round_up(sorted_.scratch_bytes(), cache_line_bytes);
  sorting_.count = threads_.at_most(sorted_.chunk_count()).size();
  tile_states_.stride = round_up(tile_cells * cell_bytes, cache_line_bytes);
  tile_states_.count = threads_.at_most(bucket_count_ * strip_count_).size();
  piece_states_.stride = piece_stride(tile_cells, kernel_);
  piece_states_.count = piece_length_ == 0 ? 0 : points / piece_length_ * strip_count_;

  const auto keys = layout_.add<std::atomic<std::int64_t>>(table_.size);
  const auto point_state =
      layout_.add<std::byte>(points * columns_.count * needs.point_state_bytes);
  const auto piece_states = layout_.add<std::byte>(piece_states_.count * piece_states_.stride);
  const auto scratch = layout_.add<std::byte>(
      max(sorting_.count * sorting_.stride, tile_states_.count * tile_states_.stride));

  std::byte* const memory = host.workspace(layout_.bytes());
  sorted_.place_in(memory);
  table_.keys = table_.size > 0 ? keys.in(memory) : nullptr;
  notes_ = point_state.in(memory);
  piece_states_.first = piece_states.in(memory);
  sorting_.first = tile_states_.first = scratch.in(memory);
}

Tile Buckets::tile(const std::int64_t bucket, const std::int64_t strip) const {
  return {TileOrigin(whole_, {}, columns_.part(strip, strip_)), rows_of(bucket), table_.keys,
          notes_ + strip * strip_ * whole_.point_rows() * kernel_.needs().point_state_bytes};
}

void Buckets::sort() const {
  if (table_.keys != nullptr) {
    threads_.for_each("kograd::scatter::clear", bucket_count_,
                      [&](const auto bucket, int /*worker*/) {
                        const Range places = rows_of(bucket);
                        for (std::int64_t place = places.first; place < places.end(); ++place) {
                          new (table_.keys + place) std::atomic<std::int64_t>(0);
                        }
                      });
  }
  threads_.for_each("kograd::scatter::sort", sorted_.chunk_count(),
                    [&](const auto chunk, const int worker) {
                      sorted_.sort_chunk(chunk, table_, sorting_[worker]);
                    });
}

/// Each piece ends with the chunk that brings its bucket to the next multiple of the length.
std::vector<Buckets::Cut> Buckets::cut_crowded_buckets() const {
  if (piece_length_ == 0) {
    return {};
  }
  std::vector<std::int64_t> sizes(bucket_count_);
  for (std::int64_t chunk = 0; chunk < sorted_.chunk_count(); ++chunk) {
    for (std::int64_t bucket = 0; bucket < bucket_count_; ++bucket) {
      sizes[bucket] += sorted_.segment(chunk, bucket).count;
    }
  }
  std::vector<Cut> cuts;
  for (std::int64_t bucket = 0; bucket < bucket_count_; ++bucket) {
    const std::int64_t count = sizes[bucket] / piece_length_;
    std::int64_t chunk = 0;
    std::int64_t seen = 0;
    for (std::int64_t number = 0; number < count && count > 1; ++number) {
      const std::int64_t first = chunk;
      while (seen < even_part(sizes[bucket], count, number).end()) {
        seen += sorted_.segment(chunk++, bucket).count;
      }
      cuts.push_back({bucket, {first, chunk - first}, number, count});
    }
  }
  return cuts;
}

void Buckets::run() const {
  using Segments = SortedPoints::Segments;
  if (threads_.is_dry_run()) {
    return;  // Between the kernels it reads what they have counted.
  }
  sort();
  const std::vector<Cut> cuts = cut_crowded_buckets();
  if (const auto count = static_cast<std::int64_t>(cuts.size()); count > 0) {
    run_pieces(threads_, problem_, kernel_, count * strip_count_,
               [&](const auto item, const auto& visit) {
                 const Cut& cut = cuts[item % count];
                 const Tile whole = tile(cut.bucket, item / count);
                 visit({whole,
                        {piece_states_[item - cut.number], cut.count, piece_states_.stride},
                        cut.number,
                        Segments(sorted_, whole, cut.chunks)});
               });
  }
  const Range chunks{0, sorted_.chunk_count()};
  threads_.for_each("kograd::scatter::buckets", bucket_count_ * strip_count_,
                    [&](const auto item, const int worker) {
                      const std::int64_t bucket = item / strip_count_;
                      if (std::none_of(cuts.begin(), cuts.end(),
                                       [&](const Cut& cut) { return cut.bucket == bucket; })) {
                        const Tile whole = tile(bucket, item % strip_count_);
                        kernel_.run(whole, tile_states_[worker], Segments(sorted_, whole, chunks));
                      }
                    });
  if (sorted_.holds_results()) {
    threads_.for_each("kograd::scatter::unsort", chunks.count,
                      [&](const auto chunk, int /*worker*/) { sorted_.unsort_results(chunk); });
  }
}

}  // namespace

bool are_indices_skewed(const Step& step, const IterationSpace& whole, const Kernel& kernel) {
  const int shift = skewed_shift(step.tuning, whole, kernel);
  const TileOrigin origin(whole, {}, {0, 1});
  Table table;
  std::int64_t buckets[skew_samples];
  for (int sample = 0; sample < skew_samples; ++sample) {
    const std::int64_t row = multiply_high(scrambled(sample), whole.point_rows());
    buckets[sample] = origin.locate({row, 1}, table, true).cells[0] >> shift;
  }
  std::sort(buckets, buckets + skew_samples);
  constexpr int crowd = skew_samples / skewed_share;
  for (int sample = crowd; sample < skew_samples; ++sample) {
    if (buckets[sample] == buckets[sample - crowd]) {
      return true;
    }
  }
  return false;
}

void run_in_buckets(const Step& step, const ThreadGroup& threads, const ScatterProblem& problem,
                    const IterationSpace& whole, const Kernel& kernel, const Bucketing bucketing) {
  Buckets(step, threads, problem, whole, kernel, bucketing).run();
}

}  // namespace kograd::impl::scatter::host
