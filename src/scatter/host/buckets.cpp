#include "scatter/host/buckets.hpp"

#include "core/workspace_layout.hpp"

#include <algorithm>
#include <new>
#include <vector>

namespace kograd::impl::host_scatter {
namespace {

std::uint64_t scrambled(std::uint64_t bits) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  bits *= golden_ratio;
  return (bits ^ (bits >> 32)) * golden_ratio;
}

std::int64_t strip_of(const Box& whole) { return even_strip(whole.columns().extent, block_size); }

/// The logarithm of the rows in a bucket that fits the cache and leaves ample buckets.
int bucket_shift(const std::int64_t rows, const std::int64_t row_bytes,
                 const std::int64_t tile_bytes) {
  const std::int64_t fitting = min(tile_bytes / row_bytes, rows / ample_items);
  return bit_width(max<std::int64_t>(fitting, 1)) - 1;
}

/// Every piece clears and merges a state, so these buckets are smaller.
int skewed_shift(const Tuning& tuning, const Box& whole, const Kernel& kernel) {
  return bucket_shift(whole.target_rows(), strip_of(whole) * kernel.needs().whole_cell_bytes,
                      tuning.tile_bytes / 4);
}

/// Gives each row of targets that is hit a place, whichever thread meets it first.
struct HashTable {
  std::atomic<std::int64_t>* keys = nullptr;  ///< A row plus 1, or 0.
  std::int64_t size = 0;

  std::int64_t home(const std::int64_t row) const { return multiply_high(scrambled(row), size); }

  void replace_by_places(std::int64_t* const rows, const std::int64_t count) const {
    for (std::int64_t i = 0; i < count; ++i) {
      prefetch(keys, home(rows[min(i + prefetch_points, count - 1)]) * sizeof(*keys));
      const std::int64_t wanted = rows[i] + 1;
      std::int64_t place = home(rows[i]);
      for (;; place = place + 1 == size ? 0 : place + 1) {
        std::int64_t key = keys[place].load(std::memory_order_relaxed);
        if ((key == 0 &&
             keys[place].compare_exchange_strong(key, wanted, std::memory_order_relaxed)) ||
            key == wanted) {
          break;
        }
      }
      rows[i] = place;
    }
  }
};

class Buckets {
 public:
  Buckets(const Step& step, const Team& team, const ScatterProblem& problem, const Box& whole,
          const Kernel& kernel, Bucketing bucketing);

  void run() const;

 private:
  class Segments;

  /// Some chunks of a bucket with many points.
  struct Piece {
    std::int64_t bucket;
    Range chunks;
    std::int64_t number;
    std::int64_t count;  ///< Of the pieces of its bucket.
  };

  void allocate();
  void sort_chunk(std::int64_t chunk, int worker) const;
  void return_results(std::int64_t chunk) const;
  std::vector<Piece> cut_crowded_buckets() const;
  void run_pieces(const std::vector<Piece>& pieces) const;
  Tile tile(std::int64_t bucket, std::int64_t strip) const;

  std::uint32_t* starts_of(const std::int64_t chunk) const {
    return starts_ + chunk * (bucket_count_ + 1);
  }

  /// In the order of the sorted points.
  Range segment(const std::int64_t chunk, const std::int64_t bucket) const {
    const std::uint32_t* const starts = starts_of(chunk) + bucket;
    return {chunk * chunk_length_ + starts[0], starts[1] - starts[0]};
  }

  const Step& step_;
  const Team& team_;
  const ScatterProblem& problem_;
  const Box& whole_;
  const Kernel& kernel_;
  Bucketing bucketing_;

  Range points_;  ///< Their rows.
  Range columns_;
  Range rows_;  ///< Of the targets, or of the hash table.
  std::int64_t strip_;
  std::int64_t strip_count_;
  int shift_;
  std::int64_t bucket_count_;
  std::int64_t chunk_length_;
  std::int64_t chunk_count_;
  std::int64_t piece_length_ = 0;
  bool is_carried_;  ///< Values and results are sorted along with the cells.

  HashTable table_;
  std::uint32_t* starts_;  ///< Of each segment within its chunk.
  std::uint32_t* cells_;   ///< Sorted, and counted from the start of their bucket.

  /// Within a chunk: where each point went if `is_carried_`, and if not where it came from.
  std::uint32_t* links_;
  Places values_;
  Places results_;
  std::byte* notes_;
  States piece_states_;

