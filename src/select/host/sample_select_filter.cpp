/// \file
/// The second step of sample select: filter the rows by their brackets, and perhaps the candidates
/// once more.
#include "select/host/sample_select_batch.hpp"

#include <algorithm>
#include <new>

namespace kograd::impl::select::host {
namespace {

/// Filters one segment of a row into a group of candidate buffers. Keys are queued here first, so
/// that threads seldom contend for the buffers' counters. With one buffer the queue holds its
/// candidates. With several it holds the keys that lie in any of their brackets.
template <class Key, int Steps = filter_steps>
class FilterQueue {
 public:
  void open(const TileMover<Key>& reader, CandidateBuffer<Key>* buffers, const int size,
            const std::int64_t segment) {
    reader_ = &reader;
    buffers_ = buffers;
    segment_ = segment;
    waiting_ = 0;
    group_ = {size, {}, {}, 0};
    for (int i = 0; i < size; ++i) {
      group_.brackets[i] = buffers[i].bracket;
      counts_[i] = {};
    }
  }

  /// \pre count <= Steps
  void filter(Key* keys, const std::int64_t count) {
    const Kernels<Key>& kernels = reader_->kernels;
    Key* const end = keys_ + waiting_;
    waiting_ += group_.size == 1 ? kernels.filter(reader_->codec, keys, count, group_.brackets[0],
                                                  counts_[0], end)
                                 : kernels.filter_group(reader_->codec, keys, count, group_, end);
    if (waiting_ >= filter_steps) {
      flush();
    }
  }

  void close() {
    flush();
    for (int i = 0; i < group_.size; ++i) {
      BracketCounts counts = counts_[i];
      if (group_.size > 1) {
        const std::int64_t dropped = group_.below[i] - counts.below_low;
        counts += {dropped, dropped, dropped, dropped, group_.values - counts.values};
      }
      buffers_[i].segment_counts[segment_] = counts;
    }
  }

 private:
  static constexpr int capacity = filter_steps + Steps + max_lanes<Key>;

  void flush() {
    if (group_.size == 1) {
      keep(buffers_[0], keys_, waiting_);
    } else {
      Key candidates[capacity];
      for (int i = 0; i < group_.size; ++i) {
        keep(buffers_[i], candidates,
             reader_->kernels.filter(reader_->codec, keys_, waiting_, group_.brackets[i],
                                     counts_[i], candidates));
      }
    }
    waiting_ = 0;
  }

  void keep(CandidateBuffer<Key>& buffer, const Key* candidates, const std::int64_t count) const {
    if (count == 0) {
      return;
    }
    const std::int64_t first = buffer.candidates.fetch_add(count, std::memory_order_relaxed);
    if (first + count <= buffer.room) {
      std::copy_n(candidates, count, buffer.keys + first);
      if (buffer.sources != nullptr) {
        std::fill_n(buffer.sources + first, count, static_cast<std::uint8_t>(segment_));
      }
    }
  }

