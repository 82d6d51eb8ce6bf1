/// \file
/// Selection by one thread: a sorting network for a fixed length, and quickselect for any other.
#pragma once

#include <kograd/impl/kernels/in_kernel_rules.hpp>
#include <kograd/impl/kernels/network.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace kograd::impl::in_kernel {

template <class Key>
struct KeyExchange {
  Key* keys;

  KOGRAD_FUNCTION void operator()(const int low, const int high) const {
    const Key a = keys[low];
    const Key b = keys[high];
    keys[low] = b < a ? b : a;
    keys[high] = b < a ? a : b;
  }
};

/// Sorts a copy of the keys with a network. Every index is a constant, which keeps the keys in
/// registers.
template <class Array>
class NetworkRow {
  static constexpr int size = static_cast<int>(fixed_length<Array>);
  using Wires = std::make_integer_sequence<int, size>;

 public:
  using Element = std::decay_t<decltype(std::declval<const Array&>()[0])>;
  using Order = OrderedKey<Element>;
  using Key = typename Order::Key;

  KOGRAD_FUNCTION explicit NetworkRow(const Array& values) : NetworkRow(values, Wires()) {}

  KOGRAD_FUNCTION static constexpr int length() { return size; }
  KOGRAD_FUNCTION int values() const { return values_; }

  KOGRAD_FUNCTION RankKeys<Key> keys_at(const int rank, const bool with_next) {
    sort_network<size>(KeyExchange<Key>{keys_});
    return {key_at(rank, Wires()), key_at(with_next ? rank + 1 : rank, Wires())};
  }

 private:
  template <int... Wire>
  KOGRAD_FUNCTION NetworkRow(const Array& values, std::integer_sequence<int, Wire...> /*wires*/)
      : keys_{Order::key_of(values[Wire])...},
        values_((0 + ... + (Order::is_nan(keys_[Wire]) ? 0 : 1))) {}

  template <int... Wire>
  KOGRAD_FUNCTION Key key_at(const int rank, std::integer_sequence<int, Wire...> /*wires*/) const {
    return (Key{0} | ... | (rank == Wire ? keys_[Wire] : 0));
  }

  Key keys_[size];
  int values_;
};

/// Quickselect in place. If a partition leaves over three quarters of the elements, the next pivot
/// halves the range of their keys instead. So the number of bits in a key bounds the number of such
/// rounds.
template <class Values>
class PermutedRow {
 public:
  using Element = std::decay_t<ElementReference<Values>>;
  using Order = OrderedKey<Element>;
  using Key = typename Order::Key;

  KOGRAD_FUNCTION PermutedRow(Values& values, const std::int64_t n)
      : elements_(values), length_(checked_length(values, n)) {}

  KOGRAD_FUNCTION int length() const { return length_; }

  KOGRAD_FUNCTION int values() const {
    int nans = 0;
    for (int i = 0; has_nan<Element> && i < length_; ++i) {
      nans += Order::is_nan(key(i)) ? 1 : 0;
    }
    return length_ - nans;
  }

  KOGRAD_FUNCTION RankKeys<Key> keys_at(const int rank, const bool with_next) const {
    const Key lower = move_to_rank(rank);
    Key upper = with_next ? Order::last : lower;
    for (int i = rank + 1; with_next && i < length_; ++i) {
      const Key later = key(i);
      upper = later < upper ? later : upper;
    }
    return {lower, upper};
  }

 private:
  struct Span {
    int first;
    int end;
  };

  KOGRAD_FUNCTION Key key(const int i) const { return Order::key_of(element_at(elements_, i)); }

  KOGRAD_FUNCTION void swap(const int i, const int j) const {
    const Element held = element_at(elements_, i);
    element_at(elements_, i) = element_at(elements_, j);
    element_at(elements_, j) = held;
  }

  KOGRAD_FUNCTION Key median_of_three(const Span span) const {
    Key keys[] = {key(span.first), key(span.first + (span.end - span.first) / 2),
                  key(span.end - 1)};
    sort_network<3>(KeyExchange<Key>{keys});
    return keys[1];
  }

  /// A three-way partition. Returns the span of the elements that equal `pivot`.
  KOGRAD_FUNCTION Span partition(Span span, const Key pivot) const {
    for (int i = span.first; i < span.end;) {
      const Key next = key(i);
      if (next < pivot) {
        swap(i++, span.first++);
      } else if (next > pivot) {
        swap(i, --span.end);
      } else {
        ++i;
      }
    }
    return span;
  }

  /// Leaves no greater key before `rank` and no lesser one after it, and returns the key there.
  KOGRAD_FUNCTION Key move_to_rank(const int rank) const {
    Span span{0, length_};
    Key low = 0;
    Key high = Order::last;
    for (bool halves_keys = false;;) {
      const Key pivot = halves_keys ? low + (high - low) / 2 : median_of_three(span);
      const int before = span.end - span.first;
      const Span ties = partition(span, pivot);
      if (rank < ties.first) {
        span.end = ties.first;
        high = pivot - 1;
      } else if (rank >= ties.end) {
        span.first = ties.end;
        low = pivot + 1;
      } else {
        return pivot;
      }
      halves_keys = !halves_keys && span.end - span.first > before - before / 4;
    }
  }

  Values& elements_;
  int length_;
};

}  // namespace kograd::impl::in_kernel