  /// Of each worker, in the same memory: for the chunk that it sorts, and later for its tile.
  States sorting_;
  States tile_states_;
};

/// The points of one bucket in some chunks.
class Buckets::Segments final : public Stream {
 public:
  Segments(const Buckets& buckets, const Tile& tile, const Range chunks)
      : buckets_(buckets),
        site_(tile.site),
        bucket_(tile.rows.first >> buckets.shift_),
        chunks_(chunks) {}

 private:
  void emit(const Direction direction, const Receiver receiver) const override {
    const bool is_forwards = direction == Direction::forwards;
    const auto chunk_at = [&](const std::int64_t i) {
      return is_forwards ? chunks_.first + i : chunks_.end() - 1 - i;
    };
    // Segments of rows that stay where they lie are joined, so that prefetches reach across them.
    // Only notes need the ordinals of a block to be consecutive.
    const bool joins =
        is_forwards && !buckets_.is_carried_ && buckets_.kernel_.needs().note_bytes == 0;
    PointTables tables;
    Range pending{0, 0};
    const auto flush = [&] {
      if (pending.count > 0) {
        receiver.receive(points(pending, tables), direction);
        pending.count = 0;
      }
    };
    for (std::int64_t i = 0; i < chunks_.count; ++i) {
      if (i + 4 < chunks_.count) {
        prefetch(buckets_.starts_of(chunk_at(i + 4)) + bucket_, 0);
      }
      if (i + 1 < chunks_.count) {
        request_segment(buckets_.segment(chunk_at(i + 1), bucket_));
      }
      const Range segment = buckets_.segment(chunk_at(i), bucket_);
      const std::int64_t blocks = segment.parts(block_size);
      for (std::int64_t block = 0; block < blocks; ++block) {
        const Range sorted = segment.part(is_forwards ? block : blocks - 1 - block, block_size);
        if (!joins || pending.count + sorted.count > block_size) {
          flush();
        }
        list(chunk_at(i), sorted, pending.count, tables);
        pending = {sorted.first, pending.count + sorted.count};
      }
    }
    flush();
  }

  void request_segment(const Range sorted) const {
    const auto request_array = [&](const void* const array, const std::int64_t item_bytes) {
      request_range(array, sorted.first * item_bytes,
                    min(sorted.count * item_bytes, prefetch_bytes));
    };
    request_array(buckets_.cells_, sizeof(std::uint32_t));
    if (!buckets_.is_carried_) {
      request_array(buckets_.links_, sizeof(std::uint32_t));
    } else if (buckets_.problem_.value) {
      request_array(buckets_.values_.data, site_.width() * size_of(buckets_.values_.type));
    }
  }

  /// Enters some sorted points of a chunk in the tables, from `place` on.
  void list(const std::int64_t chunk, const Range sorted, const std::int64_t place,
            PointTables& tables) const {
    std::copy_n(buckets_.cells_ + sorted.first, sorted.count, tables.cells.entries + place);
    const auto list_offsets = [&](const int part, Table& table) {
      if (buckets_.is_carried_ || !operand_of(buckets_.problem_, part)) {
        return;
      }
      const Walk<1>& walk = site_.box().walk(part);
      const std::int64_t first = chunk * buckets_.chunk_length_;
      for (std::int64_t i = 0; i < sorted.count; ++i) {
        table.entries[place + i] = walk(first + buckets_.links_[sorted.first + i])[0];
      }
    };
    list_offsets(part::value, tables.value);
    list_offsets(part::result, tables.result);
  }

  Points points(const Range sorted, const PointTables& tables) const {
    Points points;
    points.rows = sorted.count;
    points.width = site_.width();
    points.is_row_wise = site_.box().is_row_wise();
    points.cells = tables.cells.entries;
    points.ordinal = sorted.first;
    const auto places = [&](const int part, const Places& carried, const Table& table) {
      return buckets_.is_carried_ ? carried.part(sorted)
                                  : site_.origin_of(part).listed(table.entries, sorted.count);
    };
    if (buckets_.problem_.value) {
      points.value = places(part::value, buckets_.values_, tables.value);
    }
    if (buckets_.problem_.result) {
      points.result = places(part::result, buckets_.results_, tables.result);
    }
    return points;
  }