  const TileMover<Key>* reader_;
  CandidateBuffer<Key>* buffers_;
  std::int64_t segment_;
  std::int64_t waiting_;
  BracketGroup<Key> group_;
  BracketCounts counts_[max_group_size];
  alignas(cache_line_bytes) Key keys_[capacity];
};

template <class Key>
void set_up_buffers(const RowBatch<Key>& batch, const std::int64_t row, const Range read) {
  const SampleSelectParams<Key>& params = batch.params;
  std::int64_t start = 0;
  std::int64_t second_start = 0;
  for (int number = 0; number < read.count; ++number) {
    const Pair<Key> bracket = batch.in_slot(params.brackets, row)[read.first + number];
    const std::int64_t room = params.rooms[read.first + number];
    BracketCounts* const segment_counts = batch.in_slot(params.segment_counts, row);
    std::uint8_t* const sources =
        batch.job.result.wants_positions() ? batch.in_slot(params.sources, row) + start : nullptr;
    new (&batch.buffer(row, number))
        CandidateBuffer<Key>{bracket, batch.in_slot(params.keys, row) + start, sources,
                             segment_counts + number * params.segments, room};
    start += room + max_lanes<Key>;
    if (params.filters_twice) {
      new (&batch.second_buffer(row, number)) CandidateBuffer<Key>{
          bracket, batch.in_slot(params.second_keys, row) + second_start, nullptr,
          segment_counts + (params.queries_per_read + number) * params.segments,
          room / second_room_divisor};
      second_start += room / second_room_divisor + max_lanes<Key>;
    }
  }
}

/// Reads `part_steps` steps at a time. \pre That is at most `Steps`, and the rows at most `Width`.
template <int Width, int Steps, class Key>
void filter_segment(const RowBatch<Key>& batch, const Range read, const Range rows,
                    const Range steps, const int part_steps) {
  constexpr std::int64_t pitch = pitch_for<Key>(Steps + 1);
  alignas(cache_line_bytes) Key tile[Width * pitch];
  FilterQueue<Key, Steps> queues[max(Width, max_queries_per_read / max_group_size)];
  const Range buffers{0, read.count};
  const std::int64_t groups = buffers.parts(max_group_size);
  for (std::int64_t i = 0; i < rows.count * groups; ++i) {
    const Range group = buffers.part(i % groups, ceil_div(buffers.count, groups));
    queues[i].open(batch.reader, &batch.buffer(rows.first + i / groups, group.first), group.count,
                   steps.first / batch.params.segment_length);
  }
  for_each_part(steps, part_steps, [&](const Range part) {
    batch.reader.load(batch.job.problem.x, {rows, part}, false, tile, pitch);
    for (std::int64_t i = 0; i < rows.count; ++i) {
      for (std::int64_t group = 0; group < groups; ++group) {
        queues[i * groups + group].filter(tile + i * pitch, part.count);
      }
    }
  });
  for (std::int64_t i = 0; i < rows.count * groups; ++i) {
    queues[i].close();
  }
}

}  // namespace

template <class Key>
void filter_rows(const RowBatch<Key>& batch, const Range read) {
  static_assert(max_segments <= 256, "the source of a survivor is one byte");
  for (std::int64_t row = batch.rows.first; row < batch.rows.end(); ++row) {
    set_up_buffers(batch, row, read);
  }
  const auto filter = [&](const Range rows, const Range steps) {
    if (batch.params.width == 1) {
      const int part_steps = max(max_filter_steps / batch.reader.codec.size, filter_steps);
      filter_segment<1, max_filter_steps>(batch, read, rows, steps, part_steps);
    } else {
      filter_segment<max_width<Key>, filter_steps>(batch, read, rows, steps, filter_steps);
    }
  };
  batch.for_each_tile_part("kograd::select::filter", batch.job.steps(), batch.params.segment_length,
                           filter);
}

template <class Key>
void filter_candidates(const RowBatch<Key>& batch, const Range read) {
  const SelectJob<Key>& job = batch.job;
  const auto choose = [&](const std::int64_t row, const int number) {
    const Candidates<Key> candidates = batch.contents(batch.buffer(row, number));
    if (candidates.count > 0 && candidates.is_complete()) {
      const int query = job.ascending[read.first + number];
      batch.second_buffer(row, number).bracket = narrower_bracket(
          batch, candidates, job.problem.rule.ranks(query, candidates.counts.values));
    }
  };
  batch.for_each_of_rows("kograd::select::second_bracket", read.count, choose);

  const std::int64_t segments = batch.params.segments;
  const auto filter = [&](const std::int64_t row, const int item) {
    const int number = static_cast<int>(item / segments);
    const CandidateBuffer<Key>& first = batch.buffer(row, number);
    const std::int64_t candidates = first.candidates <= first.room ? first.candidates.load() : 0;
    // The parts are whole vectors, so that only the last one is padded.
    const Range part = Range{0, candidates}.part(
        item % segments, round_up(ceil_div(candidates, segments), max_lanes<Key>));
    FilterQueue<Key> queue;
    queue.open(batch.reader, &batch.second_buffer(row, number), 1, item % segments);
    for_each_part(part, filter_steps,
                  [&](const Range keys) { queue.filter(first.keys + keys.first, keys.count); });
    queue.close();
  };
  batch.for_each_of_rows("kograd::select::second_filter", read.count * segments, filter);
}

template void filter_rows(const RowBatch<std::int32_t>&, Range);
template void filter_rows(const RowBatch<std::int64_t>&, Range);
template void filter_candidates(const RowBatch<std::int32_t>&, Range);
template void filter_candidates(const RowBatch<std::int64_t>&, Range);

}  // namespace kograd::impl::select::host
