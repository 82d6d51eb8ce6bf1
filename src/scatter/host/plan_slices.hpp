/// \file
/// A CPU thread's views of a slice: a few of its elements, or a long strip of them.
#pragma once

#include "scatter/host/lookahead.hpp"
#include "scatter/plan/worker.hpp"

#include <cstdint>
#include <cstring>

namespace kograd::impl::scatter::host {

using plan::Replay;
using plan::Span;
namespace operand = plan::operand;

/// The segments lie one after the other, so a thread can look far ahead through them.
inline std::int64_t offset_ahead(const Replay& replay, const int of, const std::int64_t position,
                                 const std::int64_t ahead) {
  return offset_of_point(replay, of, min(position + ahead, replay.segments.point_count - 1));
}

/// A view of so few elements that their totals stay in registers. \pre They lie in one run of the
/// slice.
template <int Count>
class ShortSliceView : public plan::FixedSliceView<Count> {
 public:
  using plan::FixedSliceView<Count>::FixedSliceView;

  void prefetch_point(const int of, const std::int64_t position) const {
    prefetch(this->start_of(of), offset_ahead(this->replay(), of, position, prefetch_points));
  }

  template <class Number, class Visit>
  void for_each_value(const Span part, const Visit& visit) const {
    constexpr std::int64_t ahead = prefetch_points;
    const Replay& replay = this->replay();
    Number values[Count];
    if (this->are_values_plain() && replay.data[operand::value].size == sizeof(Number) &&
        part.end + ahead <= replay.segments.point_count) {
      const auto* const ordinals =
          reinterpret_cast<const std::int32_t*>(replay.segments.ordinals.bytes);
      std::byte* const start = this->start_of(operand::value);
      const std::int64_t stride = replay.points.run_stride(0);
      const std::int64_t step = replay.slice.run_stride(operand::value);
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        prefetch(start, ordinals[at + ahead] * stride);
        for (int k = 0; k < Count; ++k) {
          values[k] = element_at<Number>(start, ordinals[at] * stride + k * step);
        }
        visit(values);
      }
      return;
    }
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      prefetch_point(operand::value, at);
      this->read(values, operand::value, offset_of_point(replay, operand::value, at));
      visit(values);
    }
  }
};

class LongSliceView : public plan::SliceView {
 public:
  static constexpr int capacity = replay_strip;

  /// \pre The elements lie in one run of the slice.
  LongSliceView(const Replay& replay, const std::int64_t step, const int count)
      : SliceView(replay, step),
        count_(count),
        bytes_(std::int64_t{count} *
               max(replay.data[operand::value].size, replay.data[operand::result].size)),
        ahead_(min(replay_bytes_ahead / (bytes_ + 1) + 1, prefetch_points)) {}

  int count() const { return count_; }

  void prefetch_point(const int of, const std::int64_t position) const {
    request_range(start_of(of), offset_ahead(replay(), of, position, ahead_), bytes_);
  }

  template <class Number>
  [[gnu::noinline]] void read(Number* const numbers, const int of,
                              const std::int64_t offset) const {
    if (is_array<Number>(of)) {
      std::memcpy(numbers, start_of(of) + offset, count_ * sizeof(Number));
    } else {
      BlockBuffer<Number>::load(row_at(of, offset), numbers);
    }
  }

  template <class Number>
  [[gnu::noinline]] void write(const Number* const numbers, const int of,
                               const std::int64_t offset) const {
    if (is_array<Number>(of) && !replay().data[of].add) {
      std::memcpy(start_of(of) + offset, numbers, count_ * sizeof(Number));
    } else {
      BlockBuffer<Number>::store(numbers, row_at(of, offset));
    }
  }

  template <class Number, class Visit>
  void for_each_value(const Span part, const Visit& visit) const {
    const bool is_in_place = is_array<Number>(operand::value);
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      prefetch_point(operand::value, at);
      const std::int64_t offset = offset_of_point(replay(), operand::value, at);
      Number room[capacity];
      if (!is_in_place) {
        BlockBuffer<Number>::load(row_at(operand::value, offset), room);
      }
      visit(is_in_place ? reinterpret_cast<const Number*>(start_of(operand::value) + offset)
                        : room);
    }
  }

 private:
  template <class Number>
  bool is_array(const int of) const {
    constexpr int size = sizeof(Number);
    return replay().data[of].size == size && replay().slice.run_stride(of) == size;
  }

  StridedBlock row_at(const int of, const std::int64_t offset) const {
    const TypedData& data = replay().data[of];
    const std::int64_t stride = replay().slice.run_stride(of) / data.size;
    return {start_of(of) + offset, data.type, data.add, 1, count_, 0, stride};
  }

  int count_;
  std::int64_t bytes_;
  std::int64_t ahead_;
};

}  // namespace kograd::impl::scatter::host