  const Buckets& buckets_;
  const Site& site_;
  std::int64_t bucket_;
  Range chunks_;
};

Buckets::Buckets(const Step& step, const Team& team, const ScatterProblem& problem,
                 const Box& whole, const Kernel& kernel, const Bucketing bucketing)
    : step_(step),
      team_(team),
      problem_(problem),
      whole_(whole),
      kernel_(kernel),
      bucketing_(bucketing),
      points_{0, whole.point_rows()},
      columns_{0, whole.columns().extent},
      rows_{0, whole.target_rows()},
      strip_(strip_of(whole)),
      strip_count_(columns_.parts(strip_)),
      is_carried_(columns_.count * size_of(problem.type) <= carried_row_bytes) {
  const Tuning& tuning = step.tuning;
  const Kernel::Needs& needs = kernel.needs();
  // The tiles of all workers take at most 16 bytes for each point.
  const std::int64_t tile_bytes =
      min(tuning.tile_bytes, 16 * points_.count * columns_.count / team.size());
  if (bucketing == Bucketing::hashed) {
    rows_.count = table_.size = points_.count + points_.count / 2 + 1;
    // Few points need not be spread over ample buckets.
    shift_ = bucket_shift(team.size() == 1 ? rows_.count * ample_items : rows_.count,
                          strip_ * needs.cell_bytes, min(tile_bytes, tuning.tile_bytes / 4));
  } else if (bucketing == Bucketing::in_out) {
    shift_ = bucket_shift(rows_.count, 1, std::int64_t{1} << 31);
  } else if (bucketing == Bucketing::skewed) {
    shift_ = skewed_shift(tuning, whole, kernel);
    // The states of the pieces take at most 32 bytes for each point.
    piece_length_ = max(ceil_div(points_.count, ample_items),
                        max(needs.cell_bytes / 16, std::int64_t{1}) << shift_);
  } else {
    shift_ = bucket_shift(rows_.count, strip_ * needs.whole_cell_bytes, tile_bytes);
  }
  bucket_count_ = rows_.parts(std::int64_t{1} << shift_);
  chunk_length_ =
      max(min(tuning.chunk_points, ceil_div(points_.count, ample_items - 4)),
          ceil_div(tuning.segment_points, min(strip_, std::int64_t{8})) * bucket_count_);
  chunk_length_ = min(chunk_length_, min(points_.count, std::int64_t{1} << 31));
  chunk_count_ = points_.parts(chunk_length_);
  allocate();
}

void Buckets::allocate() {
  const Kernel::Needs& needs = kernel_.needs();
  const std::int64_t elements = points_.count * columns_.count;
  const std::int64_t tile_cells = strip_ << shift_;
  std::int64_t cell_bytes = table_.size > 0 ? needs.cell_bytes : needs.whole_cell_bytes;
  if (bucketing_ == Bucketing::in_out) {
    cell_bytes = 0;
  }
  const std::int64_t sorting_bytes = (chunk_length_ + bucket_count_) * sizeof(std::int64_t);
  sorting_.stride = round_up(sorting_bytes, cache_line_bytes);
  sorting_.count = team_.at_most(chunk_count_).size();
  tile_states_.stride = round_up(tile_cells * cell_bytes, cache_line_bytes);
  tile_states_.count = team_.at_most(bucket_count_ * strip_count_).size();
  piece_states_.stride = piece_stride(tile_cells, kernel_);
  piece_states_.count = piece_length_ == 0 ? 0 : points_.count / piece_length_ * strip_count_;

  const auto carried_bytes = [&](const Operand& operand, const DType type) {
    return is_carried_ && operand ? elements * size_of(type) : 0;
  };
  WorkspaceLayout layout;
  const auto keys = layout.add<std::atomic<std::int64_t>>(table_.size);
  const auto starts = layout.add<std::uint32_t>(chunk_count_ * (bucket_count_ + 1));
  const auto cells = layout.add<std::uint32_t>(points_.count);
  const auto links = layout.add<std::uint32_t>(!is_carried_ || problem_.result ? points_.count : 0);
  const auto values = layout.add<std::byte>(carried_bytes(problem_.value, problem_.value.type));
  const auto results = layout.add<std::byte>(carried_bytes(problem_.result, needs.result_type));
  const auto notes = layout.add<std::byte>(elements * needs.note_bytes);
  const auto piece_states = layout.add<std::byte>(piece_states_.count * piece_states_.stride);
  const auto scratch = layout.add<std::byte>(
      max(sorting_.count * sorting_.stride, tile_states_.count * tile_states_.stride));

  std::byte* const memory = step_.host.workspace(layout.bytes());
  table_.keys = table_.size > 0 ? keys.in(memory) : nullptr;
  starts_ = starts.in(memory);
  cells_ = cells.in(memory);
  links_ = links.in(memory);
  values_ = packed_places(values.in(memory), problem_.value.type, points_.count, strip_);
  results_ = packed_places(results.in(memory), needs.result_type, points_.count, strip_);
  notes_ = notes.in(memory);
  piece_states_.first = piece_states.in(memory);
  sorting_.first = tile_states_.first = scratch.in(memory);
}

void Buckets::sort_chunk(const std::int64_t chunk, const int worker) const {
  const Site site(whole_, {}, columns_.part(0, strip_));
  const Range rows = points_.part(chunk, chunk_length_);
  auto* const targets = reinterpret_cast<std::int64_t*>(sorting_[worker]);
  auto* const cursors = reinterpret_cast<std::uint32_t*>(targets + chunk_length_);
  const int shift = shift_;
  Table table;

  std::fill_n(cursors, bucket_count_, 0);
  site.for_each_block(rows, block_size, [&](const Range block) {
    std::int64_t* const found = targets + (block.first - rows.first);
    // The second pass writes these in no order that the hardware could follow.
    request_range(cells_, block.first * sizeof(*cells_), block.count * sizeof(*cells_));
    if (is_carried_ && problem_.value) {
      request_range(values_.part(block).data, 0, block.count * strip_ * size_of(values_.type));
    }
    Points points = site.locate(block, table, table_.keys != nullptr);
    if (table_.keys != nullptr) {
      table_.replace_by_places(table.entries, block.count);
    }
    points.width = 1;
    points.is_row_wise = false;
    Table value_table;
    if (is_carried_ && problem_.value) {
      points.value =
          site.places(part::value, block, value_table);  // Only to be looked ahead through.
    }
    for_each_point(points, Cells<std::int64_t>{nullptr, 1}, [=](const auto row, const auto i) {
      found[i] = row;
      ++cursors[row >> shift];
    });
  });

  std::uint32_t* const starts = starts_of(chunk);
  starts[0] = 0;
  for (std::int64_t bucket = 0; bucket < bucket_count_; ++bucket) {
    starts[bucket + 1] = starts[bucket] + cursors[bucket];
    cursors[bucket] = starts[bucket];
  }

  std::uint32_t* const cells = cells_ + rows.first;
  std::uint32_t* const links = links_ + rows.first;
  const std::int64_t mask = (std::int64_t{1} << shift) - 1;
  const std::int64_t width = strip_;
  site.for_each_block(rows, block_size, [&](const Range block) {
    const std::int64_t first = block.first - rows.first;
    std::int64_t offsets[block_size];
    const auto place_each = [&](const auto& link) {
      for (std::int64_t i = 0; i < block.count; ++i) {
        const std::int64_t row = targets[first + i];
        const std::uint32_t place = cursors[row >> shift]++;
        cells[place] = static_cast<std::uint32_t>(row & mask);
        link(i, place);
      }
    };
    if (!is_carried_) {
      place_each([&](const auto i, const auto place) { links[place] = first + i; });
      return;
    }
    if (problem_.result) {
      place_each([&](const auto i, const auto place) {
        links[first + i] = place;
        offsets[i] = place * width;
      });
    } else {
      place_each([&](const auto i, const auto place) { offsets[i] = place * width; });
    }
    if (problem_.value) {
      move(site.places(part::value, block, table), values_.part(rows).listed(offsets, block.count));
    }
  });
}

void Buckets::return_results(const std::int64_t chunk) const {
  const Site site(whole_, {}, columns_);
  const Range rows = points_.part(chunk, chunk_length_);
  Table from;
  Table to;
  site.for_each_block(rows, block_size, [&](const Range block) {
    for (std::int64_t i = 0; i < block.count; ++i) {
      from.entries[i] = links_[block.first + i] * strip_;
    }
    convey(results_.part(rows).listed(from.entries, block.count),
           site.places(part::result, block, to));
  });
}

Tile Buckets::tile(const std::int64_t bucket, const std::int64_t strip) const {
  return {Site(whole_, {}, columns_.part(strip, strip_)),
          rows_.part(bucket, std::int64_t{1} << shift_), table_.keys,
          notes_ + strip * strip_ * points_.count * kernel_.needs().note_bytes};
}

/// Each piece ends with the chunk that brings its bucket to the next multiple of the length.
std::vector<Buckets::Piece> Buckets::cut_crowded_buckets() const {
  std::vector<std::int64_t> sizes(bucket_count_);
  for (std::int64_t chunk = 0; chunk < chunk_count_; ++chunk) {
    for (std::int64_t bucket = 0; bucket < bucket_count_; ++bucket) {
      sizes[bucket] += segment(chunk, bucket).count;
    }
  }
  std::vector<Piece> pieces;
  for (std::int64_t bucket = 0; bucket < bucket_count_; ++bucket) {
    const std::int64_t count = sizes[bucket] / piece_length_;
    std::int64_t chunk = 0;
    std::int64_t seen = 0;
    for (std::int64_t number = 0; number < count && count > 1; ++number) {
      const std::int64_t first = chunk;
      while (seen < even_part(sizes[bucket], count, number).end()) {
        seen += segment(chunk++, bucket).count;
      }
      pieces.push_back({bucket, {first, chunk - first}, number, count});
    }
  }
  return pieces;
}

void Buckets::run_pieces(const std::vector<Piece>& pieces) const {
  const auto count = static_cast<std::int64_t>(pieces.size());
  const auto for_each_piece = [&](const char* const label, const auto& visit) {
    team_.for_each(label, count * strip_count_, [&](const auto item, int /*worker*/) {
      const Piece& piece = pieces[item % count];
      visit(tile(piece.bucket, item / count),
            States{piece_states_[item - piece.number], piece.count, piece_states_.stride}, piece);
    });
  };
  for_each_piece("kograd::scatter::collect", [&](const Tile& whole, States all, const Piece& own) {
    kernel_.collect(whole, all, own.number, Segments(*this, whole, own.chunks));
  });
  for_each_piece("kograd::scatter::settle", [&](const Tile& whole, States all, const Piece& own) {
    kernel_.settle(whole, all, rows_to_settle(whole, own.count, own.number));
  });
  if (problem_.result) {
    for_each_piece("kograd::scatter::hand_out",
                   [&](const Tile& whole, States all, const Piece& own) {
                     kernel_.hand_out(whole, all, own.number, Segments(*this, whole, own.chunks));
                   });
  }
}

void Buckets::run() const {
  if (table_.keys != nullptr) {
    team_.for_each("kograd::scatter::clear", bucket_count_, [&](const auto bucket, int /*worker*/) {
      const Range places = rows_.part(bucket, std::int64_t{1} << shift_);
      for (std::int64_t place = places.first; place < places.end(); ++place) {
        new (table_.keys + place) std::atomic<std::int64_t>(0);
      }
    });
  }
  team_.for_each("kograd::scatter::sort", chunk_count_,
                 [&](const auto chunk, const int worker) { sort_chunk(chunk, worker); });

  const std::vector<Piece> pieces =
      bucketing_ == Bucketing::skewed ? cut_crowded_buckets() : std::vector<Piece>();
  if (!pieces.empty()) {
    run_pieces(pieces);
  }
  team_.for_each(
      "kograd::scatter::buckets", bucket_count_ * strip_count_,
      [&](const auto item, const int worker) {
        const std::int64_t bucket = item / strip_count_;
        if (std::none_of(pieces.begin(), pieces.end(),
                         [&](const Piece& piece) { return piece.bucket == bucket; })) {
          const Tile whole = tile(bucket, item % strip_count_);
          kernel_.run(whole, tile_states_[worker], Segments(*this, whole, {0, chunk_count_}));
        }
      });
  if (is_carried_ && problem_.result) {
    team_.for_each("kograd::scatter::unsort", chunk_count_,
                   [&](const auto chunk, int /*worker*/) { return_results(chunk); });
  }
}

}  // namespace

bool are_indices_skewed(const Step& step, const Box& whole, const Kernel& kernel) {
  const int shift = skewed_shift(step.tuning, whole, kernel);
  const Site site(whole, {}, {0, 1});
  Table table;
  std::int64_t buckets[skew_samples];
  for (int sample = 0; sample < skew_samples; ++sample) {
    const std::int64_t row = multiply_high(scrambled(sample), whole.point_rows());
    buckets[sample] = site.locate({row, 1}, table, true).cells[0] >> shift;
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

void run_in_buckets(const Step& step, const Team& team, const ScatterProblem& problem,
                    const Box& whole, const Kernel& kernel, const Bucketing bucketing) {
  Buckets(step, team, problem, whole, kernel, bucketing).run();
}

}  // namespace kograd::impl::host_scatter
