/// \file
/// The fuzzer's bytes as a series of decisions. Zeros, which also follow the last byte, give the
/// plainest call, so that a finding shrinks to what causes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace kograd::fuzz {

class Choices {
 public:
  Choices(const std::uint8_t* bytes, const std::size_t size) : next_(bytes), end_(bytes + size) {}

  /// \pre 1 <= count <= 2^32
  std::int64_t below(const std::int64_t count) {
    std::int64_t number = 0;
    for (std::int64_t range = 1; range < count; range *= 256) {
      number += range * (next_ < end_ ? *next_++ : 0);
    }
    return number % count;
  }

  int small(const int count) { return static_cast<int>(below(count)); }
  bool one_in(const int count) { return below(count) == count - 1; }
  bool flip() { return one_in(2); }

  /// Whether to make a mistake here. A call has some twenty such places.
  bool errs() { return one_in(64); }

  template <class T>
  T among(const std::initializer_list<T> list) {
    return list.begin()[below(static_cast<std::int64_t>(list.size()))];
  }

  /// An integer at or next to an edge of 32 or 64 bits, or of a valid range from -`n` to `n` - 1.
  std::int64_t extreme(const std::int64_t n) {
    return among<std::int64_t>({n, -n - 1, -1, 0, 256, INT32_MAX, INT32_MIN, std::int64_t{1} << 32,
                                std::int64_t{1} << 61, INT64_MAX, INT64_MIN, INT64_MIN + 1});
  }

  /// One of the `count` values of an enumeration, or by mistake none.
  std::int32_t option(const int count) {
    return errs() ? static_cast<std::int32_t>(extreme(count)) : small(count);
  }

 private:
  const std::uint8_t* next_;
  const std::uint8_t* end_;
};

}  // namespace kograd::fuzz
