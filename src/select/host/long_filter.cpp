/// \file
/// The passes that fill sieves: over long rows, and again over their survivors.
#include "select/host/long_batch.hpp"

#include <algorithm>
#include <new>

namespace kograd::impl::cpu {
namespace {

/// Feeds a group of sieves from one segment. Keys wait here, so that threads seldom meet at the
/// counters: the survivors of a single sieve, or else all that lie in any bracket of the group.
template <class Key, int Steps = filter_steps>
class Queue {
 public:
  void open(const TileMover<Key>& reader, Sieve<Key>* sieves, const int size,
            const std::int64_t segment) {
    reader_ = &reader;
    sieves_ = sieves;
    segment_ = segment;
    waiting_ = 0;
    group_ = {size, {}, {}, 0};
    for (int i = 0; i < size; ++i) {
      group_.brackets[i] = sieves[i].bracket;
      tallies_[i] = {};
    }
  }

  /// \pre count <= Steps
  void sift(Key* keys, const std::int64_t count) {
    const Kernels<Key>& kernels = reader_->kernels;
    Key* const end = keys_ + waiting_;
    waiting_ += group_.size == 1 ? kernels.filter(reader_->codec, keys, count, group_.brackets[0],
                                                  tallies_[0], end)
                                 : kernels.filter_group(reader_->codec, keys, count, group_, end);
    if (waiting_ >= filter_steps) {
      flush();
    }
  }

  void close() {
    flush();
    for (int i = 0; i < group_.size; ++i) {
      Tally tally = tallies_[i];
      if (group_.size > 1) {
        const std::int64_t dropped = group_.below[i] - tally.below_low;
        tally += {dropped, dropped, dropped, dropped, group_.values - tally.values};
      }
      sieves_[i].tallies[segment_] = tally;
    }
  }

 private:
  static constexpr int capacity = filter_steps + Steps + max_lanes<Key>;

  void flush() {
    if (group_.size == 1) {
      keep(sieves_[0], keys_, waiting_);
    } else {
      Key survivors[capacity];
      for (int i = 0; i < group_.size; ++i) {
        keep(sieves_[i], survivors,
             reader_->kernels.filter(reader_->codec, keys_, waiting_, group_.brackets[i],
                                     tallies_[i], survivors));
      }
    }
    waiting_ = 0;
  }

  void keep(Sieve<Key>& sieve, const Key* survivors, const std::int64_t count) const {
    if (count == 0) {
      return;
    }
    const std::int64_t first = sieve.survivors.fetch_add(count, std::memory_order_relaxed);
    if (first + count <= sieve.room) {
      std::copy_n(survivors, count, sieve.keys + first);
      if (sieve.sources != nullptr) {
        std::fill_n(sieve.sources + first, count, static_cast<std::uint8_t>(segment_));
      }
    }
  }

