/// \file
/// Software prefetch. A core's own prefetchers stop at the end of each page, and leave memory idle
/// while a loop computes.
#pragma once

#include "scatter/host/strided_block.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// Like `prefetch`, but into the second-level cache, which has room for more requests.
inline void request(const void* const data, const std::uint64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the object
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(data) + bytes),
                     0, 2);
  asm volatile("");  // GCC 12 deletes calls of functions that do nothing but prefetch.
}

inline void request_range(const void* const data, const std::int64_t first,
                          const std::int64_t bytes) {
  for (std::int64_t byte = 0; byte < bytes; byte += cache_line_bytes) {
    request(data, first + byte);
  }
  request(data, first + bytes - 1);
}

/// How many rows of this size a loop should ask ahead.
inline std::int64_t rows_ahead(const std::int64_t row_bytes) {
  return min(ceil_div(prefetch_bytes, row_bytes), prefetch_points);
}

/// Asks for the rows that a loop over packed rows will soon reach.
class RowPrefetcher {
 public:
  explicit RowPrefetcher(const StridedBlock& places)
      : places_(places),
        size_(size_of(places.type)),
        bytes_(min(places.width * size_, prefetch_bytes)),
        distance_(rows_ahead(bytes_)) {}

  void operator()(const std::int64_t row) const {
    if (places_.offsets == nullptr || row + distance_ < places_.listed_rows) {
      request_range(places_.data, places_.offset(row + distance_) * size_, bytes_);
    }
  }

 private:
  StridedBlock places_;
  std::int64_t size_;
  std::int64_t bytes_;
  std::int64_t distance_;
};

/// Asks for elements that a loop will soon need, one for each of its steps.
class Lookahead {
 public:
  /// Looks some way ahead in an array that the loop goes through in steps of 1 or -1. A block that
  /// is no packed array gets no requests.
  Lookahead(const StridedBlock& places, const std::int64_t step = 1) {
    if (places.data != nullptr && places.is_packed()) {
      first_ = reinterpret_cast<std::uintptr_t>(places.data) + step * prefetch_bytes;
      size_ = size_of(places.type);
    }
  }

  /// Looks through an array that a later loop will read, from a given offset in bytes.
  template <class T>
  explicit Lookahead(const T* const array, const std::int64_t bytes = 0)
      : first_(reinterpret_cast<std::uintptr_t>(array) + bytes), size_(sizeof(T)) {}

  /// The same from step `first` on.
  Lookahead shifted(const std::int64_t first) const {
    Lookahead later = *this;
    later.first_ += first * size_;
    return later;
  }

  void operator()(const std::int64_t i) const { request(nullptr, first_ + i * size_); }

 private:
  /// Without an array it asks for this again and again, which costs less than a branch.
  static constexpr std::byte cached{};

  std::uintptr_t first_ = reinterpret_cast<std::uintptr_t>(&cached);
  std::int64_t size_ = 0;
};

/// Calls `visit(i)` from 0 to `count` - 1, in loops that can be vectorised, while it looks ahead
/// through arrays of elements no larger than T. No call may depend on another.
template <class T, std::size_t Streams, class Visit>
void for_each_ahead(const std::int64_t count, const Lookahead (&streams)[Streams],
                    const Visit visit) {
  constexpr std::int64_t line = cache_line_bytes / sizeof(T);
  constexpr std::int64_t group = max<std::int64_t>(line, vector_group);
  std::int64_t first = 0;
  for (; first + group <= count; first += group) {
    for (const Lookahead& stream : streams) {
      for (std::int64_t i = 0; i < group; i += line) {
        stream(first + i);
      }
    }
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::int64_t i = 0; i < group; ++i) {
      visit(first + i);
    }
  }
  for (const Lookahead& stream : streams) {
    for (std::int64_t i = first; i < count; i += line) {
      stream(i);
    }
  }
  for (; first < count; ++first) {
    visit(first);
  }
}

}  // namespace kograd::impl::scatter::host
