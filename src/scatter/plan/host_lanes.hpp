/// \file
/// The Lanes of a host thread: one element of a slice, or a strip of adjacent ones.
#pragma once

#include "scatter/host/places.hpp"
#include "scatter/plan/worker.hpp"

#include <cstdint>

namespace kograd::impl::planned {

/// What both share: the runs lie one after the other, so a thread can look far ahead through them.
class HostLane : public Lane {
 public:
  using Lane::Lane;

  void expect(const int of, const std::int64_t position) const {
    prefetch(start_of(of), offset_ahead(of, position, host_scatter::prefetch_points));
  }

  template <class Number, class Visit>
  void for_each_value(const Span part, const Visit& visit) const {
    constexpr std::int64_t ahead = host_scatter::prefetch_points;
    if (are_values_plain() && replay().data[operand::value].size == sizeof(Number) &&
        part.end + ahead <= replay().runs.point_count) {
      const auto* const ordinals =
          reinterpret_cast<const std::int32_t*>(replay().runs.ordinals.bytes);
      std::byte* const values = start_of(operand::value);
      const std::int64_t stride = replay().points.run_stride(0);
      for (std::int64_t at = part.begin; at < part.end; ++at) {
        prefetch(values, ordinals[at + ahead] * stride);
        const Number value = gpu::element_at<Number>(values, ordinals[at] * stride);
        visit(&value);
      }
      return;
    }
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      Number value[1];
      expect(operand::value, at);
      read(value, operand::value, offset_of_point(replay(), operand::value, at));
      visit(value);
    }
  }

 protected:
  std::int64_t offset_ahead(const int of, const std::int64_t position,
                            const std::int64_t ahead) const {
    return offset_of_point(replay(), of, min(position + ahead, replay().runs.point_count - 1));
  }
};

class HostStrip : public HostLane {
 public:
  static constexpr int capacity = host_strip;

  /// \pre The elements lie in one run of the slice.
  HostStrip(const Replay& replay, const std::int64_t step, const int count)
      : HostLane(replay, step),
        count_(count),
        bytes_(std::int64_t{count} * replay.data[replay.data[operand::value] ? operand::value
                                                                             : operand::out_grad]
                                         .size),
        ahead_(min(ceil_div(host_scatter::prefetch_bytes, bytes_), host_scatter::prefetch_points)) {
  }

  int count() const { return count_; }

  void expect(const int of, const std::int64_t position) const {
    host_scatter::request_range(start_of(of), offset_ahead(of, position, ahead_), bytes_);
  }

  template <class Number>
  void read(Number* const numbers, const int of, const std::int64_t offset) const {
    if (is_array<Number>(of)) {
      std::memcpy(numbers, start_of(of) + offset, count_ * sizeof(Number));
    } else {
      host_scatter::Block<Number>::load(places(of, offset), numbers);
    }
  }

  template <class Number>
  void write(const Number* const numbers, const int of, const std::int64_t offset) const {
    if (is_array<Number>(of) && !replay().data[of].add) {
      std::memcpy(start_of(of) + offset, numbers, count_ * sizeof(Number));
    } else {
      host_scatter::Block<Number>::store(numbers, places(of, offset));
    }
  }

  template <class Number, class Visit>
  void for_each_value(const Span part, const Visit& visit) const {
    const bool is_in_place = is_array<Number>(operand::value);
    for (std::int64_t at = part.begin; at < part.end; ++at) {
      expect(operand::value, at);
      const std::int64_t offset = offset_of_point(replay(), operand::value, at);
      Number room[capacity];
      if (!is_in_place) {
        host_scatter::Block<Number>::load(places(operand::value, offset), room);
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

  host_scatter::Places places(const int of, const std::int64_t offset) const {
    const gpu::Data& data = replay().data[of];
    const std::int64_t stride = replay().slice.run_stride(of) / data.size;
    return {start_of(of) + offset, data.type, data.add, 1, count_, 0, stride};
  }

  int count_;
  std::int64_t bytes_;
  std::int64_t ahead_;
};

}  // namespace kograd::impl::planned