  const TileMover<Key>* reader_;
  Sieve<Key>* sieves_;
  std::int64_t segment_;
  std::int64_t waiting_;
  BracketGroup<Key> group_;
  Tally tallies_[max_group_size];
  alignas(cache_line_bytes) Key keys_[capacity];
};

template <class Key>
void set_up_sieves(const Batch<Key>& batch, const std::int64_t row, const Range turn) {
  const LongPlan<Key>& plan = batch.plan;
  std::int64_t start = 0;
  std::int64_t second_start = 0;
  for (int number = 0; number < turn.count; ++number) {
    const Pair<Key> bracket = batch.in_slot(plan.brackets, row)[turn.first + number];
    const std::int64_t room = plan.rooms[turn.first + number];
    Tally* const tallies = batch.in_slot(plan.tallies, row);
    std::uint8_t* const sources = batch.selection.result.wants_positions()
                                      ? batch.in_slot(plan.sources, row) + start
                                      : nullptr;
    new (&batch.sieve(row, number)) Sieve<Key>{bracket, batch.in_slot(plan.keys, row) + start,
                                               sources, tallies + number * plan.segments, room};
    start += room + max_lanes<Key>;
    if (plan.filters_twice) {
      new (&batch.second_sieve(row, number)) Sieve<Key>{
          bracket, batch.in_slot(plan.second_keys, row) + second_start, nullptr,
          tallies + (plan.turn_size + number) * plan.segments, room / second_room_divisor};
      second_start += room / second_room_divisor + max_lanes<Key>;
    }
  }
}

/// Reads `stretch` steps at a time. \pre That is at most `Steps`, and the rows at most `Width`.
template <int Width, int Steps, class Key>
void filter_segment(const Batch<Key>& batch, const Range turn, const Range rows, const Range steps,
                    const int stretch) {
  constexpr std::int64_t pitch = pitch_for<Key>(Steps + 1);
  alignas(cache_line_bytes) Key tile[Width * pitch];
  Queue<Key, Steps> queues[max(Width, max_turn_size / max_group_size)];
  const Range sieves{0, turn.count};
  const std::int64_t groups = sieves.parts(max_group_size);
  for (std::int64_t i = 0; i < rows.count * groups; ++i) {
    const Range group = sieves.part(i % groups, ceil_div(sieves.count, groups));
    queues[i].open(batch.reader, &batch.sieve(rows.first + i / groups, group.first), group.count,
                   steps.first / batch.plan.segment_length);
  }
  for_each_part(steps, stretch, [&](const Range part) {
    batch.reader.load(batch.selection.problem.x, {rows, part}, false, tile, pitch);
    for (std::int64_t i = 0; i < rows.count; ++i) {
      for (std::int64_t group = 0; group < groups; ++group) {
        queues[i * groups + group].sift(tile + i * pitch, part.count);
      }
    }
  });
  for (std::int64_t i = 0; i < rows.count * groups; ++i) {
    queues[i].close();
  }
}

}  // namespace

template <class Key>
void filter_rows(const Batch<Key>& batch, const Range turn) {
  static_assert(max_segments <= 256, "the source of a survivor is one byte");
  for (std::int64_t row = batch.rows.first; row < batch.rows.end(); ++row) {
    set_up_sieves(batch, row, turn);
  }
  const auto sift = [&](const Range rows, const Range steps) {
    if (batch.plan.width == 1) {
      const int stretch = max(max_filter_steps / batch.reader.codec.size, filter_steps);
      filter_segment<1, max_filter_steps>(batch, turn, rows, steps, stretch);
    } else {
      filter_segment<max_width<Key>, filter_steps>(batch, turn, rows, steps, filter_steps);
    }
  };
  batch.for_each_tile_part("kograd::select::filter", batch.selection.steps(),
                           batch.plan.segment_length, sift);
}

template <class Key>
void filter_survivors(const Batch<Key>& batch, const Range turn) {
  const Selection<Key>& selection = batch.selection;
  const auto choose = [&](const std::int64_t row, const int number) {
    const Sieved<Key> sieved = batch.contents(batch.sieve(row, number));
    if (sieved.count > 0 && sieved.is_complete()) {
      const int target = selection.ascending[turn.first + number];
      batch.second_sieve(row, number).bracket = narrower_bracket(
          batch, sieved, selection.problem.rule.ranks(target, sieved.tally.values));
    }
  };
  batch.for_each_of_rows("kograd::select::second_bracket", turn.count, choose);

  const std::int64_t segments = batch.plan.segments;
  const auto sift = [&](const std::int64_t row, const int item) {
    const int number = static_cast<int>(item / segments);
    const Sieve<Key>& first = batch.sieve(row, number);
    const std::int64_t survivors = first.survivors <= first.room ? first.survivors.load() : 0;
    // Whole vectors, so that only the last part is padded.
    const Range part = Range{0, survivors}.part(
        item % segments, round_up(ceil_div(survivors, segments), max_lanes<Key>));
    Queue<Key> queue;
    queue.open(batch.reader, &batch.second_sieve(row, number), 1, item % segments);
    for_each_part(part, filter_steps,
                  [&](const Range keys) { queue.sift(first.keys + keys.first, keys.count); });
    queue.close();
  };
  batch.for_each_of_rows("kograd::select::second_filter", turn.count * segments, sift);
}

template void filter_rows(const Batch<std::int32_t>&, Range);
template void filter_rows(const Batch<std::int64_t>&, Range);
template void filter_survivors(const Batch<std::int32_t>&, Range);
template void filter_survivors(const Batch<std::int64_t>&, Range);

}  // namespace kograd::impl::cpu
